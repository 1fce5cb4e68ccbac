#include "cli/live_steps.h"

#include <algorithm>
#include <list>

#include "launch/node_tunnel.h"
#include "model/step_records.h"

namespace rota::cli {
namespace {

constexpr Duration kSurveyPatience = std::chrono::seconds{3};
constexpr std::size_t kSurveysAtOnce = 64;

// One question to one node.
class Inquiry {
 public:
  Inquiry(const std::string& agent_socket, const wire::TunnelCall& call, const std::string& frame)
      : node_(call.node),
        tunnel_(agent_socket, call, false,
                {.on_open = [this, &frame] { tunnel_.send(frame); },
                 .on_frame = [this](launch::StepFrame& reply) { take(reply); },
                 .on_failure = [this](const Error& error) { take_failure(error); }}) {}
  Inquiry(const Inquiry&) = delete;
  Inquiry& operator=(const Inquiry&) = delete;

  bool is_answered() const { return answered_; }
  void watch(os::PollSet& events) {
    if (!answered_) tunnel_.watch(events);
  }
  Result<void> add_to(LiveSteps& live) {
    if (!answered_) return fail(ErrorKind::Unavailable, "{} does not answer", node_);
    if (!answer_) return pass_on(answer_);
    for (const StepRecord& step : answer_->steps) merge_step(live.steps, step);
    live.nodes.push_back({node_, std::move(*answer_)});
    return {};
  }

 private:
  void take(launch::StepFrame& reply) {
    if (auto* surveyed = std::get_if<launch::Surveyed>(&reply)) answer_ = std::move(*surveyed);
    answered_ = true;
  }

  void take_failure(const Error& error) {
    // The run has yet to reach the node, or is over there.
    const bool absent = error.kind == ErrorKind::NotFound || error.kind == ErrorKind::WrongState;
    if (!std::exchange(answered_, true) && !absent) answer_ = Failure{error};
  }

  std::string node_;
  launch::NodeTunnel tunnel_;
  Result<launch::Surveyed> answer_;
  bool answered_ = false;
};

Result<void> ask_nodes(const client::Connection& cluster, const JobView& job,
                       const std::string& frame, std::size_t count, LiveSteps& live) {
  std::list<Inquiry> inquiries;
  for (std::size_t node = live.nodes.size(); inquiries.size() < count; ++node) {
    inquiries.emplace_back(cluster.socket_path(),
                           wire::TunnelCall{job.node_names[node], job.job.run()}, frame);
  }
  const os::Instant deadline = os::Clock::now() + kSurveyPatience;
  os::PollSet events;
  while (!std::ranges::all_of(inquiries, &Inquiry::is_answered) && os::Clock::now() < deadline) {
    for (Inquiry& inquiry : inquiries) inquiry.watch(events);
    events.at(deadline, [] {});
    events.wait();
  }
  for (Inquiry& inquiry : inquiries) {
    if (Result<void> added = inquiry.add_to(live); !added) return added;
  }
  return {};
}

// The first node numbers the steps, so it knows whether the others have anything to add.
bool has_all_steps(const NodeSurvey& first) {
  const std::vector<StepRecord>& steps = first.answer.steps;
  return steps.size() == first.answer.numbered &&
         std::ranges::all_of(steps, [&](const auto& step) { return step.nodes == first.node; });
}

Result<LiveSteps> ask_job(const client::Connection& cluster, const JobView& job,
                          const launch::StepFrame& question) {
  LiveSteps live;
  if (job.job.state != JobState::Running && job.job.state != JobState::Completing) return live;
  const std::string frame = launch::encode_frame(question);
  while (live.nodes.size() < job.node_names.size()) {
    const std::size_t left = job.node_names.size() - live.nodes.size();
    const std::size_t count = live.nodes.empty() ? 1 : std::min(left, kSurveysAtOnce);
    if (const auto asked = ask_nodes(cluster, job, frame, count, live); !asked) {
      return pass_on(asked);
    }
    if (has_all_steps(live.nodes.front())) break;
  }
  return live;
}

}  // namespace

Result<LiveSteps> live_steps(const client::Connection& cluster, const JobView& job, bool measure) {
  return ask_job(cluster, job, launch::Survey{measure});
}

Result<void> signal_step(const client::Connection& cluster, const JobView& job, launch::StepId step,
                         int signal) {
  const Result<LiveSteps> live = ask_job(cluster, job, launch::SignalStep{step, signal});
  if (!live) return pass_on(live);
  const auto found = std::ranges::find(live->steps, step, &StepRecord::number);
  if (found != live->steps.end() && !found->end) return {};
  return fail(ErrorKind::NotFound, "job {} has no running step {}", job_label(job.job), step);
}

}  // namespace rota::cli

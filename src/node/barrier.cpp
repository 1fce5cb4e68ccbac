#include "node/barrier.h"

#include <unistd.h>

#include <list>

#include "launch/node_tunnel.h"
#include "model/time_text.h"
#include "os/users.h"

namespace rota::node {
namespace {

constexpr std::size_t kNodesAskedAtOnce = 32;
constexpr Duration kVerdictPatience = std::chrono::seconds{10};

class RollCall {
 public:
  explicit RollCall(const launch::JobSite& site) : site_(site) {}

  Result<void> run(Duration patience) {
    const os::Instant deadline = from_now(patience);
    const std::vector<std::string>& names = site_.launch.node_names;
    for (std::size_t next = 1; !failure_;) {
      calls_.remove_if([](const Call& call) { return call.answered; });
      while (next < names.size() && calls_.size() < kNodesAskedAtOnce) ask(names[next++]);
      if (calls_.empty()) return {};
      if (os::Clock::now() >= deadline)
        return fail("{} was not ready within {}", calls_.front().node, format_duration(patience));
      os::PollSet events;
      for (Call& call : calls_) call.tunnel->watch(events);
      events.at(deadline, [] {});
      events.wait();
    }
    return Failure{*failure_};
  }

 private:
  struct Call {
    std::string node;
    std::unique_ptr<launch::NodeTunnel> tunnel;
    bool answered = false;
  };

  void ask(const std::string& node) {
    Call& call = calls_.emplace_back(Call{node});
    const auto on_failure = [this, &call](const Error& error) {
      // A compute node may not speak for root, whose jobs so go without.
      if (error.kind != ErrorKind::Denied)
        failure_ = Error{compose("{} did not get ready: {}", call.node, error.message)};
      call.answered = true;
    };
    call.tunnel = std::make_unique<launch::NodeTunnel>(
        site_.agent_socket, wire::TunnelCall{node, site_.job().run()}, true,
        launch::NodeTunnel::Handlers{
            .on_open = [&call] { call.tunnel->send(launch::encode_frame(launch::Ready{})); },
            .on_frame = [&call](launch::StepFrame&) { call.answered = true; },
            .on_failure = on_failure});
  }

  const launch::JobSite& site_;
  std::list<Call> calls_;
  std::optional<Error> failure_;
};

int call_roll(const launch::JobSite& site) {
  os::close_from(STDERR_FILENO + 1);
  // An owner without an account fails at the start, which says so.
  if (!os::become(site.job().owner)) return 0;
  const Result<void> ready =
      RollCall{site}.run(2 * site.launch.setup.hooks.timeout + launch::kStepPatience);
  if (!ready) (void)os::write_all(STDERR_FILENO, ready.error().message);
  return ready ? 0 : 1;
}

}  // namespace

Result<void> await_other_nodes(const launch::JobSite& site, ProcessTree& tree,
                               SupervisorLoop& loop) {
  const bool may_lag = site.job().spec->ccm || !site.launch.setup.hooks.before_job.empty();
  if (!may_lag || site.launch.node_index != 0 || site.launch.node_names.size() < 2) return {};
  Result<Chore> caller = Chore::start(tree, [&site] { return call_roll(site); });
  if (!caller) return pass_on(caller);
  const auto stopped = [&loop] { return loop.stop_wanted(); };
  loop.follow(caller->process());
  // The owner could suspend the child, and so hold the nodes past the job's limit.
  loop.serve_until(from_now(2 * (site.launch.setup.hooks.timeout + launch::kStepPatience)),
                   [&] { return loop.exit() || stopped(); });
  const bool ready = loop.exit() == ExitStatus{};
  loop.kill_all();
  loop.follow(0);
  if (ready || loop.serve_until(from_now(kVerdictPatience), stopped)) return {};
  const std::string reason = caller->last_words();
  return fail("{}", reason.empty() ? "the wait for the job's other nodes was cut short" : reason);
}

}  // namespace rota::node

#include "launch/step_host.h"

#include <algorithm>
#include <csignal>

#include "launch/placement.h"
#include "launch/step_accounts.h"
#include "model/annotations.h"
#include "model/limits.h"
#include "model/overloaded.h"
#include "model/step_records.h"

namespace rota::launch {
namespace {

constexpr std::size_t kOutputWindow = std::size_t{256} << 10U;

bool has_makers_step(const JobSpec& spec) {
  return spec.interactive && find_annotation(spec, kBareAllocation) == nullptr;
}

bool awaits_maker(const JobSite& site) {
  return has_makers_step(*site.job().spec) && site.launch.node_index == 0;
}

}  // namespace

StepHost::StepHost(const JobSite& site, Containment& containment)
    : site_(site),
      containment_(containment),
      next_step_(has_makers_step(*site.job().spec) ? kFirstStep + 1 : kFirstStep) {
  if (awaits_maker(site)) sessions_[kFirstStep].away_since = os::Clock::now();
}

void StepHost::add_client(wire::FrameSocket socket) {
  clients_.push_back({std::move(socket)});
  receive(clients_.back());  // The socket's buffer may hold frames already.
}

StepHost::Session* StepHost::session_of(const Client& client) {
  const auto found = client.step ? sessions_.find(*client.step) : sessions_.end();
  return found == sessions_.end() ? nullptr : &found->second;
}

Error StepHost::ending_error() const {
  const std::string_view colon = ending_reason_.empty() ? "" : ": ";
  return {compose("job {} is ending{}{}", job_label(site_.job()), colon, ending_reason_),
          ErrorKind::WrongState};
}

void StepHost::close(Client& client) {
  if (std::exchange(client.closed, true)) return;
  if (Session* session = session_of(client)) session->away_since = os::Clock::now();
  client.step.reset();
  client.waiting.reset();
  if (std::exchange(client.held, std::nullopt)) may_grant_ = true;
}

void StepHost::refuse(Client& client, const Error& error) {
  if (Session* session = session_of(client)) session->gone = true;
  client.socket.queue(encode_frame(error));
  (void)client.socket.flush();
  close(client);
}

void StepHost::receive(Client& client) {
  while (!client.closed) {
    const Result<std::optional<std::string>> bytes = client.socket.try_receive();
    if (!bytes) return close(client);
    if (!*bytes) return;
    const Result<StepFrame> frame = decode_frame(**bytes);
    frame ? handle(client, *frame) : refuse(client, frame.error());
  }
}

void StepHost::handle(Client& client, const StepFrame& frame) {
  Session* session = session_of(client);
  std::visit(Overloaded{[&](const Reserve& reserve) {
                          client.waiting = reserve.request;
                          may_grant_ = true;
                        },
                        [&](const Attach& request) { attach(client, request.step); },
                        [&](const Ready& ready) {
                          if (job_ending_) return refuse(client, ending_error());
                          client.socket.queue(encode_frame(ready));
                        },
                        [&](const Survey& survey) { answer_survey(client, survey.measure); },
                        [&](const SignalStep& order) { signal_step(client, order); },
                        [&](const Numbered& order) {
                          if (session == nullptr || !session->stream.accept(order)) return;
                          const Result<void> obeyed = obey(*session, order.message);
                          if (!obeyed) refuse(client, obeyed.error());
                        },
                        [&](const Received& received) {
                          if (session != nullptr) session->stream.acknowledge(received);
                        },
                        [&](const auto& /*client_gone*/) {
                          if (session != nullptr) session->gone = true;
                          close(client);
                        }},
             frame);
}

void StepHost::attach(Client& client, StepId step) {
  if (client.step || step > kMaxArrayIndex) return refuse(client, {"the step is not valid"});
  if (past_steps_.contains(step)) {
    return refuse(client, {"the step was killed because its client was away too long",
                           ErrorKind::WrongState});
  }
  for (Client& other : clients_) {
    if (other.step == step) close(other);
  }
  client.step = step;
  Session& session = sessions_[step];
  session.away_since.reset();
  session.stream.begin_connection();
}

Result<void> StepHost::check(const Start& order) const {
  if (job_ending_) return Failure{ending_error()};
  if (order.context.arguments.empty() || order.layout.tasks.size() != site_.job().nodes.size() ||
      !order.layout.is_consistent()) {
    return fail("the step does not match the job");
  }
  const NodeShare& share = site_.share();
  if (order.layout.tasks[site_.launch.node_index] >
      std::max({share.tasks, static_cast<std::uint32_t>(share.resources.cpus),
                order.layout.overcommit ? kMaxTasksOnNode : 0})) {
    return fail("the step has more tasks than the job has CPUs on {}", site_.node_name());
  }
  return {};
}

Result<void> StepHost::obey(Session& session, std::string_view message) {
  const Result<Order> order = decode_order(message);
  if (!order) return pass_on(order);
  const auto* start = std::get_if<Start>(&*order);
  if ((start == nullptr) == (session.tasks == nullptr))
    return fail("a step starts first, and once");
  if (start == nullptr && session.tasks->obey_session(*order)) return {};
  if (start != nullptr) {
    if (Result<void> valid = check(*start); !valid) return valid;
    std::vector<BoundTask> bound;
    const CpuBinding& binding = start->binding;
    const bool binds = binding.unit != BindingUnit::None || binding.one_thread_per_core;
    for (const auto& [id, other] : sessions_) {
      if (other.tasks && binds) other.tasks->list_bound(bound);
    }
    session.tasks = std::make_unique<StepTasks>(site_, containment_, [&session](const News& news) {
      session.stream.send(encode_news(news));
    });
    session.tasks->start(*start, bound, dealer_);
  } else if (const auto* input = std::get_if<Input>(&*order)) {
    session.tasks->add_input(input->bytes);
  } else if (const auto* sent = std::get_if<SignalTasks>(&*order)) {
    session.tasks->signal(sent->signal);
  } else if (const auto* note = std::get_if<MpiNote>(&*order)) {
    session.tasks->deliver(*note);
  }
  return {};
}

std::vector<StepRecord> StepHost::records() const {
  std::vector<StepRecord> steps = past_records_;
  for (const auto& [id, session] : sessions_) {
    if (session.tasks) steps.push_back(session.tasks->record());
  }
  return steps;
}

void StepHost::answer_survey(Client& client, bool measure) {
  Surveyed answer{records(), next_step_};
  if (measure && script_ != 0) answer.tasks.push_back(sample_task(script_, 0));
  for (const auto& [id, session] : sessions_) {
    if (measure && session.tasks) session.tasks->sample(answer.tasks);
  }
  client.socket.queue(encode_frame(answer));
}

void StepHost::signal_step(Client& client, const SignalStep& order) {
  const auto found = sessions_.find(order.step);
  if (found != sessions_.end() && found->second.tasks) found->second.tasks->interrupt(order.signal);
  answer_survey(client, false);
}

void StepHost::grant_waiting() {
  std::vector<StepNode> nodes;
  for (const NodeShare& share : site_.job().nodes) {
    nodes.push_back({site_.launch.node_names[nodes.size()], share.tasks,
                     static_cast<std::uint32_t>(share.resources.cpus)});
    nodes.back().memory = share.resources.memory;
  }
  const auto occupy = [&nodes](const Client& holder) {
    const StepLayout& layout = *holder.held;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const std::uint32_t cpus = layout.tasks[i] * layout.cpus_per_task.value_or(1);
      nodes[i].busy_cpus += cpus;
      if (layout.overlaps) nodes[i].overlapped_cpus += cpus;
      if (!layout.overlaps) nodes[i].busy_memory += holder.held_memory[i];
    }
  };
  for (const Client& client : clients_) {
    if (client.held) occupy(client);
  }
  for (Client& client : clients_) {
    if (!client.waiting) continue;
    const auto tasks = place_step(*client.waiting, nodes);
    if (job_ending_ || !tasks) {
      refuse(client, tasks ? ending_error() : tasks.error());
    } else if (*tasks) {
      client.held = StepLayout{next_step_++,
                               **tasks,
                               client.waiting->cpus_per_task,
                               client.waiting->plane,
                               client.waiting->exclusive,
                               client.waiting->overlaps,
                               client.waiting->overcommit};
      client.held_memory.clear();
      for (const std::uint32_t count : **tasks)
        client.held_memory.push_back(step_memory(*client.waiting, count));
      client.waiting.reset();
      occupy(client);
      client.socket.queue(
          encode_frame(Granted{site_.job(), site_.launch.node_names, *client.held}));
    }
  }
}

void StepHost::transmit(Client& client) {
  if (Session* session = session_of(client)) {
    while (const std::string* frame = session->stream.next_frame()) client.socket.queue(*frame);
    if (const auto receipt = session->stream.take_receipt()) client.socket.queue(*receipt);
  }
  // A failure shows in reading too, after any ClientGone that came before it.
  (void)client.socket.flush();
}

void StepHost::watch_sessions(os::PollSet& events) {
  for (auto next = sessions_.begin(); next != sessions_.end();) {
    const auto current = next++;
    Session& session = current->second;
    if (session.gone) {
      if (session.tasks) session.tasks->on_client_gone();
      if (session.tasks && current->first < kMaxStepRecords) {
        past_records_.push_back(session.tasks->record());
      }
      past_steps_.insert(current->first);
      sessions_.erase(current);
      continue;
    }
    if (session.tasks) {
      session.tasks->watch(events, session.stream.unacknowledged_bytes() > kOutputWindow);
    }
    if (session.away_since) {
      events.at(*session.away_since + kStepPatience, [&session, since = session.away_since] {
        if (session.away_since == since) session.gone = true;
      });
    }
  }
}

void StepHost::watch(os::PollSet& events) {
  if (std::exchange(may_grant_, false)) grant_waiting();
  clients_.remove_if([](const Client& client) { return client.closed; });
  watch_sessions(events);
  for (Client& client : clients_) {
    transmit(client);
    events.watch(client.socket.descriptor(),
                 POLLIN | (client.socket.unsent_bytes() > 0 ? POLLOUT : 0),
                 [this, &client] { receive(client); });
  }
}

void StepHost::on_exit(pid_t process, ExitStatus exit, const Usage& usage) {
  if (process == script_) script_ = 0;
  for (auto& [id, session] : sessions_) {
    if (session.tasks && session.tasks->on_exit(process, exit, usage)) return;
  }
}

void StepHost::signal_tasks(int signal) {
  for (auto& [id, session] : sessions_) {
    if (session.tasks) session.tasks->signal(signal);
  }
}

void StepHost::remark(const std::string& text) {
  for (auto& [id, session] : sessions_) {
    if (session.tasks && !session.tasks->ended()) session.stream.send(encode_news(Remark{text}));
  }
}

void StepHost::on_job_ending(EndCause cause, std::string reason) {
  ending_reason_ = std::move(reason);
  job_ending_ = true;
  may_grant_ = !clients_.empty();
  for (auto& [id, session] : sessions_) {
    if (!session.tasks || session.tasks->ended()) continue;
    session.tasks->on_job_ending();
    session.stream.send(encode_news(JobEnding{cause}));
  }
}

bool StepHost::delivered() const {
  return std::all_of(sessions_.begin(), sessions_.end(), [](const auto& entry) {
    const Session& session = entry.second;
    return !session.tasks || (session.tasks->ended() && session.stream.unacknowledged_bytes() == 0);
  });
}

bool StepHost::abandoned() const {
  if (!awaits_maker(site_)) return false;
  const auto first = sessions_.find(kFirstStep);
  return first == sessions_.end() || first->second.gone;
}

}  // namespace rota::launch

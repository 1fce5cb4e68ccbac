#include "node/agent/run_table.h"

#include <algorithm>
#include <thread>

#include "node/agent/log.h"
#include "node/process_tree.h"
#include "os/unix_socket.h"
#include "wire/framing.h"

namespace rota::node {
namespace {

// An outcome that the controller has not stored by then goes to this node's disk.
constexpr Duration kSyncDelay = std::chrono::seconds{1};

// The last agent may have died between writing the record and sending the run. The supervisor is
// then about to exit, and otherwise about to start it.
Result<os::Descriptor> connect_when_settled(const Seat& seat) {
  constexpr int kMostTries = 400;
  for (int tries = 1;; ++tries) {
    Result<os::Descriptor> socket = os::connect_to(seat.files.socket());
    if (!socket || read_record(seat.record.get()).began() || tries == kMostTries) return socket;
    std::this_thread::sleep_for(Duration{5});
  }
}

RunOutcome no_start(const std::string& reason) {
  return {.cause = EndCause::NoStart, .message = reason};
}

// The node is at fault and not the job, which can run elsewhere.
RunOutcome node_fault(const std::string& reason) {
  return {.cause = EndCause::HookFailed, .message = reason, .node_fault = reason};
}

}  // namespace

Result<void> RunTable::recover() {
  const Result<std::vector<SeatFiles>> seats = spool_.seats();
  if (!seats) return pass_on(seats);
  for (const SeatFiles& files : *seats) {
    const Result<Seat*> seat = pool_.adopt(files);
    if (!seat) return pass_on(seat);
    if (Result<void> recovered = recover(**seat); !recovered) return recovered;
  }
  return {};
}

Result<void> RunTable::recover(Seat& seat) {
  // In this order: once nothing listens, the record can no longer change.
  Result<os::Descriptor> connection = connect_when_settled(seat);
  if (!connection && connection.error().kind != ErrorKind::WrongState) return pass_on(connection);
  const RunRecord record = read_record(seat.record.get());
  if (!connection && !record.began()) {
    fences_.release(record.run);
    pool_.release(seat);  // The controller will launch it again.
    return {};
  }
  runs_[record.run].seat = &seat;
  if (connection && !record.outcome) {
    watch(record.run, std::move(*connection));
  } else {
    on_supervisor_gone(record.run);
  }
  return {};
}

void RunTable::describe(wire::Hello& hello) const {
  // However many runs ended while the controller was away, the greeting must fit in one message.
  constexpr std::size_t kMostSteps = 20'000;
  std::size_t room = kMostSteps;
  for (const auto& [key, run] : runs_) {
    if (run.outcome) {
      hello.ended.push_back({key, *run.outcome});
      std::vector<StepRecord>& steps = hello.ended.back().outcome.steps;
      steps.resize(std::min(steps.size(), room));
      room -= steps.size();
    } else {
      hello.running.push_back(key);
    }
  }
}

Result<wire::ChannelPtr> RunTable::connect(RunKey key) const {
  const auto found = runs_.find(key);
  if (found == runs_.end() || !found->second.supervised) {
    return fail(ErrorKind::WrongState, "job {} has no supervisor", number(key.job));
  }
  Result<os::Descriptor> socket = os::connect_to(found->second.seat->files.socket());
  if (!socket) return pass_on(socket);
  return wire::adopt_socket(loop_, socket->release());
}

void RunTable::launch(wire::Launch launch) {
  const RunKey key = launch.job.run();
  if (contains(key)) return;
  if (launch.node_index >= launch.job.nodes.size() ||
      launch.node_names.size() != launch.job.nodes.size()) {
    return conclude(key, no_start("the launch does not match the job's nodes"));
  }
  if (const Result<void> started = start_supervisor(std::move(launch)); !started) {
    const std::string& reason = started.error().message;
    conclude(key, fences_.personal() ? no_start(reason) : node_fault(reason));
  }
}

Result<void> RunTable::start_supervisor(wire::Launch launch) {
  const RunKey key = launch.job.run();
  const ProcessMark mark = new_process_mark();
  const Result<Seat*> taken = pool_.take();
  if (!taken) return pass_on(taken);
  Seat& seat = **taken;
  runs_[key].seat = &seat;
  Result<void> written = write_record(seat.record.get(), {.mark = mark, .run = key});
  if (!written) return written;
  Result<FencePlan> fence = fences_.plan(launch);
  if (!fence) {
    conclude(key, node_fault(fence.error().message));
    return {};
  }
  const std::string assignment = encode_for_supervisor(
      Assignment{std::move(launch), mark, setup_.agent_socket, std::move(*fence)});
  if (const Result<void> fits = wire::check_frame_size(assignment.size()); !fits) {
    conclude(key, no_start(fits.error().message));
    return {};
  }
  if (Result<void> staffed = pool_.staff(seat); !staffed) return staffed;
  seat.line->send(assignment);
  watch(key);
  return {};
}

void RunTable::watch(RunKey key) {
  Run& run = runs_[key];
  run.supervised = true;
  run.seat->line->start({.on_frame = [this, key](std::string_view) { take_outcome(key); },
                         .on_close = [this, key](const std::string&) { on_supervisor_gone(key); }});
}

void RunTable::watch(RunKey key, os::Descriptor connection) {
  runs_[key].seat->line = wire::adopt_socket(loop_, connection.release());
  watch(key);
}

bool RunTable::take_outcome(RunKey key) {
  const RunRecord record = read_record(runs_[key].seat->record.get());
  if (record.outcome) end(key, *record.outcome);
  return record.outcome.has_value();
}

void RunTable::on_supervisor_gone(RunKey key) {
  Seat& seat = *runs_[key].seat;
  runs_[key].supervised = false;
  seat.line.reset();
  // The connection may have broken for another reason than the supervisor's end.
  Result<os::Descriptor> again = os::connect_to(seat.files.socket());
  if (take_outcome(key)) return;
  if (again) return watch(key, std::move(*again));
  sweep(key, read_record(seat.record.get()).mark, 0);
}

// Nothing signals the end of a process that is nobody's child here, so this must look again. A
// process that forks and exits can slip past one look.
void RunTable::sweep(RunKey key, ProcessMark mark, int clean_sweeps) {
  constexpr int kEnough = 3;
  const bool killed = kill_marked(mark);
  const bool alive = !fences_.clear(key) || killed;
  const int clean = alive ? 0 : clean_sweeps + 1;
  if (clean == kEnough) {
    return conclude(key, {.cause = EndCause::Lost, .message = "the job's supervisor died"});
  }
  runs_[key].timer =
      loop_.after(Duration{alive ? 50 : 5}, [this, key, mark, clean] { sweep(key, mark, clean); });
}

// Ends a run that has no supervisor to do so.
void RunTable::conclude(RunKey key, RunOutcome outcome) {
  log_warning(compose("job {}: {}", number(key.job), outcome.message));
  outcome.at = wall_clock();
  // If this fails, the next agent comes to the same conclusion by itself.
  if (const Seat* seat = runs_[key].seat) {
    (void)write_record(seat->record.get(), {.outcome = outcome, .run = key});
  }
  end(key, outcome);
}

void RunTable::end(RunKey key, const RunOutcome& outcome) {
  fences_.release(key);
  Run& run = runs_[key];
  run.supervised = false;
  if (Seat* seat = run.seat) {
    pool_.rest(*seat);
    run.timer = loop_.after(kSyncDelay, [this, seat] {
      if (const auto synced = spool_.sync(seat->files); !synced)
        log_warning(synced.error().message);
    });
  }
  setup_.hold_end(key, [this, key, whole = outcome](const std::string& note) mutable {
    if (!note.empty()) whole.message += (whole.message.empty() ? "" : "; ") + note;
    runs_[key].outcome = whole;
    setup_.on_end({key, whole});
  });
}

void RunTable::stop(RunKey key) {
  if (contains(key)) return tell(key, wire::Stop{key});
  setup_.on_end({key, {.cause = EndCause::Stopped, .at = wall_clock()}});
}

void RunTable::tell(RunKey key, const ToSupervisor& order) {
  const auto found = runs_.find(key);
  if (found != runs_.end() && found->second.supervised) {
    found->second.seat->line->send(encode_for_supervisor(order));
  }
}

void RunTable::forget(RunKey key) {
  const auto found = runs_.find(key);
  if (found == runs_.end() || !found->second.outcome) return;
  if (Seat* seat = found->second.seat) pool_.release(*seat);
  runs_.erase(found);
}

}  // namespace rota::node

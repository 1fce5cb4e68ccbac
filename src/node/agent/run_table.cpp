#include "node/agent/run_table.h"

#include <fcntl.h>
#include <unistd.h>

#include "node/agent/log.h"
#include "node/process_tree.h"
#include "os/files.h"
#include "os/unix_socket.h"

namespace rota::node {
namespace {

// An outcome that the controller has not stored by then goes to this node's disk.
constexpr Duration kSyncDelay = std::chrono::seconds{1};

Result<os::Descriptor> assignment_file(const Assignment& assignment) {
  Result<os::Descriptor> file = os::memory_file("assignment");
  if (!file) return file;
  const Result<void> written = os::write_all(file->get(), encode_assignment(assignment));
  if (!written) return pass_on(written);
  ::lseek(file->get(), 0, SEEK_SET);
  return file;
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
  const Result<std::vector<RunKey>> keys = spool_.list();
  if (!keys) return pass_on(keys);
  for (const RunKey key : *keys) {
    // In this order: once nothing listens, the record can no longer change.
    Result<wire::ChannelPtr> supervisor = connect(key);
    if (supervisor) {
      watch(key, std::move(*supervisor));
    } else if (supervisor.error().kind != ErrorKind::WrongState) {
      return pass_on(supervisor);
    } else if (const RunRecord record = read_record(spool_.files(key).record);
               record.started || record.outcome) {
      on_supervisor_gone(key);
    } else {
      fences_.release(key);
      spool_.remove(key);  // The controller will launch it again.
    }
  }
  return {};
}

void RunTable::describe(wire::Hello& hello) const {
  for (const auto& [key, run] : runs_) {
    if (run.outcome) {
      hello.ended.push_back({key, *run.outcome});
    } else {
      hello.running.push_back(key);
    }
  }
}

Result<wire::ChannelPtr> RunTable::connect(RunKey key) const {
  Result<os::Descriptor> socket = os::connect_to(spool_.files(key).socket());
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
  const RunFiles files = spool_.files(key);
  const ProcessMark mark = new_process_mark();
  const Result<os::Descriptor> record =
      os::open_file(files.record, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!record) return pass_on(record);
  if (Result<void> written = write_record(record->get(), {.mark = mark}); !written) return written;
  Result<FencePlan> fence = fences_.plan(launch);
  if (!fence) {
    conclude(key, node_fault(fence.error().message));
    return {};
  }
  const Result<os::Descriptor> assignment = assignment_file(
      {std::move(launch), mark, setup_.agent_socket, files.record, std::move(*fence)});
  if (!assignment) return pass_on(assignment);
  const Result<os::Descriptor> listener = os::listen_privately(files.socket());
  if (!listener) return pass_on(listener);
  Result<wire::ChannelPtr> supervisor = connect(key);
  if (!supervisor) return pass_on(supervisor);

  Result<os::Descriptor> line =
      pool_.hand_over({assignment->get(), record->get(), listener->get()});
  if (!line) return pass_on(line);
  runs_[key].line = std::move(*line);
  watch(key, std::move(*supervisor));
  return {};
}

void RunTable::watch(RunKey key, wire::ChannelPtr supervisor) {
  supervisor->start({.on_close = [this, key](const std::string&) { on_supervisor_gone(key); }});

  runs_[key].supervisor = std::move(supervisor);
}

void RunTable::on_supervisor_gone(RunKey key) {
  runs_[key].supervisor.reset();
  os::Descriptor line = std::move(runs_[key].line);
  const RunRecord record = read_record(spool_.files(key).record);
  if (record.outcome) {
    if (line) pool_.take_back(std::move(line));
    return end(key, *record.outcome);
  }
  // The connection may have broken for another reason than the supervisor's end.
  if (Result<wire::ChannelPtr> again = connect(key)) return watch(key, std::move(*again));
  sweep(key, record.mark, 0);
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
  if (const auto file = os::open_file(spool_.files(key).record, O_WRONLY)) {
    (void)write_record(file->get(), {.outcome = outcome});
  }
  end(key, outcome);
}

void RunTable::end(RunKey key, const RunOutcome& outcome) {
  fences_.release(key);
  runs_[key].timer = loop_.after(kSyncDelay, [this, key] {
    if (const Result<void> synced = spool_.sync(key); !synced) log_warning(synced.error().message);
  });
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
  if (found != runs_.end() && found->second.supervisor) {
    found->second.supervisor->send(encode_for_supervisor(order));
  }
}

void RunTable::forget(RunKey key) {
  const auto found = runs_.find(key);
  if (found == runs_.end() || !found->second.outcome) return;
  spool_.remove(key);
  runs_.erase(found);
}

}  // namespace rota::node

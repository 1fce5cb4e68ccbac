#include "launch/step_tasks.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "launch/working_folder.h"

namespace rota::launch {
namespace {

// Enough for a `tee` or the like to pass on a task's last words.
constexpr Duration kLinger{500};
constexpr std::size_t kBlock = std::size_t{64} << 10U;

}  // namespace

StepTasks::StepTasks(const JobSite& site, Containment& containment, Report report)
    : site_(site),
      containment_(containment),
      report_(std::move(report)),
      input_(site.scratch_directory,
             [this](std::string text) { report_(Remark{std::move(text)}); }),
      linger_(kLinger) {}

Result<os::Descriptor> StepTasks::add_source(std::uint32_t rank, OutputKind kind) {
  Result<os::Pipe> pipe = os::make_pipe();
  if (!pipe) return pass_on(pipe);
  os::set_nonblocking(pipe->read_end.get());
  sources_.push_back({rank, kind, std::move(pipe->read_end)});
  return std::move(pipe->write_end);
}

Result<StartedTask> StepTasks::start_one(const Start& order, std::uint32_t rank,
                                         Environment variables) {
  if (order.terminal && rank == 0) {
    Result<os::Descriptor> output = session_.open_terminal(*order.terminal, site_.job().owner);
    if (!output) return pass_on(output);
    sources_.push_back({rank, OutputKind::Out, std::move(*output)});
    return start_with(order, {}, std::move(variables));
  }
  Result<os::Descriptor> in;
  if (order.has_input && order.input_rank.value_or(rank) == rank) in = input_.add_reader(rank);
  if (!in) return pass_on(in);
  const Result<os::Descriptor> out = add_source(rank, OutputKind::Out);
  if (!out) return pass_on(out);
  const Result<os::Descriptor> err = add_source(rank, OutputKind::Err);
  if (!err) return pass_on(err);
  return start_with(order, {in->get(), out->get(), err->get()}, std::move(variables));
}

Result<StartedTask> StepTasks::start_with(const Start& order, StandardDescriptors streams,
                                          Environment variables) {
  TaskPlan plan{.owner = site_.job().owner,
                .context = order.context,
                .command = order.context.arguments,
                .noun = "program",
                .directory = working_folder(site_.job(), site_.scratch, order.directory),
                .streams = streams,
                .variables = order.login ? script_variables(site_) : std::move(variables),
                .unlimited_locking = site_.unlimited_locking};
  os::Descriptor terminal;
  session_.adapt(plan, terminal);
  return start_task(containment_, plan);
}

void StepTasks::start(const Start& order) {
  const std::size_t here = site_.launch.node_index;
  const std::uint32_t first_rank = order.layout.first_rank(here);
  Environment common = step_variables(site_, order.layout);
  common.push_back(compose("SLURM_UMASK={:04o}", order.context.umask));
  whole_lines_ = order.whole_lines;
  login_ = order.login;
  session_.open_display(site_, order);
  if (order.has_input) reported_demand_.emplace();
  for (std::uint32_t local = 0; local < order.layout.tasks[here]; ++local) {
    const std::uint32_t rank = first_rank + local;
    Environment variables = task_variables(rank, local);
    variables.insert(variables.end(), common.begin(), common.end());
    if (Result<StartedTask> started = start_one(order, rank, std::move(variables))) {
      groups_.push_back(started->process);
      running_.push_back({rank, std::move(*started)});
    } else {
      report_(TaskEnded{rank, {.code = start_failure_code(started.error())}, started.error()});
    }
  }
  last_exit_ = os::Clock::now();
}

void StepTasks::signal(int signal) {
  // A shell dies of TERM at once, while the program under it may be saving its state.
  if (signal == SIGTERM) linger_ = std::max(linger_, site_.launch.kill_grace);
  if (!groups_.empty()) containment_.signal_groups(groups_, signal);
}

void StepTasks::on_job_ending() {
  job_ending_ = true;
  // An interactive shell ignores TERM.
  if (session_.has_terminal() && !running_.empty() && running_.front().rank == 0)
    ::kill(running_.front().started.process, SIGHUP);
}

void StepTasks::on_client_gone() {
  if (!login_) signal(SIGKILL);
}

bool StepTasks::on_exit(pid_t process, ExitStatus exit) {
  const auto task = std::find_if(running_.begin(), running_.end(), [process](const Task& other) {
    return other.started.process == process;
  });
  if (task == running_.end()) return false;
  for (Source& source : sources_) {
    if (source.rank == task->rank) drain(source);
  }
  report_(TaskEnded{task->rank, exit, task->started.start_failure()});
  running_.erase(task);
  if (::kill(-process, 0) != 0) std::erase(groups_, process);
  last_exit_ = os::Clock::now();
  return true;
}

void StepTasks::emit(const Source& source, std::string bytes) {
  if (!bytes.empty()) report_(Output{source.rank, source.kind, std::move(bytes)});
}

std::size_t StepTasks::read(Source& source) {
  if (!source.pipe) return 0;
  std::array<char, kBlock> block;  // NOLINT(*-member-init): read() fills it.
  const ssize_t count = ::read(source.pipe.get(), block.data(), block.size());
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) {
      emit(source, source.lines.take_rest());
      source.pipe.reset();
    }
    return 0;
  }
  const std::string_view bytes{block.data(), static_cast<std::size_t>(count)};
  emit(source, whole_lines_ ? source.lines.add(bytes) : std::string{bytes});
  source.last_read = os::Clock::now();
  return bytes.size();
}

// Takes what is in the pipe now and no more, since a child of the task may write for ever.
void StepTasks::drain(Source& source) {
  int waiting = 0;
  if (!source.pipe || ::ioctl(source.pipe.get(), FIONREAD, &waiting) != 0) return;
  // A terminal counts only the first part of what it holds.
  if (session_.has_terminal()) waiting += 2 * static_cast<int>(kBlock);
  while (waiting >= 0) {
    const std::size_t count = read(source);
    if (count == 0) return;
    waiting -= static_cast<int>(count);
  }
}

void StepTasks::watch_source(os::PollSet& events, Source& source) {
  events.watch(source.pipe.get(), POLLIN, [this, &source] { read(source); });
  if (!source.lines.holding()) return;
  events.at(source.last_read + source.lines.patience(), [this, &source, seen = source.last_read] {
    if (source.last_read == seen) emit(source, source.lines.take_rest());
  });
}

void StepTasks::watch(os::PollSet& events, bool congested) {
  if (ended_) return;
  if (running_.empty()) {
    const bool silent = std::none_of(sources_.begin(), sources_.end(),
                                     [](const Source& source) { return bool{source.pipe}; });
    const os::Instant deadline = last_exit_ + linger_;
    const bool patient = job_ending_ || (login_ && !session_.has_terminal());
    if (silent || (!patient && os::Clock::now() >= deadline)) return end();
    if (!patient) events.at(deadline, [] {});
  }
  session_.watch(events, congested);
  if (reported_demand_) {
    const InputDemand demand = session_.demand().value_or(input_.demand());
    if (std::exchange(*reported_demand_, demand) != demand) report_(demand);
    input_.watch(events);
  }
  if (congested) return;
  for (Source& source : sources_) {
    if (source.pipe) watch_source(events, source);
  }
}

void StepTasks::end() {
  if (!job_ending_ && !login_) signal(SIGKILL);
  groups_.clear();
  for (Source& source : sources_) {
    drain(source);
    emit(source, source.lines.take_rest());
    source.pipe.reset();
  }
  session_.close();
  ended_ = true;
  report_(StepEnded{});
}

}  // namespace rota::launch

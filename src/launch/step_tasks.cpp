#include "launch/step_tasks.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "launch/pbs_variables.h"
#include "launch/step_accounts.h"
#include "launch/task_share.h"
#include "launch/working_folder.h"
#include "model/step_records.h"

namespace rota::launch {
namespace {

// Enough for a `tee` or the like to pass on a task's last words.
constexpr Duration kLinger{500};
constexpr std::size_t kBlock = std::size_t{64} << 10U;

// Beside PMI's, clear of the numbers that scripts choose for their own files.
constexpr int kReportDescriptor = 62;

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

Result<StartedTask> StepTasks::start_one(const Start& order, const Task& task,
                                         Environment variables) {
  const std::uint32_t rank = task.rank;
  if (order.terminal && rank == 0) {
    Result<os::Descriptor> output = session_.open_terminal(*order.terminal, site_.job().owner);
    if (!output) return pass_on(output);
    sources_.push_back({rank, OutputKind::Out, std::move(*output)});
    return start_with(order, task, {}, std::move(variables));
  }
  Result<os::Descriptor> in;
  if (order.has_input && order.input_rank.value_or(rank) == rank) in = input_.add_reader(rank);
  if (!in) return pass_on(in);
  const Result<os::Descriptor> out = add_source(rank, OutputKind::Out);
  if (!out) return pass_on(out);
  const Result<os::Descriptor> err = add_source(rank, OutputKind::Err);
  if (!err) return pass_on(err);
  return start_with(order, task, {in->get(), out->get(), err->get()}, std::move(variables));
}

Result<StartedTask> StepTasks::start_with(const Start& order, const Task& task,
                                          StandardDescriptors streams, Environment variables) {
  TaskPlan plan{.owner = site_.job().owner,
                .context = order.context,
                .command = order.context.arguments,
                .noun = "program",
                .directory = working_folder(site_.job(), site_.scratch, order.directory),
                .streams = streams,
                .variables = order.login ? script_variables(site_) : std::move(variables),
                .unlimited_locking = site_.unlimited_locking,
                .cpus = task.bound.cpus};
  const Result<os::Descriptor> pmi = mpi_ ? mpi_->admit(task.rank, plan) : os::Descriptor{};
  if (!pmi) return pass_on(pmi);
  const Result<os::Descriptor> reports =
      order.reports ? add_source(task.rank, OutputKind::Report) : os::Descriptor{};
  if (!reports) return pass_on(reports);
  if (order.reports) {
    plan.inherited.push_back({reports->get(), kReportDescriptor});
    plan.variables.push_back(compose("ROTA_REPORT_FD={}", kReportDescriptor));
  }
  os::Descriptor terminal;
  session_.adapt(plan, terminal);
  return start_task(containment_, plan);
}

Result<std::vector<BoundTask>> StepTasks::choose_cpus(const Start& order,
                                                      const std::vector<BoundTask>& others) const {
  const std::uint32_t tasks = order.layout.tasks[site_.launch.node_index];
  const CpuBinding& binding = order.binding;
  const bool unbound = binding.unit == BindingUnit::None;
  if (unbound && !binding.one_thread_per_core) return std::vector<BoundTask>(tasks);
  const Shape& shape = site_.job().spec->shape;
  const CpuList given = containment_.cpus();
  const CpuList cpus = given.empty() ? own_cpus() : given;
  const std::optional<std::uint32_t> asked =
      order.layout.cpus_per_task ? order.layout.cpus_per_task : shape.cpus_per_task;
  const std::uint32_t each = asked.value_or(1);
  const bool thins = binding.one_thread_per_core && binding.unit != BindingUnit::Listed;
  const std::vector<CpuList> cores =
      group_cpus(cpus, thins ? BindingUnit::Cores : BindingUnit::Threads);
  if (cores.size() == cpus.size()) {
    if (unbound) return std::vector<BoundTask>(tasks);
    return bind_tasks(binding, group_cpus(cpus, binding.unit), tasks, each, others);
  }
  const Result<CpuList> firsts =
      first_threads(cores, order.layout.overcommit ? 0 : std::uint64_t{tasks} * each);
  if (!firsts) return pass_on(firsts);
  // A task of no stated size may want all cores, and other jobs may be on those of an unbound job.
  const bool sized = asked || tasks == cores.size();
  const bool alone = !given.empty() || shape.sharing == Sharing::Exclusive;
  if (unbound && !(sized && alone)) return bind_tasks(binding, {*firsts}, tasks, each, others);
  return bind_tasks(binding, group_cpus(*firsts, unbound ? BindingUnit::Threads : binding.unit),
                    tasks, each, others);
}

void StepTasks::list_bound(std::vector<BoundTask>& bound) const {
  for (const Task& task : running_) {
    if (!task.bound.cpus.empty()) bound.push_back(task.bound);
  }
}

void StepTasks::start(const Start& order, const std::vector<BoundTask>& others,
                      DeviceDealer& dealer) {
  const std::vector<std::uint32_t> ranks = order.layout.ranks_on(site_.launch.node_index);
  const Result<std::vector<BoundTask>> bound = choose_cpus(order, others);
  Environment common = step_variables(site_, order.layout);
  common.push_back(compose("SLURM_UMASK={:04o}", order.context.umask));
  record_ = begin_step_record(site_, order);
  whole_lines_ = order.whole_lines;
  login_ = order.login;
  session_.open_display(site_, order);
  if (order.has_input) reported_demand_.emplace();
  if (order.mpi.pmi || order.mpi.pmix)
    mpi_.emplace(site_, containment_, order, [this](MpiNote note) { report_(std::move(note)); });
  for (std::uint32_t local = 0; local < ranks.size(); ++local) {
    const std::uint32_t rank = ranks[local];
    Task task{.rank = rank, .bound = bound ? (*bound)[local] : BoundTask{}};
    if (order.binding.verbose && !task.bound.cpus.empty()) {
      report_(Remark{compose("task {} on {} is bound to CPUs {}", rank, site_.node_name(),
                             cpu_list_text(task.bound.cpus))});
    }
    Environment variables = overlay(task_variables(rank, local), pbs_task_variables(site_, local));
    variables.insert(variables.end(), common.begin(), common.end());
    const bool shares = order.tasks_share_gpus && !running_.empty();
    task.devices = shares ? running_.back().devices : dealer.deal(site_, order);
    variables = overlay(std::move(variables), task_share_variables(site_, order, task.devices));
    Result<StartedTask> started =
        bound ? start_one(order, task, std::move(variables)) : pass_on(bound);
    if (started) {
      groups_.push_back(started->process);
      task.started = std::move(*started);
      running_.push_back(std::move(task));
    } else {
      const ExitStatus exit{.code = start_failure_code(started.error())};
      add_step_exit(record_, exit);
      report_(TaskEnded{rank, exit, started.error()});
    }
  }
  if (running_.empty()) record_.end = record_.start;
  last_exit_ = os::Clock::now();
}

void StepTasks::deliver(const MpiNote& note) {
  if (mpi_) mpi_->deliver(note);
}

void StepTasks::signal(int signal) {
  // A shell dies of TERM at once, while the program under it may be saving its state.
  if (signal == SIGTERM) linger_ = std::max(linger_, site_.launch.kill_grace);
  if (!groups_.empty()) containment_.signal_groups(groups_, signal);
}

void StepTasks::interrupt(int signal) {
  if (signal == SIGKILL && !running_.empty()) record_.cancelled = true;
  this->signal(signal);
}

void StepTasks::sample(std::vector<TaskSample>& samples) const {
  for (const Task& task : running_) {
    samples.emplace_back(sample_task(task.started.process, task.rank)).step = record_.number;
  }
}

void StepTasks::on_job_ending() {
  job_ending_ = true;
  if (!running_.empty()) record_.cancelled = true;
  // An interactive shell ignores TERM.
  if (session_.has_terminal() && !running_.empty() && running_.front().rank == 0)
    ::kill(running_.front().started.process, SIGHUP);
}

void StepTasks::on_client_gone() {
  if (!login_) interrupt(SIGKILL);
  if (running_.empty()) return;
  record_.end = wall_clock();
  if (!login_) add_step_exit(record_, {.signal = SIGKILL});
}

bool StepTasks::on_exit(pid_t process, ExitStatus exit, const Usage& usage) {
  const auto task = std::find_if(running_.begin(), running_.end(), [process](const Task& other) {
    return other.started.process == process;
  });
  if (task == running_.end()) return mpi_ && mpi_->on_exit(process, exit);
  if (mpi_) mpi_->receive();  // A rank's MPI_Finalize is told before its end.
  for (Source& source : sources_) {
    if (source.rank == task->rank) drain(source);
  }
  report_(TaskEnded{task->rank, exit, task->started.start_failure()});
  running_.erase(task);
  add_step_exit(record_, exit);
  add_step_usage(record_, usage);
  if (running_.empty()) record_.end = wall_clock();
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
    mpi_.reset();
    const bool silent = std::none_of(sources_.begin(), sources_.end(),
                                     [](const Source& source) { return bool{source.pipe}; });
    const os::Instant deadline = last_exit_ + linger_;
    const bool patient = job_ending_ || (login_ && !session_.has_terminal());
    if (silent || (!patient && os::Clock::now() >= deadline)) return end();
    if (!patient) events.at(deadline, [] {});
  }
  session_.watch(events, congested);
  if (mpi_) mpi_->watch(events, congested);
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

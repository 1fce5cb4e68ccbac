#include "cli/run.h"

#include <poll.h>

#include <cstdlib>

#include "cli/inspect/wrapped_command.h"
#include "cli/output.h"
#include "cli/run_cluster.h"
#include "cli/run_mpi.h"
#include "cli/session/console.h"
#include "client/paths.h"
#include "client/typing_slips.h"
#include "launch/placement.h"
#include "launch/reservation.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/processes.h"

namespace rota::cli {
namespace {

int complain(const std::string& line, int status) {
  remark(line);
  return status;
}

int give_up(const RunWording& wording, const Error& cause) {
  return complain(wording.error(cause.message), wording.failure_status());
}

Result<StepWork> describe_work(RunOptions& options, const std::vector<std::string>& command) {
  JobSpec& draft = options.job.spec;
  if (draft.name.empty()) draft.name = client::base_name(command.front()).substr(0, kMaxNameBytes);
  draft.command = client::shell_line(command);
  draft.interactive = true;
  draft.requeue = false;
  draft.make_folders = options.table != nullptr && options.table->foreign;
  Result<JobSpec> spec = client::finish_spec(options.job);
  if (!spec) return pass_on(spec);
  Result<Payload> context = client::capture_context(options.job);
  if (!context) return pass_on(context);
  context->arguments = command;
  if (const Result<void> fits = client::check_environment_size(*context); !fits)
    return pass_on(fits);
  return StepWork{.spec = std::move(*spec), .context = std::move(*context)};
}

// From the job's own variables where it can, so that steps start while the controller is away.
Result<wire::TunnelCall> find_first_node(client::Connection& connection, const JobRef& job,
                                         bool is_current) {
  const std::optional<std::uint64_t> attempt =
      parse_unsigned(os::own_variable("ROTA_RESTART_COUNT"));
  const Result<std::vector<std::string>> names = parse_host_list(os::own_variable("ROTA_NODELIST"));
  if (is_current && attempt && names && !names->empty()) {
    return wire::TunnelCall{names->front(), {job.id, static_cast<Attempt>(*attempt)}};
  }
  const Result<JobView> view = connection.find(job);
  if (!view) return pass_on(view);
  if (view->job.state != JobState::Running || view->node_names.empty()) {
    return fail(ErrorKind::WrongState,
                "it is {}; name a running job or task, as `rota queue` lists",
                view->job.array ? "an array" : state_name(view->job.state));
  }
  return wire::TunnelCall{view->node_names.front(), view->job.run()};
}

launch::StepRequest step_request(const Shape& shape, const RunOptions& options) {
  if (options.session.login) return {.tasks = 1, .named_nodes = shape.named_nodes};
  return {.min_nodes = shape.min_nodes,
          .max_nodes = shape.max_nodes,
          .tasks = shape.tasks,
          .tasks_per_node = shape.tasks_per_node,
          .cpus_per_task = shape.cpus_per_task,
          .named_nodes = shape.named_nodes,
          .excluded_nodes = shape.excluded_nodes,
          .exclusive = !options.overlap && (options.exact || shape.sharing == Sharing::Exclusive),
          .plane = options.plane,
          .filling = options.filling,
          .overlaps = options.overlap,
          .overcommit = options.overcommit,
          .first_node = options.first_node,
          .memory_per_node = options.counts_memory ? shape.memory_per_node.value_or(0) : 0,
          .memory_per_cpu = options.counts_memory ? shape.memory_per_cpu.value_or(0) : 0};
}

bool is_busy(const Result<launch::Reservation>& reservation) {
  return !reservation && reservation.error().message == launch::kNodesAreBusy;
}

Result<launch::Reservation> reserve(const StepWork& work, const wire::TunnelCall& first_node,
                                    const RunOptions& options, const RunWording& wording) {
  launch::StepRequest request = step_request(work.spec.shape, options);
  request.impatient =
      request.exclusive && (options.immediate || (!options.quiet && stderr_is_terminal()));
  const os::Instant deadline = os::Clock::now() + options.immediate.value_or(Duration::zero());
  while (true) {
    auto reservation = launch::reserve_step(work.agent_socket, first_node, request);
    if (!is_busy(reservation)) return reservation;
    if (!options.immediate) {
      remark(wording.note("waiting for CPUs that other steps hold; --overlap would share them"));
      request.impatient = false;
    } else if (os::Clock::now() < deadline) {
      ::poll(nullptr, 0, 100);
    } else {
      return reservation;
    }
  }
}

// A step lives in what its job was given when it started.
std::vector<std::string> options_of_whole_jobs(const JobSpec& spec) {
  std::vector<std::string> names;
  if (!spec.binds.empty()) names.emplace_back("--bind");
  if (!spec.before_hook.empty()) names.emplace_back("--before-job");
  if (!spec.after_hook.empty()) names.emplace_back("--after-job");
  if (spec.shape.scratch_per_node != 0) names.emplace_back("--tmp");
  if (!spec.shape.network.empty()) names.emplace_back("--network");
  return names;
}

int run_inside(StepWork work, client::Connection connection, const RunOptions& options,
               const RunWording& wording) {
  const Result<JobRef> job =
      options.target ? *options.target : parse_job_ref(os::own_variable("ROTA_JOB_ID"));
  if (!job) return give_up(wording, {"ROTA_JOB_ID: " + job.error().message});
  if (const auto unused = options_of_whole_jobs(work.spec); !unused.empty() && !options.quiet) {
    remark(wording.note(compose("warning: inside a job, the job's own {} applies, not this one",
                                join(unused, " and "))));
  }
  const Result<wire::TunnelCall> first_node = find_first_node(connection, *job, !options.target);
  Result<launch::Reservation> reservation =
      first_node ? reserve(work, *first_node, options, wording) : pass_on(first_node);
  if (!reservation) {
    Error cause = reservation.error();
    if (cause.kind == ErrorKind::NotFound && !options.target) {
      cause.message += "; to make a new job, unset ROTA_JOB_ID";
    }
    return complain(wording.no_step(job->id, cause),
                    is_busy(reservation) ? wording.busy_status() : wording.failure_status());
  }
  Result<os::SignalReader> signals = catch_step_signals();
  if (!signals) return give_up(wording, signals.error());
  work.granted = std::move(reservation->granted);
  if (options.session.login) {
    reservation->tunnel.reset();
    const Result<void> placed =
        place_login(options.session, !work.spec.shape.named_nodes.empty(), work.granted, work.spec);
    if (!placed) return give_up(wording, placed.error());
  }
  return run_step(work, options, wording, *signals);
}

int run_outside(StepWork work, client::Connection connection, const RunOptions& options,
                const RunWording& wording) {
  Result<Allocation> allocation = Allocation::request(std::move(connection), work.spec, options);
  if (!allocation)
    return complain(wording.no_allocation(allocation.error()), wording.failure_status());
  Result<os::SignalReader> signals = catch_step_signals();
  if (!signals) return give_up(wording, signals.error());

  tl::expected<JobView, int> view = allocation->await_start(options, wording, *signals);
  if (!view) return view.error();
  work.allocation = &*allocation;
  work.granted = {std::move(view->job), std::move(view->node_names)};
  for (const NodeShare& share : work.granted.job.nodes)
    work.granted.layout.tasks.push_back(share.tasks);
  work.granted.layout.plane = options.plane;
  if (options.session.login) (void)place_login(options.session, false, work.granted, work.spec);
  return run_step(work, options, wording, *signals);
}

}  // namespace

int run_with(const RunWording& wording, const std::vector<std::string>& arguments) {
  RunOptions options;
  const client::Command command =
      run_command(wording.command(), options, client::ClusterUse::Earliest);
  return run_line_with(wording, command, options, read_run_line(command, arguments, options));
}

int run_line_with(const RunWording& wording, const client::Command& command, RunOptions& options,
                  const Result<client::Arguments>& line) {
  if (!line) return complain(wording.error(line.error().message), wording.bad_usage_status());
  if (line->help || options.mpi == MpiChoice::List) {
    print(line->help ? client::help_text(command) : mpi_choices_text());
    return 0;
  }
  return run_command_with(wording, options, line->operands);
}

int run_command_with(const RunWording& wording, RunOptions& options,
                     const std::vector<std::string>& command) {
  os::fill_standard_descriptors();
  if (command.empty() || command.front().empty()) {
    return complain(
        wording.error(compose("there is nothing to run; write a command, as in `{} hostname`",
                              wording.command())),
        wording.bad_usage_status());
  }
  const Result<bool> inside = is_step_of_a_job(options);
  if (!inside) return give_up(wording, inside.error());
  if (!*inside) {
    const Result<void> placed = place_new_job(options, wording, [&] {
      return describe_work(options, command).map([](StepWork work) {
        return std::move(work.spec);
      });
    });
    if (!placed) return complain(wording.no_allocation(placed.error()), wording.failure_status());
  }
  Result<StepWork> work = describe_work(options, command);
  if (!work) return give_up(wording, work.error());
  if (!options.quiet) {
    for (const std::string& warning : work->spec.warnings)
      remark(wording.note("warning: " + warning));
  }
  Console console;
  if (const Result<void> prepared = prepare_console(options.session, console); !prepared)
    return give_up(wording, prepared.error());
  work->console = &console;
  os::raise_open_file_limit();  // One for each node and file; the tasks' limit is already noted.
  Result<client::Connection> connection = client::Connection::open();
  if (!connection) return give_up(wording, connection.error());
  work->agent_socket = connection->socket_path();
  Result<launch::Program> program = options.session.login
                                        ? launch::Program{launch::ProgramKind::Plain}
                                        : identify_program(*work, options);
  if (!program) return give_up(wording, program.error());
  work->program = std::move(*program);
  const Result<void> wrappable =
      check_wrapping(work->program, options.inspect, work->context.environment);
  if (!wrappable) return give_up(wording, wrappable.error());
  return (*inside ? run_inside : run_outside)(std::move(*work), std::move(*connection), options,
                                              wording);
}

int run(const std::vector<std::string>& arguments) { return run_with(RunWording{}, arguments); }

}  // namespace rota::cli

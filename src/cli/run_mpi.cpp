#include "cli/run_mpi.h"

#include "cli/inspect/wrapped_command.h"
#include "cli/output.h"
#include "client/paths.h"
#include "model/text.h"
#include "os/machine.h"

namespace rota::cli {
namespace {

using launch::ProgramKind;
using launch::mpi::Protocol;

bool starts_by_protocol(ProgramKind kind) {
  return kind == ProgramKind::OpenMpi || kind == ProgramKind::Mpich ||
         kind == ProgramKind::IntelMpi;
}

bool is_lone_script(const StepWork& work, const RunOptions& options) {
  return work.program.kind == ProgramKind::Unknown && options.mpi == MpiChoice::Automatic &&
         work.granted.layout.task_count() == 1;
}

std::string what_it_is(const StepWork& work, const launch::Program& program) {
  return compose("{} uses {} ({})", in_quotes(work.context.arguments.front()),
                 printable(program.library), printable(program.evidence));
}

Result<launch::Program> heed_choice(const StepWork& work, launch::Program program,
                                    MpiChoice choice) {
  if (choice == MpiChoice::Automatic && program.kind == ProgramKind::OtherMpi) {
    return fail(
        "{}, which Rota cannot start; run its own mpirun in a job, or name a protocol that "
        "it speaks with --mpi=pmi2 or --mpi=pmix",
        what_it_is(work, program));
  }
  if (choice == MpiChoice::Automatic) return program;
  if (choice == MpiChoice::None) {
    if (runs_under_daemons(program.kind)) program.kind = ProgramKind::OtherMpi;
  } else if (runs_under_daemons(program.kind) ||
             (choice == MpiChoice::Pmi && program.kind == ProgramKind::OpenMpi)) {
    return fail("{}, which --mpi={} cannot start: each task would be rank 0 of 1; leave --mpi out",
                what_it_is(work, program), choice == MpiChoice::Pmi ? "pmi2" : "pmix");
  }
  return program;
}

// As with srun, a program that is not on PATH may be in the working folder.
launch::Program locate_program(StepWork& work) {
  std::string& word = work.context.arguments.front();
  const launch::ProgramPlace place{work.spec.directory, work.context.environment,
                                   work.agent_socket};
  launch::Program program = launch::recognise_program(word, place);
  if (!program.path.empty() || word.find('/') != std::string::npos) return program;
  program = launch::recognise_program("./" + word, place);
  if (!program.path.empty()) word.insert(0, "./");
  return program;
}

}  // namespace

Result<launch::Program> identify_program(StepWork& work, const RunOptions& options) {
  launch::Program program = locate_program(work);
  if (options.library.empty()) return heed_choice(work, std::move(program), options.mpi);
  std::optional<launch::Program> named =
      launch::program_by_library(options.library, work.agent_socket);
  if (!named) {
    return fail("-N: {} is neither a number of nodes nor an MPI{}", in_quotes(options.library),
                suggestion(options.library, {"openmpi", "mpich", "intelmpi", "lam", "pvm"}));
  }
  // A protocol can be offered to anything, but daemons serve only their own kind.
  if (runs_under_daemons(named->kind) && named->kind != program.kind && !program.library.empty()) {
    return fail("{}, which -N{} cannot start: each task would be rank 0 of 1; leave that out",
                what_it_is(work, program), options.library);
  }
  named->path = std::move(program.path);
  named->evidence = compose("-N{} says so", options.library);
  return heed_choice(work, std::move(*named), options.mpi);
}

// A protocol that --mpi rules out is offered too, so that a program which needs it is noticed.
launch::MpiOffer choose_offer(const StepWork& work, const RunOptions& options) {
  const ProgramKind kind = work.program.kind;
  const bool may_be_mpi = starts_by_protocol(kind) || kind == ProgramKind::Unknown;
  if (options.session.login || options.mpi == MpiChoice::None ||
      (options.mpi == MpiChoice::Automatic && !may_be_mpi)) {
    return {};
  }
  // MPICH runs alone without help, and as often as a shell likes. Open MPI 4 refuses to in a step.
  if (is_lone_script(work, options)) return {.pmix = true, .key = os::random_number()};
  // An Open MPI that was built for Slurm would prefer PMI, and then need Slurm.
  const bool only_pmix = kind == ProgramKind::OpenMpi && options.library.empty();
  return {.pmix = true, .pmi = !only_pmix, .key = os::random_number()};
}

std::string mpi_choices_text() {
  return "MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n\tlam\n\tpvm\n"
         "Without --mpi, each program gets the one that it needs.\n";
}

MpiWatch::MpiWatch(const StepWork& work, const RunOptions& options, Handlers handlers)
    : work_(work),
      options_(options),
      handlers_(std::move(handlers)),
      hub_(work.granted.layout, hub_handlers()) {
  if (options.mpi == MpiChoice::None && !work.program.library.empty() &&
      work.granted.layout.task_count() > 1) {
    handlers_.warn(
        compose("{}, so with --mpi=none each task is rank 0 of 1; to join them, leave "
                "--mpi out",
                what_it_is(work, work.program)));
  }
  const std::string_view name = client::base_name(work.context.arguments.front());
  if ((name.starts_with("mpirun") || name.starts_with("mpiexec")) &&
      work.granted.layout.task_count() > 1) {
    handlers_.warn(
        compose("each of the {} tasks runs its own {}, and so its own copy of the whole program; "
                "name the program alone, or use `rota shell`, which runs a command once",
                work.granted.layout.task_count(), printable(name)));
  }
}

launch::mpi::Hub::Handlers MpiWatch::hub_handlers() {
  const auto on_abort = [this](const launch::mpi::Aborted& abort) {
    if (is_lone_script(work_, options_)) return;  // The program exits, and the script goes on.
    aborted_.insert(abort.rank);
    const int status = static_cast<std::uint8_t>(abort.code);
    handlers_.fail(compose("{} called MPI_Abort with code {}", who(abort.rank), abort.code),
                   status != 0 ? status : kFailure);
  };
  const auto on_broken = [this](std::size_t node, const std::string& reason) {
    handlers_.fail(
        compose("cannot serve MPI on {}: {}", work_.granted.node_names[node], printable(reason)),
        kFailure);
  };
  const auto on_unsupported = [this](const launch::mpi::Unsupported& refused) {
    handlers_.warn(compose("{} was refused {}; for that, run the MPI's own mpirun in a job",
                           who(refused.rank), printable(refused.call)));
  };
  return {.send = handlers_.send,
          .on_call = [this](std::size_t node, Protocol protocol) { on_call(node, protocol); },
          .on_abort = on_abort,
          .on_desertion = [this](std::uint32_t rank,
                                 std::string_view missed) { on_desertion(rank, missed); },
          .on_broken = on_broken,
          .on_unsupported = on_unsupported};
}

std::string MpiWatch::who(std::uint32_t rank) const {
  return compose("task {} on {}", rank, work_.granted.node_names[hub_.node_of(rank)]);
}

bool MpiWatch::is_parallel() const {
  const ProgramKind kind = work_.program.kind;
  return hub_.called() || (options_.mpi != MpiChoice::None &&
                           (starts_by_protocol(kind) || runs_under_daemons(kind)));
}

void MpiWatch::on_call(std::size_t node, Protocol protocol) {
  const bool pmix = protocol == Protocol::Pmix;
  if (options_.mpi != (pmix ? MpiChoice::Pmi : MpiChoice::Pmix)) return;
  hub_.halt();
  handlers_.fail(compose("the program on {} starts by {}, which --mpi={} rules out; leave --mpi "
                         "out, or use --mpi={}",
                         work_.granted.node_names[node],
                         pmix ? "PMIx, as Open MPI does" : "PMI, as MPICH and Intel MPI do",
                         pmix ? "pmi2" : "pmix", pmix ? "pmix" : "pmi2"),
                 kFailure);
}

void MpiWatch::on_desertion(std::uint32_t rank, std::string_view missed) const {
  const std::string reason =
      compose("{} ended without calling {}, and the other ranks would wait for it{}", who(rank),
              missed, missed == "MPI_Init" ? "; if the tasks are independent, use --mpi=none" : "");
  options_.kill_on_failure.value_or(true) ? handlers_.fail(reason, kFailure)
                                          : handlers_.warn(reason);
}

void MpiWatch::conclude() const {
  if (hub_.called() || options_.mpi == MpiChoice::None || !starts_by_protocol(work_.program.kind) ||
      work_.granted.layout.task_count() == 1) {
    return;
  }
  // These are an mpirun's own helpers, which serve its ranks themselves.
  if (client::base_name(work_.context.arguments.front()).starts_with("hydra_")) return;
  handlers_.warn(
      compose("{}, but no task called by PMI or PMIx; if each ran as rank 0 of 1, run "
              "the MPI's own mpirun in a job",
              what_it_is(work_, work_.program)));
}

}  // namespace rota::cli

#include "client/submission.h"

#include <sys/stat.h>
#include <unistd.h>

#include "client/directives.h"
#include "client/job_defaults.h"
#include "client/locate.h"
#include "client/paths.h"
#include "client/queue_choice.h"
#include "client/remote/carried.h"
#include "client/script.h"
#include "client/stage_in.h"
#include "client/typing_slips.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

Work command_work(const std::vector<std::string>& words) {
  const std::string& program = words.front();
  const std::string line = shell_line(words);
  // With exec, signals and the exit status are the program's own.
  const bool assigns = program.substr(0, program.find('/')).find('=') != std::string::npos;
  Work work{.script = compose("#!/bin/sh\nexec {}{}\n", assigns ? "env " : "", line),
            .name = std::string{base_name(program).substr(0, kMaxNameBytes)},
            .command = line};
  struct stat status {};
  if (::stat(program.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
      has_directives(read_script(program).value_or(""))) {
    work.warning =
        compose("the directives in {} are not read; to use them, leave out the `--`", program);
  }
  return work;
}

Result<Work> script_work(const std::vector<std::string>& operands, Submitter submitter) {
  if (operands.empty() && submitter == Submitter::Rota && ::isatty(STDIN_FILENO) == 1) {
    return fail("there is nothing to run; write `rota submit SCRIPT` or `rota submit -- COMMAND`");
  }
  Work work{.path = operands.empty() ? "-" : operands.front()};
  Result<std::string> script = read_script(work.path);
  if (!script) return pass_on(script);
  work.script = std::move(*script);
  if (!operands.empty()) work.arguments.assign(operands.begin() + 1, operands.end());
  if (work.path == "-") {
    work.name = submitter == Submitter::Sbatch ? "sbatch" : "stdin";
    if (submitter == Submitter::Qsub) work.name = "STDIN";
    work.command = "(stdin)";
  } else {
    const std::string path = without_cluster_mark(work.path);
    const bool is_elsewhere = carried() != nullptr && path == work.path;
    work.name = base_name(path);
    work.command = is_elsewhere ? path : absolute_path(current_directory().value_or("/"), path);
  }
  if (!work.arguments.empty()) work.command += ' ' + shell_line(work.arguments);
  return work;
}

// The kernel sees an interpreter only in a file's first two bytes, and only as a path.
std::string runnable(std::string script) {
  const std::size_t start = script.find_first_not_of(" \t\n");
  if (start == std::string::npos || script.compare(start, 2, "#!") != 0) return script;
  if (script.compare(start, 8, "#!SBATCH") == 0 || script.compare(start, 5, "#!PBS") == 0)
    return "#!/bin/sh\n" + script;
  return script.erase(0, start);
}

// For the dialect, the server's name and the licences. A silent one among several gets no job.
Result<ClusterView> outline_for_pbs(const KnownCluster* known) {
  const Result<std::vector<KnownCluster>> chosen = chosen_clusters();
  if (!chosen) return pass_on(chosen);
  if (chosen->size() == 1) {
    Result<Connection> connection = Connection::open();
    return connection ? connection->call<ClusterView>(wire::ClusterRequest{}) : pass_on(connection);
  }
  const KnownCluster& cluster = known != nullptr ? *known : chosen->front();
  const auto answers = ask_at_once({{cluster.socket, wire::ClusterRequest{}}});
  const ClusterView* view = answers[0] ? std::get_if<ClusterView>(&*answers[0]) : nullptr;
  return view != nullptr ? *view : ClusterView{.name = cluster.name};
}

// All sources but the defaults.
struct Sources {
  const Command& command;
  const Arguments& line;
  const Work& work;
  Submitter submitter;

  // `cluster` is null while the choice is open.
  Result<PbsExtras> apply_script(JobRequest& request, const KnownCluster* cluster) const {
    if (work.path.empty()) return PbsExtras{};
    PbsDirectives pbs;
    if (submitter == Submitter::Sbatch) pbs.rule = PbsRule::AfterSlurm;
    if (ignores_pbs(line)) pbs.rule = PbsRule::Never;
    auto applied = apply_directives(work.script, script_name(work.path), command, request, pbs);
    if (!applied) return pass_on(applied);
    if (!pbs.found) return PbsExtras{};
    return outline_for_pbs(cluster).and_then([&](const ClusterView& outline) {
      return translate_pbs(pbs.request, {command, request, outline, PbsUse::Guest, work.name});
    });
  }

  Result<PbsExtras> apply(JobRequest& request, const KnownCluster* cluster) const {
    if (!work.warning.empty()) request.spec.warnings.push_back(work.warning);
    Result<PbsExtras> extras = apply_script(request, cluster);
    if (!extras) return extras;
    const Result<void> applied = apply_input_variables(command, "SBATCH_", request).and_then([&] {
      return apply_settings(line.settings);
    });
    if (!applied) return pass_on(applied);
    return extras;
  }
};

bool names_folder(std::string_view path) {
  return path.find('/') != std::string_view::npos && !path.starts_with("/dev/null");
}

// Clusters number their jobs alike, and may share the folder.
std::string output_stem(Submitter submitter, const KnownCluster& cluster) {
  if (submitter == Submitter::Sbatch) return "slurm";
  return cluster.socket == agent_socket() ? "rota" : "rota-" + cluster.name;
}

}  // namespace

Result<Work> find_work(const Arguments& line, Submitter submitter) {
  const std::string* wrap = nullptr;
  for (const Setting& setting : line.settings) {
    if (setting.option->name == "wrap") wrap = &setting.value;
  }
  if (wrap != nullptr) {
    if (!line.operands.empty()) {
      return fail(
          "--wrap takes the place of a script, but '{}' follows it; put the whole command in "
          "quotes",
          line.operands.front());
    }
    if (trim(*wrap).empty()) return fail("--wrap is empty; give it a command");
    return Work{.script = compose("#!/bin/sh\n{}\n", *wrap), .name = "wrap", .command = *wrap};
  }
  if (line.operands.empty() && submitter == Submitter::Quote) return Work{.name = "when"};
  if (line.separated && submitter != Submitter::Sbatch) {
    if (line.operands.empty())
      return fail("no command follows `--`; write one, such as `-- hostname`");
    return command_work(line.operands);
  }
  return script_work(line.operands, submitter);
}

Result<wire::SubmitRequest> complete_submission(const Work& work, JobRequest& request,
                                                const PbsExtras& extras) {
  if (request.spec.name.empty()) request.spec.name = work.name;
  request.spec.command = work.command;
  Result<JobSpec> spec = finish_spec(request);
  if (!spec) return pass_on(spec);
  Result<Payload> payload = capture_context(request);
  if (!payload) return pass_on(payload);
  payload->script = runnable(work.script);
  payload->arguments = work.arguments;
  add_pbs_extras(extras, *spec, *payload);
  if (auto checked = check_environment_size(*payload); !checked) return pass_on(checked);
  if (auto staged = stage_files(*spec, *payload); !staged) return pass_on(staged);
  return wire::SubmitRequest{
      .spec = std::move(*spec), .payload = std::move(*payload), .hold = request.hold};
}

Result<std::vector<Candidate>> prepare_submission(const Command& command, const Arguments& line,
                                                  JobRequest& request, Submitter submitter) {
  const Result<Work> work = find_work(line, submitter);
  if (!work) return pass_on(work);
  // The other sources say which clusters there are defaults for, so they are read first too.
  request = {};
  const Sources sources{command, line, *work, submitter};
  Result<PbsExtras> extras = sources.apply(request, nullptr);
  if (!extras) return pass_on(extras);
  const Result<DefaultsFile> defaults = load_job_defaults();
  if (!defaults) return pass_on(defaults);
  const Result<std::vector<KnownCluster>> clusters = chosen_clusters();
  if (!clusters) return pass_on(clusters);

  const Shape asked = request.spec.shape;
  std::vector<Candidate> candidates;
  for (const KnownCluster& cluster : *clusters) {
    if (!defaults->lines.empty() || !candidates.empty()) {
      request = {};
      extras = apply_defaults(*defaults, cluster.name, asked, JobKind::Batch, command, request)
                   .and_then([&] { return sources.apply(request, &cluster); });
      if (!extras) return pass_on(extras);
    }
    JobSpec& draft = request.spec;
    draft.make_folders =
        submitter == Submitter::Sbatch && (names_folder(draft.output) || names_folder(draft.error));
    if (draft.output.empty() && submitter != Submitter::Quote) {
      draft.output =
          compose("{}-{}.out", output_stem(submitter, cluster), draft.array ? "%A_%a" : "%j");
    }
    Result<wire::SubmitRequest> submission = complete_submission(*work, request, *extras);
    if (!submission) return pass_on(submission);
    candidates.push_back({cluster, std::move(*submission)});
  }
  return candidates;
}

Result<wire::Accepted> send_submission(Connection& cluster, wire::SubmitRequest submission) {
  if (auto chosen = settle_on_cluster(cluster, submission.spec); !chosen) return pass_on(chosen);
  if (!submission.spec.no_shared_files && !submission.spec.input.empty()) {
    Result<wire::Accepted> accepted = cluster.submit(submission);
    if (accepted || accepted.error().kind != ErrorKind::WrongState) return accepted;
    submission.spec.no_shared_files = true;
    if (auto staged = stage_files(submission.spec, submission.payload); !staged)
      return pass_on(staged);
  }
  return cluster.submit(std::move(submission));
}

}  // namespace rota::client

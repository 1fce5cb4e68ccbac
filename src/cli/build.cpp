// `rota build`: compiles in the site's build queue and, if that succeeds, queues the run.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "cli/cluster_text.h"
#include "cli/commands.h"
#include "cli/file_tail.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "client/job_defaults.h"
#include "client/paths.h"
#include "client/stage_in.h"
#include "client/submission.h"
#include "client/typing_slips.h"
#include "model/staged_path.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

struct BuildOptions {
  std::vector<std::string> sources;
  std::vector<std::string> libraries;  // For `rota cc`, such as -Nmpich.
  std::vector<std::string> arguments;  // The program's.
  std::string command;
  std::string flags;
  std::string program;
  std::string queue;
  std::optional<Duration> limit;
  bool json = false;
};

// Takes out what the option parser must not see: -Nmpich is no count of nodes.
std::vector<std::string> sort_build_words(const std::vector<std::string>& words,
                                          BuildOptions& options) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end()) options.arguments.assign(dashes + 1, words.end());
  std::vector<std::string> rest;
  for (const std::string& word : std::span{words.begin(), dashes}) {
    const bool library = word.size() > 2 && word.starts_with("-N") && is_letter(word[2]);
    (library ? options.libraries : rest).push_back(word);
  }
  return rest;
}

bool is_compiled(std::string_view name) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".c", ".cc", ".cpp", ".cxx", ".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08"});
  const std::string lower = lower_case(name);
  return std::ranges::any_of(kEndings, [&](std::string_view end) { return lower.ends_with(end); });
}

Result<void> name_program(BuildOptions& options) {
  if (options.program.empty()) {
    const auto first = std::ranges::find_if(options.sources, is_compiled);
    if (first == options.sources.end())
      return fail("say what the build makes, with --program FILE");
    const std::string_view name = client::base_name(*first);
    options.program = name.substr(0, name.rfind('.'));
  }
  const std::string inner = inner_path(options.program).value_or("");
  if (inner.empty() || inner.find_first_of("*?[\\%") != std::string::npos) {
    return fail("the program cannot be {}; give --program a plain path below this folder",
                in_quotes(options.program));
  }
  options.program = inner;
  return {};
}

Result<std::string> compile_line(const BuildOptions& options,
                                 const std::vector<StagedFile>& files) {
  const bool has_makefile = std::ranges::any_of(files, [](const StagedFile& file) {
    return file.name == "Makefile" || file.name == "makefile" || file.name == "GNUmakefile";
  });
  if (!options.command.empty() || has_makefile) {
    if (!options.libraries.empty() || !options.flags.empty()) {
      return fail(
          "--flags and libraries such as -Nmpich are for `rota cc`, but this build has its "
          "own command; write one such as --command 'make CC=\"rota cc -Nmpich\"'");
    }
    return options.command.empty() ? "make" : options.command;
  }
  std::vector<std::string> words = {"rota", "cc", "-o", "./" + options.program};
  words.insert(words.begin() + 2, options.libraries.begin(), options.libraries.end());
  const std::size_t fixed = words.size();
  for (const StagedFile& file : files) {
    if (is_compiled(file.name))
      words.push_back(file.name.starts_with('-') ? "./" + file.name : file.name);
  }
  if (words.size() == fixed)
    return fail("there is no C, C++ or Fortran source; name one, or give --command");
  return compose("{} {}", client::shell_line(words), options.flags);
}

// The build has the run's folder, environment and root.
Result<wire::SubmitRequest> describe_build(const BuildOptions& options,
                                           const wire::SubmitRequest& run) {
  wire::SubmitRequest build{.payload = run.payload};
  JobSpec& spec = build.spec;
  spec.name = compose("build-{}", client::base_name(options.program));
  spec.queue = options.queue;
  spec.limit = options.limit;
  spec.directory = run.spec.directory;
  spec.submit_directory = run.spec.submit_directory;
  spec.submit_host = run.spec.submit_host;
  spec.output = "rota-build-%j.out";
  spec.stage_in = options.sources;
  spec.stage_out = {options.program};
  spec.root = run.spec.root;
  spec.build = true;
  if (auto staged = client::stage_files(spec, build.payload); !staged) return pass_on(staged);
  const Result<std::string> line = compile_line(options, build.payload.files);
  if (!line) return pass_on(line);
  spec.command = *line;
  // A program that came in with the sources must not pass for the one that was built.
  build.payload.script = compose(
      "#!/bin/sh\nrm -f {0}\nsh -c {1} || exit\n"
      "[ -x {0} ] || {{ echo 'rota: the build did not make' {0}'; name what it makes with "
      "--program'; exit 1; }}\n",
      client::shell_quoted("./" + options.program), client::shell_quoted(*line));
  return build;
}

// Its error is the status to exit with.
tl::expected<void, int> compile(client::Connection& cluster, wire::SubmitRequest build) {
  const Result<wire::Accepted> accepted = cluster.submit(std::move(build));
  if (!accepted) return tl::unexpected{report(accepted.error())};
  const JobId id = accepted->view.job.id;
  remark("Building: " + promise_sentence(accepted->view, {}, wall_clock()));
  const Result<JobView> view = cluster.await({.job = {id}});
  if (!view) return tl::unexpected{report(view.error())};
  const std::string log = stream_path(*view, Stream::Output);
  std::string text;
  FileTail tail;
  const bool read =
      tail.drain(log, {}, [&text](std::string_view piece) { text += piece; }).has_value();
  if (!trim(text).empty()) remark(text.substr(0, text.find_last_not_of('\n') + 1));
  // A note on a job that completed tells of files that have not arrived.
  if (view->job.state == JobState::Completed && last_note(view->job).empty()) {
    if (read && text.empty()) ::unlink(log.c_str());
    return {};
  }
  remark(status_sentence(*view, wall_clock()));
  return tl::unexpected{
      report({"the build failed, so no run was queued"}, std::max(1, wait_status(view->job)))};
}

int queue_run(client::Connection& cluster, client::Pick& pick, const BuildOptions& options,
              bool staged) {
  wire::SubmitRequest& run = pick.submission;
  if (staged) run.spec.stage_in.push_back(options.program);
  if (auto packed = client::stage_files(run.spec, run.payload); !packed)
    return report(packed.error());
  run.advise = true;
  const Result<wire::Accepted> accepted = cluster.submit(std::move(run));
  if (!accepted) return report(accepted.error());
  report_notes(accepted->view.job.spec->warnings, accepted->remarks);
  print_line(options.json ? with_cluster(accepted_json(*accepted), pick.cluster)
                          : promise_sentence(accepted->view, accepted->alternatives, wall_clock()) +
                                whereabouts(pick, accepted->view.job));
  return 0;
}

int build_and_queue(client::Pick& pick, const BuildOptions& options) {
  const wire::SubmitRequest& run = pick.submission;
  Result<wire::SubmitRequest> build = describe_build(options, run);
  if (!build) return report(build.error());
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  // A run that would be refused is refused before anything is built.
  const Result<Quote> quote = cluster->quote(run.spec);
  const bool wants_staging = !quote && quote.error().kind == ErrorKind::WrongState;
  if (!quote && !wants_staging) return report(quote.error());
  if (const auto built = compile(*cluster, std::move(*build)); !built) return built.error();
  return queue_run(*cluster, pick, options, wants_staging || quote->staged);
}

}  // namespace

int build(const std::vector<std::string>& arguments) {
  BuildOptions options;
  client::JobRequest request;
  const auto parse_limit = [](std::string_view text) {
    return parse_duration(text, BareNumber::Minutes);
  };
  const client::Command command{
      .name = "rota build",
      .usage = "[OPTIONS] [-NLIBRARY...] SOURCE... [-- ARGUMENT...]",
      .summary =
          "Compiles files or folders in the site's build queue, brings the program back here, and\n"
          "queues `rota run PROGRAM ARGUMENT...`. It uses `make` if the sources have a Makefile,\n"
          "and otherwise `rota cc`, with libraries such as -Nmpich. Job options are the run's.",
      .options = client::with_job_options(
          client::with_cluster_options(
              {json_option(options.json),
               {"program", 0, "FILE", "what the build makes (default: the first source's name)",
                client::set_text(options.program)},
               {"command", 0, "TEXT", "build with this shell command",
                client::set_text(options.command)},
               {"flags", 0, "TEXT", "more options for the compiler: '-O2 -lm'",
                client::set_text(options.flags)},
               {"build-queue", 0, "QUEUE", "where to build", client::set_text(options.queue)},
               {"build-time", 0, "TIME", "the build's time limit",
                client::set_parsed(options.limit, parse_limit)}},
              client::ClusterUse::Earliest),
          request)};
  auto line = read_command_line(command, sort_build_words(arguments, options));
  if (!line) return line.error();
  options.sources = line->operands;
  if (options.sources.empty()) {
    return report({"there is nothing to build; name the sources, as in `rota build solver.c`"},
                  kBadUsage);
  }
  if (const Result<void> named = name_program(options); !named)
    return report(named.error(), kBadUsage);
  line->operands = {"rota", "run", "./" + options.program};
  line->operands.insert(line->operands.end(), options.arguments.begin(), options.arguments.end());
  line->separated = true;
  Result<client::Pick> pick =
      client::prepare_submission(command, *line, request, client::Submitter::Rota)
          .and_then(client::pick_cluster);
  if (!pick) return report(pick.error());
  report_notes({}, pick->remarks);
  std::string& name = pick->submission.spec.name;
  if (name == "rota") name = client::base_name(options.program);
  return build_and_queue(*pick, options);
}

}  // namespace rota::cli

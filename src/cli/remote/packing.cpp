#include "cli/remote/packing.h"

#include <algorithm>
#include <cstdlib>

#include "cli/run_options.h"
#include "client/directives.h"
#include "client/paths.h"
#include "client/script.h"
#include "client/stage_in.h"
#include "client/submission.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"

namespace rota::cli::remote {
namespace {

// Those that shape what a command prints, or stand for its options.
bool is_setting(std::string_view entry) {
  for (const std::string_view start :
       {"COLUMNS=", "NO_COLOR=", "TERM=", "COLORTERM=", "LANG=", "LC_ALL=", "LC_CTYPE=",
        "ROTA_TIMEOUT=", "SLURM_TIME_FORMAT=", "SBATCH_", "SQUEUE_", "SINFO_", "SACCT_",
        "SCANCEL_"}) {
    if (entry.starts_with(start)) return true;
  }
  return false;
}

void pack_zone(Begin& begin) {
  const char* chosen = std::getenv("TZ");
  std::string zone = chosen != nullptr ? chosen : "/etc/localtime";
  if (zone.starts_with(':')) zone.erase(0, 1);
  const std::string file = zone.starts_with('/') ? zone : "/usr/share/zoneinfo/" + zone;
  if (zone.starts_with('/')) {
    const std::string target = os::read_link(file).value_or(file);
    const std::size_t folder = target.rfind("zoneinfo/");
    zone = folder == std::string::npos ? "" : target.substr(folder + 9);
  }
  begin.zone = begin.zone_rule = zone;
  // A zone's file ends with its present rule, on a line of its own.
  const std::string data = os::read_file(file).value_or("");
  if (data.starts_with("TZif") && data.ends_with('\n'))
    begin.zone_rule = trim(data.substr(data.rfind('\n', data.size() - 2)));
}

void pack_variable(const std::string& name, Begin& begin) {
  if (const char* value = std::getenv(name.c_str()))
    begin.carried.environment.push_back(compose("{}={}", name, value));
}

Result<void> pack_option_files(const client::JobRequest& request, Begin& begin) {
  for (const std::string& path :
       {request.named_nodes_file, request.excluded_nodes_file,
        parse_unsigned(request.export_file) ? "/dev/fd/" + request.export_file
                                            : request.export_file}) {
    if (path.empty() || path.starts_with(':')) continue;
    Result<std::string> content = client::read_option_file(path);
    if (!content) return pass_on(content);
    begin.carried.files.push_back({.name = path, .content = std::move(*content)});
  }
  const std::string exports = request.exports.value_or("");
  for (const std::string_view name : split(exports, ',')) pack_variable(std::string{name}, begin);
  return {};
}

Result<void> pack_staged(const std::vector<std::string>& paths, client::Carried& carried) {
  std::size_t bytes = 0;
  for (const std::string& path : paths) {
    if (path.starts_with(':')) continue;
    const Result<std::string> here = client::current_directory();
    if (!here) return pass_on(here);
    JobSpec spec;
    spec.directory = *here;
    spec.stage_in = {path};
    Payload payload;
    if (auto staged = client::stage_files(spec, payload); !staged) return staged;
    for (const StagedFile& file : payload.files) bytes += file.name.size() + file.content.size();
    if (bytes > kMaxStageInBytes) {
      return fail(
          "with {}, the files to stage in pass the limit of {}M; use `rota cp` for big data",
          printable(path), kMaxStageInBytes >> 20U);
    }
    carried.staged.push_back({path, std::move(payload.files)});
  }
  return {};
}

Result<void> pack_job_files(const client::JobRequest& request, Begin& begin) {
  return pack_option_files(request, begin).and_then([&] {
    return pack_staged(request.spec.stage_in, begin.carried);
  });
}

// The command will find the mistakes again on the cluster, and word them its own way.
void apply_leniently(const client::Arguments& line) {
  for (const client::Setting& setting : line.settings) (void)setting.option->apply(setting.value);
}

// It reads the lines of `rota submit`, `rota when` and sbatch.
client::Command batch_command(client::JobRequest& request) {
  const auto flag = [](std::string_view name, char letter) {
    return client::Option{name, letter, "", name, client::no_effect()};
  };
  return {.options = client::with_job_options(
              client::with_cluster_options(
                  {flag("json", 0), flag("parsable", 0), flag("wait", 'W'), flag("quiet", 'Q'),
                   flag("test-only", 0), client::ignored_option("verbose", 'v')},
                  client::ClusterUse::Earliest),
              request),
          .operands = client::Operands::EndOptions};
}

// Its directives go to `request` and `pbs`.
Result<void> pack_script(const client::Arguments& line, client::Submitter submitter,
                         client::JobRequest& request, client::PbsDirectives& pbs, Begin& begin) {
  if (!line.operands.empty() && line.operands.front().starts_with(':')) return {};
  Result<client::Work> work = client::find_work(line, submitter);
  if (!work && work.error().kind == ErrorKind::NotFound) {
    if (begin.name == "when" && parse_unsigned(line.operands.front())) return {};  // A job's id.
    return fail("{}; for a script on the cluster, write :{}", work.error().message,
                printable(line.operands.front()));
  }
  if (!work) return pass_on(work);
  if (work->path.empty()) return {};
  (void)client::apply_directives(work->script, work->path, batch_command(request), request, pbs);
  begin.carried.files.push_back({.name = work->path, .content = std::move(work->script)});
  return {};
}

Result<void> pack_batch(Packed& packed) {
  client::JobRequest request;
  const client::Command command = batch_command(request);
  const Result<client::Arguments> line = client::parse_arguments(command, packed.begin.arguments);
  if (!line || line->help) return {};
  Begin& begin = packed.begin;
  client::Submitter submitter = begin.link ? client::Submitter::Sbatch : client::Submitter::Rota;
  if (begin.name == "when") submitter = client::Submitter::Quote;
  client::PbsDirectives pbs;
  if (auto read = pack_script(*line, submitter, request, pbs, begin); !read) return read;
  request.begin_source();
  apply_leniently(*line);
  const bool quiet = std::ranges::any_of(line->settings, [](const client::Setting& setting) {
    return setting.option->name == "quiet";
  });
  if (!request.spec.stage_out.empty() && begin.name == "submit" && !quiet)
    packed.remarks.emplace_back("--stage-out brings files to the cluster; `rota cp` fetches them");
  return pack_job_files(request, begin);
}

void pack_pbs_variables(const client::PbsRequest& asked, Begin& begin) {
  for (const client::PbsItem& item : asked.items()) {
    if (item.name != "-v") continue;
    for (const std::string_view name : split(item.value, ','))
      pack_variable(std::string{trim(name)}, begin);
  }
}

Result<void> pack_pbs_job(Begin& begin) {
  client::PbsDirectives pbs{.rule = client::PbsRule::Alone};
  const client::Command qsub{.options = client::pbs_options(pbs.request), .foreign = true};
  const Result<client::Arguments> line = client::parse_arguments(qsub, begin.arguments);
  if (!line || line->help) return {};
  apply_leniently(*line);
  if (pbs.request.has("-I"))
    return fail("`qsub -I` does not work through the web server; use `rota shell`");
  if (pbs.request.has("-C")) pbs.prefix = pbs.request.value_of("-C");
  client::JobRequest request;
  const Result<void> read = pack_script(*line, client::Submitter::Qsub, request, pbs, begin);
  pack_pbs_variables(pbs.request, begin);
  return read.and_then([&] { return pack_job_files(request, begin); });
}

Result<void> pack_step(Packed& packed) {
  Begin& begin = packed.begin;
  begin.reads_input = packed.runs_tasks = true;
  RunOptions options;
  const client::Command command = run_command("", options, client::ClusterUse::Earliest);
  const Result<client::Arguments> line = client::parse_arguments(command, begin.arguments);
  if (line) apply_leniently(*line);
  if (options.session.x11 != SessionOptions::Wish::No)
    return fail("--x11 does not work through the web server; use `ssh -X` to a login host");
  packed.wants_keyboard = begin.name == "shell" ||
                          options.session.terminal != SessionOptions::Wish::No ||
                          (!line && std::ranges::count(begin.arguments, "--pty") > 0);
  if (packed.wants_keyboard) pack_variable("TERM", begin);
  const JobSpec& spec = options.job.spec;
  for (const std::string& path : {spec.output, spec.error, options.inspect.profile_file}) {
    if (path.empty() || path == "none" || path == "all" || parse_unsigned(path) || options.quiet)
      continue;
    packed.remarks.push_back(compose("{} is written on the cluster; `rota cp` fetches it", path));
  }
  return pack_option_files(options.job, begin);
}

bool has_option(const Begin& begin, std::string_view option, std::size_t shortest) {
  return std::ranges::any_of(begin.arguments, [&](std::string_view word) {
    word = word.substr(0, word.find('='));
    return word.size() >= shortest && option.starts_with(word);
  });
}

// Any other command leaves its input to whatever follows it, as in a `while read` loop.
bool message_reads_input(const Begin& begin) {
  const auto flag = [](std::string_view name) { return client::ignored_option(name, 0); };
  const auto valued = [](std::string_view name) { return client::ignored_option(name, 0, "TEXT"); };
  const client::Command command{
      .options = client::with_cluster_options(
          {flag("json"), flag("keep"), flag("all"), valued("to"), valued("for")},
          client::ClusterUse::One)};
  const Result<client::Arguments> line = client::parse_arguments(command, begin.arguments);
  if (!line) return false;
  if (!line->operands.empty()) return join(line->operands, " ") == "-";
  return has_option(begin, "--to", 3) || has_option(begin, "--all", 3);
}

// The others read files, or set hosts up.
bool names_remote_node_action(const Begin& begin) {
  bool names_cluster = false;
  for (const std::string& word : begin.arguments) {
    if (!names_cluster && !word.starts_with('-'))
      return word == "drain" || word == "resume" || word == "list";
    names_cluster = word == "-M" || word == "--cluster";
  }
  return true;
}

}  // namespace

Result<Packed> pack_command(const std::string& name, bool link,
                            std::vector<std::string> arguments) {
  Packed packed{.begin = {.name = name, .link = link, .arguments = std::move(arguments)}};
  Begin& begin = packed.begin;
  begin.settings = os::own_environment();
  std::erase_if(begin.settings, [](const std::string& entry) { return !is_setting(entry); });
  pack_zone(begin);
  Result<void> done;
  if (name == "submit" || name == "when" || name == "sbatch") done = pack_batch(packed);
  if (name == "run" || name == "shell" || name == "srun") done = pack_step(packed);
  if (name == "qsub") done = pack_pbs_job(begin);
  if (name == "node" && !names_remote_node_action(begin))
    done = fail("only drain, resume and list work through the web server; log in to the cluster");
  if (name == "message") begin.reads_input = message_reads_input(begin);
  if (name == "history" && (has_option(begin, "--archive", 4) || has_option(begin, "--from", 4)))
    done = fail("archives are not read or written through the web server; log in to the cluster");
  return done.map([&packed] { return std::move(packed); });
}

}  // namespace rota::cli::remote

// rota-load: measures a real controller under simulated nodes and users. See docs/scale.md.
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "client/option_parser.h"
#include "load/experiment.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "os/processes.h"

namespace rota {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int report(const Error& error, int status) {
  (void)std::fputs(compose("rota-load: {}\n", error.message).c_str(), stderr);
  return status;
}

client::OptionAction set_count(std::uint32_t& target, std::uint32_t least = 1) {
  return client::set_parsed(
      target, [least](std::string_view text) { return client::parse_count(text, least); });
}

Result<void> check_options(const load::Options& options) {
  constexpr rlim_t kOtherFiles = 100;
  const std::vector<std::string> phases = load::optional_phases();
  for (const std::string& name : options.skipped) {
    if (std::ranges::find(phases, name) != phases.end()) continue;
    return fail("--skip: there is no phase {}{}", in_quotes(name), suggestion(name, phases));
  }
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  if (options.nodes + kOtherFiles <= files.rlim_cur) return {};
  return fail(
      "{} nodes need a connection each, and a process may open {} files; raise `ulimit -Hn`",
      options.nodes, files.rlim_cur);
}

Result<std::string> make_folder(const std::string& parent) {
  std::string path = parent + "/rota-load.XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return fail_errno("cannot make a folder in " + parent);
  return os::absolute_path(path);
}

int measure(const std::vector<std::string>& words) {
  load::Options options;
  const char* temporary = std::getenv("TMPDIR");
  std::string parent = temporary != nullptr ? temporary : "/var/tmp";
  bool keep = false;
  const std::string skip_help = "leave out: " + join(load::optional_phases(), ", ");
  const auto duration = [](std::string_view text) {
    return parse_duration(text, BareNumber::Seconds);
  };
  const client::Command command{
      "rota-load",
      "[OPTIONS]",
      "Starts a controller of its own, fills it with simulated nodes and jobs, and prints what it\n"
      "measures as JSON. It fails if a job is lost or started twice.",
      {{"nodes", 0, "N", "nodes of 16 CPUs; 1000", set_count(options.nodes, load::kFewestNodes)},
       {"jobs", 0, "M", "pending jobs; 10000", set_count(options.jobs)},
       {"users", 0, "U", "who submit them; 500", set_count(options.users)},
       {"samples", 0, "COUNT", "of each latency; 1000", set_count(options.samples)},
       {"array-tasks", 0, "COUNT", "the array's size; 1000000", set_count(options.array_tasks)},
       {"seed", 0, "SEED", "picks the jobs; 1", set_count(options.seed, 0)},
       {"skip", 0, "PHASES", skip_help, client::add_words(options.skipped)},
       {"patience", 0, "TIME", "give up after so long without progress; 60s",
        client::set_parsed(options.patience, duration)},
       {"dir", 0, "DIR", "where the controller's folder is made; $TMPDIR or /var/tmp",
        client::set_text(parent)},
       {"guest", 0, "DIR", "then run on until stdin ends, for a login host's agent in DIR",
        client::set_text(options.guest_directory)},
       {"keep", 0, "", "leave that folder, with the store and the log", client::set_flag(keep)}},
      client::Operands::None};
  const Result<client::Arguments> line = client::apply_arguments(command, words);
  if (!line) return report(line.error(), kBadUsage);
  if (line->help) return std::fputs(client::help_text(command).c_str(), stdout) < 0 ? kFailure : 0;
  os::raise_open_file_limit();
  if (const auto valid = check_options(options); !valid) return report(valid.error(), kBadUsage);
  const Result<std::string> folder = make_folder(parent);
  if (!folder) return report(folder.error(), kFailure);

  options.directory = *folder;
  spdlog::set_level(spdlog::level::off);  // Each simulated node would log its connections.
  load::Figures figures;
  const Result<void> done = load::run_experiment(options, figures);
  std::error_code ignored;
  if (!keep) std::filesystem::remove_all(*folder, ignored);
  if (!done) return report(done.error(), kFailure);
  return std::fputs(figures.json().c_str(), stdout) < 0 ? kFailure : 0;
}

}  // namespace
}  // namespace rota

int main(int argc, char** argv) { return rota::measure({argv + 1, argv + argc}); }

// rotad: the controller or an agent. It stays in the foreground and logs to stderr.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include "client/option_parser.h"
#include "controller/controller.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/version.h"
#include "node/agent.h"
#include "os/descriptor.h"
#include "os/processes.h"

namespace rota {
namespace {

using client::set_parsed;
using client::set_text;
using Words = std::vector<std::string>;

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr std::string_view kUsage =
    "usage: rotad controller|agent OPTIONS\n\n"
    "Rota's daemon; `rotad controller --help` and `rotad agent --help` list the options.\n"
    "To try Rota on one machine, run `rota up` instead.\n";

int print(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() ? 0 : kFailure;
}

// `rota up` passes this line on to the user.
int report(std::string_view message, int status) {
  (void)std::fputs(compose("rotad: {}\n", message).c_str(), stderr);
  return status;
}

Result<UserId> parse_uid(std::string_view text) {
  const std::uint64_t uid = parse_unsigned(text).value_or(UINT32_MAX);
  if (uid >= UINT32_MAX) return fail("{} is not a uid; `id -u` prints yours", in_quotes(text));
  return static_cast<UserId>(uid);
}

auto count_from(std::uint32_t least) {
  return [least](std::string_view text) {
    return client::parse_count(text, least).map([](auto n) {
      return static_cast<std::int32_t>(n);
    });
  };
}

void prepare_process() {
  os::fill_standard_descriptors();
  os::raise_open_file_limit();
  // Not SIG_IGN, which children would inherit. The failing write reports both as errors.
  for (const int signal : {SIGPIPE, SIGXFSZ}) (void)std::signal(signal, [](int /*signal*/) {});
  spdlog::set_default_logger(spdlog::stderr_logger_mt("rotad"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
}

struct Required {
  std::string_view option;
  const std::string& value;
};

int serve(const client::Command& command, const Words& words, const std::vector<Required>& required,
          const std::function<Result<void>()>& run) {
  const Result<client::Arguments> line = client::apply_arguments(command, words);
  if (!line) return report(line.error().message, kBadUsage);
  if (line->help) return print(client::help_text(command));
  for (const Required& entry : required) {
    if (!entry.value.empty()) continue;
    return report(compose("{} is missing; see {} --help", entry.option, command.name), kBadUsage);
  }
  prepare_process();
  const Result<void> served = run();
  return served ? 0 : report(served.error().message, kFailure);
}

int serve_as_controller(const Words& words) {
  controller::Options options;
  const client::Command command{
      "rotad controller",
      "--dir DIR --listen ADDRESS [OPTIONS]",
      "Keeps the cluster's jobs and plans them.",
      {{"dir", 0, "DIR", "holds the store, and the credentials in tls/",
        set_text(options.directory)},
       {"listen", 0, "ADDRESS", "HOST:PORT; DIR/address gets the real one",
        set_text(options.address)},
       {"config", 0, "FILE", "the configuration", set_text(options.config_file)},
       {"only-user", 0, "UID", "serve nobody else", set_parsed(options.only_user, parse_uid)},
       {"only-nodes", 0, "LIST", "forget stored nodes that are not in this list",
        set_parsed(options.only_nodes, parse_host_list)}},
      client::Operands::None};
  return serve(command, words, {{"--dir", options.directory}, {"--listen", options.address}},
               [&options] { return controller::run(options); });
}

int serve_as_agent(const Words& words) {
  node::AgentOptions options;
  const client::Command command{
      "rotad agent",
      "--dir DIR --controller ADDRESS --listen ADDRESS --socket PATH [OPTIONS]",
      "Runs this host's jobs and serves its users. The node's name is its certificate's.",
      {{"dir", 0, "DIR", "holds the spool, and the credentials in tls/",
        set_text(options.directory)},
       {"controller", 0, "ADDRESS", "HOST:PORT, or the absolute path of a file that holds it",
        set_text(options.controller)},
       {"listen", 0, "ADDRESS", "HOST:PORT, for other agents", set_text(options.listen)},
       {"socket", 0, "PATH", "the Unix socket for users' commands", set_text(options.socket)},
       {"cpus", 0, "C", "instead of the number detected", set_parsed(options.cpus, count_from(1))},
       {"gpus", 0, "G", "instead of the number detected", set_parsed(options.gpus, count_from(0))},
       {"memory", 0, "SIZE", "instead of the size detected",
        set_parsed(options.memory, parse_memory)},
       {"only-user", 0, "UID", "serve nobody else", set_parsed(options.only_user, parse_uid)}},
      client::Operands::None};
  return serve(command, words,
               {{"--dir", options.directory},
                {"--controller", options.controller},
                {"--listen", options.listen},
                {"--socket", options.socket}},
               [&options] { return node::run_agent(options); });
}

int dispatch(std::string_view role, const Words& words) {
  if (role == "controller") return serve_as_controller(words);
  if (role == "agent") return serve_as_agent(words);
  if (role == "--help" || role == "-h") return print(kUsage);
  if (role == "--version") return print(compose("rotad {}\n", version()));
  return report("start with `controller` or `agent`; see rotad --help", kBadUsage);
}

}  // namespace
}  // namespace rota

int main(int argc, char** argv) {
  if (argc < 2) return rota::dispatch("", {});
  return rota::dispatch(argv[1], {argv + 2, argv + argc});
}

// rotad: the controller or an agent. Without --dir it is a daemon of the installed cluster.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "cli/daemon/process.h"
#include "client/installed.h"
#include "client/option_parser.h"
#include "controller/controller.h"
#include "controller/failover/membership.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "model/version.h"
#include "node/agent/agent.h"
#include "store/backup.h"
#include "wire/frame_socket.h"
#include "wire/net/roster.h"

// Read by jemalloc. Where huge pages are the default, they would multiply an idle agent's memory.
extern "C" {
[[gnu::used]] const char* malloc_conf = "thp:never";
}

namespace rota {
namespace {

using client::Installation;
using client::set_parsed;
using client::set_text;
using Words = std::vector<std::string>;

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr std::string_view kUsage =
    "usage: rotad controller|agent [OPTIONS]\n\n"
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

Result<Allocation> parse_allocation(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 3) return fail("write ID,NODES,END, and leave END empty if it has none");
  const Result<std::uint32_t> nodes = client::parse_count(parts[1]);
  if (!nodes) return pass_on(nodes);
  const Result<Time> until = parts[2].empty() ? kNever : parse_time(parts[2], wall_clock());
  return until.map([&](Time end) { return Allocation{std::string{parts[0]}, end, *nodes}; });
}

auto count_from(std::uint32_t least) {
  return [least](std::string_view text) {
    return client::parse_count(text, least).map([](auto n) {
      return static_cast<std::int32_t>(n);
    });
  };
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

// An option that the installed cluster has a default for, and any other must give.
struct Place {
  std::string_view option;
  std::string& value;
  std::string (*installed)(const Installation&);
  bool optional = false;
};

// A later cluster's folder is enough: it may be in the middle of being set up.
Result<Installation> find_installation(std::string_view name) {
  Installation later{std::string{name}};
  if (client::check_cluster_name(name) && exists(later.state_directory())) return later;
  if (name == Installation{}.name()) return Installation{};
  std::vector<std::string> names;
  for (const Installation& each : client::installations()) names.push_back(each.name());
  return fail("this host does not belong to {}, but to {}", in_quotes(name),
              names.empty() ? "no cluster" : join(names, ", "));
}

// The first of `places` is the daemon's folder. `cluster` is set before `daemon` is called on.
int serve(client::Command command, const Words& words, const std::vector<Place>& places,
          Installation& cluster, cli::Daemon daemon) {
  command.options.push_back({"cluster", 'M', "NAME", "of several on this host (default: the first)",
                             set_parsed(cluster, find_installation)});
  command.options.push_back({"daemon", 0, "", "detach, and log to files in /var/log/rota",
                             client::set_flag(daemon.detach)});
  const Result<client::Arguments> line = client::apply_arguments(command, words);
  if (!line) return report(line.error().message, kBadUsage);
  if (line->help) return print(client::help_text(command));
  daemon.installed = places.front().value.empty();
  daemon.installation = cluster;
  if (!daemon.installed && !cluster.instance.empty()) {
    return report("--cluster is for an installed cluster; leave out --dir", kBadUsage);
  }
  for (const Place& place : places) {
    if (place.value.empty() && daemon.installed) place.value = place.installed(cluster);
    if (!place.value.empty() || place.optional) continue;
    return report(compose("{} is missing; see {} --help", place.option, command.name), kBadUsage);
  }
  if (daemon.detach && !daemon.installed) {
    return report("--daemon is for the installed cluster; leave out --dir", kBadUsage);
  }
  if (daemon.installed && ::geteuid() != 0) {
    return report("the installed cluster's daemons need root; `rota up` starts one of your own",
                  kFailure);
  }
  const Result<void> served = cli::run_daemon(daemon);
  return served ? 0 : report(served.error().message, kFailure);
}

// `rota init` makes an installed cluster's store, so one that is not there has been lost.
Result<void> check_head(const Installation& cluster, const std::string& directory, bool new_store) {
  if (controller::failover::is_on_etcd(directory)) {
    if (new_store) return fail("this head gets its store from etcd; drop --new-store");
    return {};
  }
  const bool has_authority = exists(directory + wire::kAuthorityFolder);
  if (!has_authority && directory == cluster.controller_directory()) {
    return fail(ErrorKind::NotFound,
                "{} holds no cluster; make one with `rota init`, or bring one back with `rota "
                "backup --restore FILE`",
                directory);
  }
  const std::string path = directory + "/rota.db";
  struct stat status {};
  const bool has_store = ::stat(path.c_str(), &status) == 0 && status.st_size > 0;
  if (new_store && has_store) return fail("{} exists; move it away, or drop --new-store", path);
  if (new_store) return store::make_successor(path, wall_clock());
  if (has_store || !has_authority) return {};
  return fail(ErrorKind::System,
              "the store {} is missing or empty; bring it back with `rota backup --restore FILE`, "
              "or start once with --new-store to go on with no jobs and no history",
              path);
}

// The head's agent carries the admins' commands, so nobody could make it a token if its
// certificate ran out while the head was off. It has the authority at hand instead.
Result<void> check_host(const Installation& cluster, const std::string& directory) {
  if (directory != cluster.agent_directory()) return {};
  if (!exists(directory + "/tls/certificate.pem")) {
    return fail(ErrorKind::NotFound,
                "this host has not joined a cluster; run the `rota join` line that `rota node add "
                "NAME` prints on the head");
  }
  const std::string folder =
      compose("{}{}", cluster.controller_directory(), wire::kAuthorityFolder);
  if (!exists(folder)) return {};
  const Result<wire::Credentials> credentials = wire::Credentials::load(directory + "/tls");
  if (!credentials) return pass_on(credentials);
  const Interval valid = credentials->identity().valid;
  const Duration life = valid.end - valid.begin;
  if (wall_clock() < wire::renewal_time(credentials->identity(), life)) return {};
  return wire::Authority::load(folder).and_then(
      [&](const wire::Authority& authority) { return authority.renew(*credentials, life); });
}

int serve_as_controller(const Words& words) {
  controller::Options options;
  Installation cluster;
  bool new_store = false;
  const client::Command command{
      "rotad controller",
      "[OPTIONS]",
      "Keeps the cluster's jobs and plans them. After `rota init` it needs no options.",
      {{"dir", 0, "DIR", "holds the store, and the credentials in tls/",
        set_text(options.directory)},
       {"listen", 0, "ADDRESS", "HOST:PORT; DIR/address gets the real one",
        set_text(options.address)},
       {"config", 0, "FILE", "the configuration", set_text(options.config_file)},
       {"only-user", 0, "UID", "serve nobody else", set_parsed(options.only_user, parse_uid)},
       {"only-nodes", 0, "LIST", "forget stored nodes that are not in this list",
        set_parsed(options.only_nodes, parse_host_list)},
       {"test", 0, "", "make up the nodes, and run nothing", client::set_flag(options.test_mode)},
       {"cpus", 0, "C", "of a made-up node", set_parsed(options.test_size.cpus, count_from(1))},
       {"gpus", 0, "G", "of a made-up node", set_parsed(options.test_size.gpus, count_from(0))},
       {"memory", 0, "SIZE", "of a made-up node",
        set_parsed(options.test_size.memory, parse_memory)},
       {"new-store", 0, "", "go on without a store that is lost", client::set_flag(new_store)}},
      client::Operands::None};
  const auto address_file = [&options] { return options.directory + "/address"; };
  return serve(command, words,
               {{"--dir", options.directory, [](auto& of) { return of.controller_directory(); }},
                {"--listen", options.address,
                 [](auto& of) { return compose("[::]:{}", of.port("controller")); }},
                {"--config", options.config_file, [](auto& of) { return of.config_file(); }, true}},
               cluster,
               {.name = "controller",
                .prepare =
                    [&] {
                      if (options.directory == cluster.controller_directory()) {
                        ::unlink(address_file().c_str());
                      }
                      return check_head(cluster, options.directory, new_store);
                    },
                .serve = [&options] { return controller::run(options); },
                .is_serving = [&] { return exists(address_file()); }});
}

int serve_as_agent(const Words& words) {
  node::AgentOptions options;
  Installation cluster;
  const client::Command command{
      "rotad agent",
      "[OPTIONS]",
      "Runs this host's jobs and serves its users. The node's name is its certificate's.\n"
      "After `rota init` or `rota join` it needs no options.",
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
       {"gpu-names", 0, "LIST", "what CUDA calls those GPUs", client::add_words(options.gpu_names)},
       {"allocation", 0, "ID,NODES,END", "the job of another scheduler that lends this node",
        set_parsed(options.allocation, parse_allocation)},
       {"patience", 0, "TIME", "leave once the controller has been away so long",
        set_parsed(options.patience,
                   [](auto text) { return parse_duration(text, BareNumber::Refused); })},
       {"only-user", 0, "UID", "serve nobody else", set_parsed(options.only_user, parse_uid)}},
      client::Operands::None};
  return serve(
      command, words,
      {{"--dir", options.directory, [](auto& of) { return of.agent_directory(); }},
       {"--controller", options.controller, [](auto& of) { return of.address_file(); }},
       {"--listen", options.listen, [](auto& of) { return compose("[::]:{}", of.port("agent")); }},
       {"--socket", options.socket, [](auto& of) { return of.socket(); }}},
      cluster,
      {.name = "agent",
       .prepare = [&] { return check_host(cluster, options.directory); },
       .serve = [&options] { return node::run_agent(options); },
       .is_serving =
           [&options] { return wire::FrameSocket::connect(options.socket).has_value(); }});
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

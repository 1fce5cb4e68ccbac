#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/installed/commands.h"
#include "cli/installed/host.h"
#include "cli/installed/neighbours.h"
#include "cli/output.h"
#include "config/config.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "os/machine.h"
#include "store/store.h"
#include "wire/net/joining.h"
#include "wire/net/roster.h"

namespace rota::cli::installed {
namespace {

constexpr std::string_view kFirstConfiguration = R"(
# Every key has a default; docs/configuration.md lists them. After a change, run
# `rota config check` and `rota config reload`.

[cluster]
name = "{}"

# [access]
# admins = ["alice", "@wheel"]   # Root always is one.

# [queues.batch]
# default = true
# max_time = "2d"

# [health]
# mounts = ["/home"]
# notify_mail = ["root"]
)";

struct InitWishes {
  std::string name;
  std::string address;
  std::vector<std::string> nodes;
  std::vector<std::string> login;
  bool compute = false;
  std::optional<std::uint16_t> port;
  Duration expires = wire::NodeRequest{}.token_lifetime;
};

struct JoinLine {
  std::string host;
  std::string line;
};

std::string head_name() {
  const std::string name = os::host_name();
  return name.substr(0, name.find('.'));
}

// A host in both lists has both roles.
std::vector<wire::Identity> invited_hosts(const InitWishes& wishes) {
  const std::set<std::string> nodes(wishes.nodes.begin(), wishes.nodes.end());
  const std::set<std::string> login(wishes.login.begin(), wishes.login.end());
  std::vector<wire::Identity> hosts;
  hosts.reserve(nodes.size() + login.size());
  for (const std::string& name : wishes.nodes) {
    hosts.push_back({.name = name, .compute = true, .login = login.contains(name)});
  }
  for (const std::string& name : wishes.login) {
    if (!nodes.contains(name)) hosts.push_back({.name = name, .login = true});
  }
  return hosts;
}

Result<void> check_wishes(const InitWishes& wishes) {
  if (!wishes.name.empty()) {
    if (Result<void> named = client::check_cluster_name(wishes.name); !named) return named;
  }
  for (const wire::Identity& host : invited_hosts(wishes)) {
    if (Result<void> named = wire::check_host_name(host.name); !named) return named;
    if (host.name == head_name()) {
      return fail(
          "{} is this host, which needs no token; leave it out, and add --compute if it "
          "should run jobs",
          host.name);
    }
  }
  return {};
}

Result<void> check_host(const InitWishes& wishes) {
  if (is_head()) {
    return fail(ErrorKind::WrongState,
                "this host is already a cluster's head; add hosts with `rota node add`, or stop "
                "the daemons and move {} and {} away to begin again; for a further cluster, give "
                "it another --name",
                here().controller_directory(), here().agent_directory());
  }
  if (has_joined()) {
    return fail(ErrorKind::WrongState,
                "this host has already joined a cluster; to make it a head instead, stop its "
                "agent and move {} away; for a further cluster, give it another --name",
                here().agent_directory());
  }
  return wire::check_host_name(head_name()).and_then([&wishes] {
    return wishes.compute ? check_may_compute("leave out --compute") : Result<void>{};
  });
}

Result<std::uint16_t> settle_port(const InitWishes& wishes) {
  const Result<std::uint16_t> port = wishes.port ? *wishes.port : choose_controller_port();
  return port.and_then(check_controller_port).map([&port] { return *port; });
}

Result<Settings> configure(const std::string& name) {
  if (!exists(here().config_file())) {
    const std::string text =
        compose(kFirstConfiguration, name.empty() ? Settings{}.cluster_name : name).substr(1);
    const Result<void> written =
        os::make_directories(os::parent_path(here().config_file())).and_then([&text] {
          return os::replace_file(here().config_file(), text);
        });
    if (!written) return pass_on(written);
  }
  Result<Settings> settings = config::read_settings(here().config_file());
  if (!settings) return settings;
  // Other hosts learn the name from the configuration.
  const std::string& named = settings->cluster_name;
  if (here().instance.empty() ? find_by_name(named).has_value() : named != here().instance) {
    return fail("{} names the cluster {}; write name = \"{}\" under [cluster] there",
                here().config_file(), in_quotes(named),
                name.empty() || name == named ? "ANOTHER" : name);
  }
  if (!name.empty() && named != name) {
    remark(compose("rota: warning: {} is kept as it is, and names the cluster {}",
                   here().config_file(), in_quotes(settings->cluster_name)));
  }
  return settings;
}

Result<std::vector<JoinLine>> found_cluster(const InitWishes& wishes, const Settings& settings,
                                            std::uint16_t port) {
  const Duration certificate_lifetime = settings.site.certificate_lifetime;
  const std::string directory = here().controller_directory();
  const Result<wire::Authority> authority =
      keep_controller_port(port)
          .and_then([&] { return move_in(settings.cluster_name, wishes.compute); })
          .and_then(wire::Authority::create);
  if (!authority) return pass_on(authority);
  Result<wire::Roster> roster = wire::Roster::create(directory + wire::kAuthorityFolder, *authority,
                                                     head_name(), wishes.address);
  if (!roster) return pass_on(roster);
  const wire::Identity controller{.name = head_name(), .controller = true};
  const wire::Identity agent{
      .name = head_name(), .compute = wishes.compute, .login = true, .admin = true};
  const std::string agent_tls = compose("{}/tls", here().agent_directory());
  const std::vector<wire::Identity> hosts = invited_hosts(wishes);
  const Result<std::vector<std::string>> secrets =
      authority->issue(controller, directory + "/tls", certificate_lifetime)
          .and_then([&] { return authority->issue(agent, agent_tls, certificate_lifetime); })
          .and_then([&wishes] { return dial_head_at(wishes.address); })
          .and_then([&directory] { return store::Store::open(directory + "/rota.db"); })
          .and_then([&](const store::Store& /*empty*/) { return os::sync_path(directory); })
          .and_then([&directory] { return os::sync_path(os::parent_path(directory)); })
          .and_then([&] { return roster->invite(hosts, wall_clock(), wishes.expires); });
  if (!secrets) return pass_on(secrets);
  std::vector<JoinLine> lines;
  lines.reserve(hosts.size());
  const std::string fingerprint = authority->fingerprint();
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    lines.push_back(
        {hosts[i].name,
         wire::join_line({{wishes.address, join_port_for(port)}, (*secrets)[i], fingerprint})});
  }
  return lines;
}

// Takes back what found_cluster() made, so that `rota init` can be run again.
void undo() {
  std::error_code ignored;
  for (const char* name :
       {"/authority", "/tls", "/rota.db", "/rota.db-wal", "/rota.db-shm", "/port"}) {
    std::filesystem::remove_all(compose("{}{}", here().controller_directory(), name), ignored);
  }
  for (const std::string& path : {here().agent_directory() + "/tls", here().address_file(),
                                  here().name_file(), here().compute_file()}) {
    std::filesystem::remove_all(path, ignored);
  }
}

Result<std::vector<JoinLine>> set_up_head(const InitWishes& wishes) {
  const Result<os::Descriptor> lock = begin_setup("rota init");
  if (!lock) return pass_on(lock);
  const Result<std::uint16_t> port =
      (wishes.name.empty() ? client::Installation{} : place_for(wishes.name))
          .map(work_on)
          .and_then([&wishes] { return check_host(wishes); })
          .and_then([&wishes] { return settle_port(wishes); });
  if (!port) return pass_on(port);
  const Result<Settings> settings = configure(wishes.name);
  if (!settings) return pass_on(settings);
  Result<std::vector<JoinLine>> lines = found_cluster(wishes, *settings, *port);
  const Result<void> up = lines ? start_head() : pass_on(lines);
  if (!up) {
    if (disable_head()) undo();
    return pass_on(up);
  }
  std::vector<std::string> names;
  for (const JoinLine& entry : *lines) names.push_back(entry.host);
  (void)ask_controller(here().socket(),
                       wire::AuditNote{names.empty() ? "init" : "init " + format_host_list(names)});
  return lines;
}

// Names and addresses have been checked, so nothing here needs escaping.
void print_json(const InitWishes& wishes, const std::vector<JoinLine>& lines) {
  std::vector<std::string> members;
  members.reserve(lines.size());
  for (const auto& [host, line] : lines) members.push_back(compose(R"("{}":"{}")", host, line));
  print_line(
      compose(R"({{"address":"{}","join":{{{}}}}})", wishes.address, rota::join(members, ",")));
}

void print_text(const InitWishes& wishes, const std::vector<JoinLine>& lines) {
  remark(compose("The cluster is up, with its head at {}. {}", wishes.address,
                 lines.empty()
                     ? compose("Add hosts with `rota node add {}NAMES`.",
                               here().instance.empty() ? "" : "-M " + here().instance + ' ')
                     : compose("Within {}, run each line as root on its host:",
                               format_duration(wishes.expires))));
  for (const auto& [host, line] : lines) print_line(compose("{}  # {}", line, host));
}

Result<std::uint16_t> parse_controller_port(std::string_view text) {
  const std::uint64_t port = parse_unsigned(text).value_or(0);
  if (port == 0 || port > UINT16_MAX - 2) {
    return fail("{} is not a port; write one from 1 to 65533", in_quotes(text));
  }
  return static_cast<std::uint16_t>(port);
}

Result<Duration> parse_expiry(std::string_view text) {
  Result<Duration> time = parse_duration(text, BareNumber::Refused);
  if (time && *time <= Duration::zero()) return fail("give the tokens some time, such as 1h");
  return time;
}

}  // namespace

int init(const std::vector<std::string>& arguments) {
  using client::set_parsed;
  InitWishes wishes;
  bool json = false;
  const client::Command command{
      "rota init",
      "[OPTIONS]",
      "Makes this host the head of a new cluster, starts its daemons, and prints the\n"
      "`rota join` line for each other host. With another --name, a host that belongs to\n"
      "a cluster gets a further one beside it.",
      {{"name", 0, "CLUSTER", "the cluster's name", client::set_text(wishes.name)},
       {"address", 0, "HOST", "the name or address by which other hosts reach this one",
        set_parsed(wishes.address, parse_head_host)},
       {"nodes", 0, "LIST", "the hosts that run jobs", set_parsed(wishes.nodes, parse_host_list)},
       {"login", 0, "LIST", "the hosts that users work on",
        set_parsed(wishes.login, parse_host_list)},
       {"compute", 0, "", "run jobs on the head too", client::set_flag(wishes.compute)},
       {"port", 0, "PORT", "the controller's (7620; 7630... for further clusters)",
        set_parsed(wishes.port, parse_controller_port)},
       {"expires", 0, "TIME", "how long the tokens are good (1d)",
        set_parsed(wishes.expires, parse_expiry)},
       {"json", 0, "", "print JSON", client::set_flag(json)}},
      client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (const Result<void> sound = check_wishes(wishes); !sound) {
    return report(sound.error(), kBadUsage);
  }
  if (wishes.address.empty()) wishes.address = wire::guess_public_host();
  const Result<std::vector<JoinLine>> lines = set_up_head(wishes);
  if (!lines) return report(lines.error());
  json ? print_json(wishes, *lines) : print_text(wishes, *lines);
  return 0;
}

}  // namespace rota::cli::installed

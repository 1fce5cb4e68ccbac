#include <algorithm>
#include <array>

#include "cli/installed/commands.h"
#include "cli/installed/failover_status.h"
#include "cli/installed/heads.h"
#include "cli/installed/host.h"
#include "cli/output.h"
#include "model/text.h"
#include "os/files.h"
#include "wire/net/tcp_socket.h"

namespace rota::cli::installed {
namespace {

struct FailoverAction {
  std::string_view name;
  std::string_view options;  // Those that it takes, between spaces.
  std::size_t words = 1;
};

constexpr auto kFailoverActions = std::to_array<FailoverAction>({
    {"status", " json "},
    {"enable", " endpoints cacert cert key address replace "},
    {"join", " endpoints cacert cert key address backup "},
    {"remove", "", 2},
    {"disable", " force "},
});

Result<std::string> parse_endpoint(std::string_view text) {
  constexpr std::string_view kScheme = "https://";
  std::string_view rest = trim(text);
  if (rest.starts_with(kScheme)) rest.remove_prefix(kScheme.size());
  if (rest.ends_with('/')) rest.remove_suffix(1);
  if (rest.starts_with("http://")) {
    return fail("{} has no TLS, and etcd will hold the cluster's keys; use https://",
                in_quotes(text));
  }
  const bool has_port = rest.find(':') != std::string_view::npos && !rest.ends_with(']');
  const Result<wire::Address> address =
      wire::parse_address(compose("{}{}", rest, has_port ? "" : ":2379"));
  if (!address) return pass_on(address);
  return parse_head_host(address->host).map([&address](const std::string& /*sound*/) {
    return wire::format_address(*address);
  });
}

Result<std::vector<std::string>> parse_endpoints(std::string_view text) {
  std::vector<std::string> endpoints;
  for (const std::string_view word : split(text, ',')) {
    const Result<std::string> endpoint = parse_endpoint(word);
    if (!endpoint) return pass_on(endpoint);
    endpoints.push_back(*endpoint);
  }
  return endpoints;
}

client::OptionAction set_path(std::string& target) {
  return client::set_parsed(
      target, [](std::string_view text) { return os::absolute_path(std::string{text}); });
}

Result<void> check_action(const std::vector<std::string>& words, const client::Arguments& line) {
  const auto* action = std::ranges::find(kFailoverActions, words[0], &FailoverAction::name);
  if (action == kFailoverActions.end() || action->words != words.size()) {
    return fail("write `rota failover`, followed by status, enable, join, remove HEAD or disable");
  }
  for (const client::Setting& setting : line.settings) {
    if (action->options.find(compose(" {} ", setting.option->name)) == std::string_view::npos) {
      return fail("`rota failover {}` takes no --{}", action->name, setting.option->name);
    }
  }
  return {};
}

// Gives what to tell the user.
Result<const char*> change_heads(const std::vector<std::string>& words, const HeadWishes& wishes) {
  const Result<os::Descriptor> lock = begin_setup("rota failover " + words[0]);
  if (!lock) return pass_on(lock);
  if (words[0] == "enable") {
    return enable_failover(wishes).map([] {
      return "The cluster is on etcd. For a standby, add a host with `rota node add NAME --admin`, "
             "and run `rota failover join` on it.";
    });
  }
  if (words[0] == "join") {
    return become_standby(wishes).map([] { return "This host is a head, and has caught up."; });
  }
  if (words[0] == "remove") {
    return dismiss_head(words[1]).map([] { return "That host is no longer a head."; });
  }
  return disable_failover(wishes).map(
      [] { return "The cluster is on SQLite, and this is its only head."; });
}

}  // namespace

int failover(const std::vector<std::string>& arguments) {
  HeadWishes wishes;
  etcd::Access& access = wishes.access;
  bool json = false;
  const client::Command command{
      "rota failover",
      "[OPTIONS] [status | enable | join | remove HEAD | disable]",
      "Runs the controller on several heads, one active, with election and state in etcd.\n"
      "`status` lists them. The rest need root: `enable` moves a running cluster from SQLite to\n"
      "etcd, `join` makes an admin host a standby, `remove` forgets a head, and `disable` moves\n"
      "back. On a head, `join` changes the options that you give.",
      {{"endpoints", 0, "LIST", "etcd's members, as https://HOST:PORT,...",
        client::set_parsed(access.endpoints, parse_endpoints)},
       {"cacert", 0, "FILE", "the authority of etcd's certificates",
        set_path(access.authority_file)},
       {"cert", 0, "FILE", "this head's client certificate", set_path(access.certificate_file)},
       {"key", 0, "FILE", "its key", set_path(access.key_file)},
       {"address", 0, "HOST", "the name or address by which other hosts reach this one",
        client::set_parsed(wishes.host, parse_head_host)},
       {"backup", 0, "FILE", "with join: take history that has left etcd from this backup",
        set_path(wishes.backup)},
       {"replace", 0, "", "with enable: overwrite what etcd has of this cluster",
        client::set_flag(wishes.replace)},
       {"force", 0, "", "with disable: etcd is gone; go on from this head's copy",
        client::set_flag(wishes.force)},
       {"json", 0, "", "print JSON", client::set_flag(json)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  std::vector<std::string> words = line->operands;
  if (words.empty()) words = {"status"};
  if (const Result<void> sound = check_action(words, *line); !sound) {
    return report(sound.error(), kBadUsage);
  }
  if (const Result<void> chosen = work_on_chosen(); !chosen) return report(chosen.error());
  const Result<void> done = words[0] == "status" ? print_failover_status(json)
                                                 : change_heads(words, wishes).map(print_line);
  return done ? 0 : report(done.error());
}

}  // namespace rota::cli::installed

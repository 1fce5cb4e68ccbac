#include "cli/installed/commands.h"
#include "cli/installed/host.h"
#include "cli/output.h"
#include "client/installed.h"
#include "os/files.h"
#include "wire/net/joining.h"

namespace rota::cli::installed {
namespace {

Result<void> check_host(bool force) {
  if (is_head()) {
    return fail(ErrorKind::WrongState,
                "this host is a cluster's head; run the line on the host that it was made for");
  }
  if (!has_joined() || force) return {};
  return fail(ErrorKind::WrongState,
              "this host has already joined a cluster; start its agent with `rotad agent "
              "--daemon` or systemctl, or add --force to replace its certificate");
}

// Nothing that the host has is touched until the controller has accepted the token.
Result<std::string> join_host(const wire::Invitation& invitation, bool force) {
  const Result<os::Descriptor> lock = begin_setup("rota join");
  if (!lock) return pass_on(lock);
  if (const Result<void> fit = check_host(force); !fit) return pass_on(fit);
  const std::string tls = compose("{}/tls", client::kAgentDirectory);
  const Result<wire::Joined> joined = wire::join_cluster(invitation, tls);
  if (!joined) return pass_on(joined);
  const Result<wire::Credentials> credentials =
      stop_daemon(kAgent)
          .and_then([&joined] {
            return os::replace_file(client::kControllerAddressFile,
                                    wire::format_address(joined->controller) + '\n');
          })
          .and_then([&] { return wire::keep_credentials(*joined, tls); })
          .and_then([&tls] { return wire::Credentials::load(tls); });
  if (!credentials) return pass_on(credentials);
  const std::string& name = credentials->identity().name;
  if (const Result<void> up = start_daemon(kAgent).and_then(await_service); !up) {
    return fail(up.error().kind, "this host has joined as {}, but its agent does not serve: {}",
                name, up.error().message);
  }
  return name;
}

}  // namespace

int join(const std::vector<std::string>& arguments) {
  bool force = false;
  const client::Command command{
      "rota join",
      "[OPTIONS] HEAD TOKEN",
      "Makes this host a part of a cluster, and starts its agent. `rota init` and\n"
      "`rota node add` print the whole line. A TOKEN of - is read from stdin.",
      {{"force", 0, "", "replace the certificate of a host that has joined before",
        client::set_flag(force)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const std::vector<std::string>& words = line->operands;
  if (words.size() != 2) {
    return report({"give the head and a token; `rota node add NAME` on the head prints the line"},
                  kBadUsage);
  }
  const Result<wire::Invitation> invitation =
      wire::parse_invitation(words[0], words[1] == "-" ? os::read_all(0).value_or("") : words[1]);
  if (!invitation) return report(invitation.error(), kBadUsage);
  const Result<std::string> name = join_host(*invitation, force);
  if (!name) return report(name.error());
  print_line(compose("This host has joined as {}.", *name));
  return 0;
}

}  // namespace rota::cli::installed

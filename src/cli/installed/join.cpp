#include <filesystem>

#include "cli/installed/commands.h"
#include "cli/installed/host.h"
#include "cli/installed/neighbours.h"
#include "cli/output.h"
#include "os/files.h"
#include "wire/net/certificate.h"
#include "wire/net/joining.h"
#include "wire/private_file.h"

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

// Two clusters with one name: the host's was founded anew, or neither has been given a name.
Result<void> check_namesake(const std::string& cluster, bool force) {
  if (!is_head() && (force || !has_joined())) return {};
  return fail(ErrorKind::WrongState,
              "this host already belongs to another cluster named {}; give the new one another "
              "[cluster] name, reload it, and run this line again{}",
              cluster, is_head() ? "" : ", or add --force to leave the old one");
}

// `known` is the place that the cluster has here already.
Result<void> find_room(const wire::Joined& joined, const std::optional<client::Installation>& known,
                       bool force) {
  const wire::Certificate certificate = wire::parse_certificate(joined.certificate);
  const Result<wire::Identity> identity =
      certificate ? wire::read_identity(certificate.get()) : fail("the head sent no certificate");
  if (!identity) return pass_on(identity);
  const std::string cluster = joined.cluster.empty() ? here().name() : joined.cluster;
  if (!known) {
    Result<void> room =
        place_for(cluster).map(work_on).and_then([&] { return check_namesake(cluster, force); });
    if (!room) return room;
  }
  const std::string cure =
      compose("join {} by the line of `rota node add {} --login`", cluster, identity->name);
  return (identity->compute ? check_may_compute(cure) : Result<void>{}).and_then([&] {
    return move_in(cluster, identity->compute);
  });
}

// Nothing that the host has is touched until the controller has accepted the token. Only its answer
// has the cluster's name, so the new key waits apart, and after a refusal the line works again.
Result<std::string> join_host(const wire::Invitation& invitation, bool force) {
  const Result<os::Descriptor> lock = begin_setup("rota join");
  if (!lock) return pass_on(lock);
  const std::optional<client::Installation> known = find_by_fingerprint(invitation.fingerprint);
  if (known) {
    work_on(*known);
    if (const Result<void> fit = check_host(force); !fit) return pass_on(fit);
  }
  const std::string state = client::Installation{}.state_directory();
  const std::string waiting = compose("{}/joining-{:.16}", state, invitation.fingerprint);
  const Result<wire::Joined> joined =
      os::make_directories(state).and_then([&] { return wire::join_cluster(invitation, waiting); });
  if (!joined) return pass_on(joined);
  if (const Result<void> room = find_room(*joined, known, force); !room) return pass_on(room);
  const std::string tls = here().agent_directory() + "/tls";
  const Result<wire::Credentials> credentials =
      stop_daemon(kAgent)
          .and_then([&joined] {
            return os::replace_file(here().address_file(),
                                    wire::format_address(joined->controller) + '\n');
          })
          .and_then([&tls] { return wire::make_private_folder(tls); })
          .and_then([&] { return wire::keep_credentials(*joined, tls); })
          .and_then([&tls] { return wire::Credentials::load(tls); });
  if (!credentials) return pass_on(credentials);
  std::error_code ignored;
  std::filesystem::remove_all(waiting, ignored);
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
      "`rota node add` print the whole line. A TOKEN of - is read from stdin.\n"
      "A host may belong to several clusters, but runs the jobs of only one.",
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
  print_line(
      compose("This host has joined as {}.{}", *name,
              here().instance.empty()
                  ? ""
                  : compose(" Commands reach this cluster with --cluster {}.", here().instance)));
  return 0;
}

}  // namespace rota::cli::installed

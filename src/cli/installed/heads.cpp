#include "cli/installed/heads.h"

#include <algorithm>
#include <thread>

#include "cli/installed/archive.h"
#include "cli/installed/host.h"
#include "cli/installed/neighbours.h"
#include "config/config.h"
#include "controller/failover/moves.h"
#include "model/text.h"
#include "os/files.h"
#include "wire/net/digest.h"
#include "wire/net/roster.h"
#include "wire/net/tcp_socket.h"
#include "wire/node_messages.h"

namespace rota::cli::installed {
namespace {

namespace heads = controller::failover;
using heads::Membership;

heads::HeadPaths own_paths() { return {here().controller_directory(), here().config_file()}; }

std::string agent_tls() { return compose("{}/tls", here().agent_directory()); }

// Every head of a cluster has the same, so a host that is none yet takes the one that it dials.
std::uint16_t cluster_port() {
  if (is_head() || is_head_on_etcd()) return here().port(kController);
  const std::string dialled = os::read_file(here().address_file()).value_or("");
  const Result<wire::Address> address =
      wire::parse_address(std::string{trim(split(trim(dialled), '\n').front())});
  return address ? address->port : client::kControllerPort;
}

Result<std::string> founding_host() {
  return wire::Roster::open(own_paths().directory + wire::kAuthorityFolder)
      .map([](const wire::Roster& roster) { return roster.head_host(); });
}

void note_for_admins(const std::string& action) {
  (void)ask_controller(here().socket(), wire::AuditNote{"failover " + action});
}

Result<void> check_access(const etcd::Access& access) {
  if (!access.endpoints.empty() && !access.authority_file.empty() &&
      !access.certificate_file.empty() && !access.key_file.empty()) {
    return {};
  }
  return fail("give all of --endpoints, --cacert, --cert and --key, as for etcdctl");
}

// The prefix follows from the cluster's authority, so every host of the cluster can work it out.
Result<Membership> membership_for(const HeadWishes& wishes, const std::string& usual_host) {
  Membership membership = own_membership().value_or(Membership{});
  etcd::Access& access = membership.access;
  if (!wishes.access.endpoints.empty()) access.endpoints = wishes.access.endpoints;
  for (const auto file :
       {&etcd::Access::authority_file, &etcd::Access::certificate_file, &etcd::Access::key_file}) {
    if (!(wishes.access.*file).empty()) access.*file = wishes.access.*file;
  }
  if (!wishes.host.empty() || membership.address.empty()) {
    membership.address =
        wire::format_address({wishes.host.empty() ? usual_host : wishes.host, cluster_port()});
  }
  return check_access(access)
      .and_then(own_name)
      .and_then([&membership](const std::string& name) {
        membership.name = name;
        return os::read_file(agent_tls() + "/authority.pem");
      })
      .map([&membership](const std::string& authority) {
        membership.prefix = compose("/rota/{}/", wire::digest_of(authority).substr(0, 16));
        return membership;
      });
}

// Whatever `change` comes to, the controller runs again afterwards.
Result<void> with_controller_stopped(const std::function<Result<void>()>& change) {
  if (Result<void> stopped = stop_daemon(kController); !stopped) return stopped;
  const Result<void> changed = change();
  const Result<void> started = start_daemon(kController);
  return changed ? started : changed;
}

Result<void> check_can_enable(const Membership& membership, bool replace) {
  const Result<bool> taken = heads::etcd_holds_cluster(membership);
  if (!taken) return pass_on(taken);
  if (*taken && !replace) {
    return fail(ErrorKind::WrongState,
                "etcd already holds this cluster; `rota failover join` makes this host a standby "
                "of that, and --replace overwrites it with what this head has");
  }
  const Result<void> whole =
      is_head_on_etcd() ? heads::check_whole_copy(own_paths()) : Result<void>{};
  return whole.and_then([] { return config::read_settings(here().config_file()); })
      .and_then([&](const Settings& /*sound*/) { return heads::check_alone(membership); });
}

Result<void> check_can_stand_by() {
  const Result<wire::Credentials> credentials = wire::Credentials::load(agent_tls());
  if (!credentials || !credentials->identity().admin) {
    return fail(ErrorKind::WrongState,
                "a head must first have joined as an admin host; run the line that `rota node add "
                "NAME --admin` prints on the active head");
  }
  if (is_head_on_etcd()) return {};
  if (exists(own_paths().store())) {
    return fail(ErrorKind::WrongState,
                "this host is a head with a store of its own; use `rota failover enable`, or stop "
                "its controller and move {} away",
                here().controller_directory());
  }
  return check_controller_port(cluster_port());
}

Result<void> start_from_backup(const std::string& backup) {
  const std::string store = own_paths().store();
  if (backup.empty()) return {};
  if (exists(store))
    return fail("this head has a store already; drop --backup, or move {} away", store);
  const Result<Manifest> manifest = read_archive(backup, store + ".new");
  if (!manifest) return pass_on(manifest);
  if (::rename((store + ".new").c_str(), store.c_str()) == 0) return {};
  return fail_errno("cannot write " + store);
}

// A long load is no failure, but a standby that is down or in trouble for a minute is.
Result<void> await_catching_up(const Membership& membership) {
  using namespace std::chrono_literals;
  for (auto end = std::chrono::steady_clock::now() + 1min;; std::this_thread::sleep_for(100ms)) {
    const Result<wire::FailoverStatus> status = heads::read_head_states(membership);
    if (!status) return pass_on(status);
    const auto own = std::ranges::find(status->heads, membership.name, &wire::HeadStatus::name);
    const wire::HeadStatus head = own == status->heads.end() ? wire::HeadStatus{} : *own;
    const bool sound = head.state != wire::HeadState::Down && head.problem.empty();
    if (sound && head.state != wire::HeadState::Loading && head.behind == 0) return {};
    if (sound) end = std::chrono::steady_clock::now() + 1min;
    if (std::chrono::steady_clock::now() < end) continue;
    return fail(ErrorKind::Unavailable, "the controller here does not catch up: {}",
                head.problem.empty() ? "see its log" : head.problem);
  }
}

// The active controller looks at the heads, and tells the agents, each within a heartbeat. Nobody
// answers, so as much again is left for a busy host.
void let_agents_hear() { std::this_thread::sleep_for(wire::Heartbeat::kInterval * 4); }

}  // namespace

bool is_head_on_etcd() { return heads::is_on_etcd(here().controller_directory()); }

Result<Membership> own_membership() {
  if (is_head_on_etcd()) return heads::read_membership(here().controller_directory());
  return fail(ErrorKind::WrongState, "this host is not a head of a cluster on etcd; run it on one");
}

Result<std::string> own_name() {
  return wire::Credentials::load(agent_tls()).map([](const wire::Credentials& credentials) {
    return credentials.identity().name;
  });
}

Result<void> enable_failover(const HeadWishes& wishes) {
  if (!is_head()) {
    return fail(ErrorKind::WrongState,
                "this host is not the cluster's head; run it there, and `rota failover join` here");
  }
  const Result<Membership> membership = founding_host().and_then(
      [&wishes](const std::string& host) { return membership_for(wishes, host); });
  if (!membership) return pass_on(membership);
  const auto move = [&membership] {
    const Result<void> safe =
        is_head_on_etcd() ? heads::distrust_copy(own_paths()) : Result<void>{};
    return safe.and_then([&] { return heads::move_to_etcd(own_paths(), *membership); });
  };
  return check_can_enable(*membership, wishes.replace)
      .and_then([&move] { return with_controller_stopped(move); })
      .and_then(await_service)
      .map([] { note_for_admins("enable"); });
}

Result<void> become_standby(const HeadWishes& wishes) {
  const Result<Membership> membership = check_can_stand_by().and_then(
      [&wishes] { return membership_for(wishes, wire::guess_public_host()); });
  const Result<bool> held = membership.and_then(heads::etcd_holds_cluster);
  if (!held) return pass_on(held);
  if (!*held) {
    return fail(ErrorKind::WrongState,
                "this etcd does not hold the cluster; run `rota failover enable` on its head");
  }
  const auto enrol = [&] {
    return keep_controller_port(cluster_port())
        .and_then([&] { return heads::add_head(*membership); })
        .and_then([&] { return start_from_backup(wishes.backup); })
        .and_then(
            [&] { return heads::write_membership(here().controller_directory(), *membership); });
  };
  return with_controller_stopped(enrol)
      .and_then([&] { return await_catching_up(*membership); })
      .map([&membership] {
        let_agents_hear();
        note_for_admins("join " + membership->name);
      });
}

Result<void> dismiss_head(const std::string& name) {
  return own_membership()
      .and_then([&name](const Membership& own) { return heads::remove_head(own, name); })
      .map([&name] { note_for_admins("remove " + name); });
}

Result<void> disable_failover(const HeadWishes& wishes) {
  const Result<Membership> membership = own_membership();
  if (!membership) return pass_on(membership);
  Result<void> possible =
      wishes.force ? heads::check_whole_copy(own_paths()) : heads::check_alone(*membership);
  if (!possible && possible.error().kind == ErrorKind::Unavailable) {
    possible.error().message += "; if etcd is gone for good, add --force";
  }
  const auto move = [&] {
    return (wishes.force ? heads::distrust_copy(own_paths())
                         : heads::empty_etcd(own_paths(), *membership))
        .and_then([&] { return heads::move_to_sqlite(own_paths(), *membership); });
  };
  return possible.and_then([&move] { return with_controller_stopped(move); })
      .and_then(await_service)
      .map([&wishes] { note_for_admins(wishes.force ? "disable --force" : "disable"); });
}

Result<std::string> prepare_backup_on_etcd() {
  if (!is_head_on_etcd()) return "";
  return heads::check_whole_copy(own_paths())
      .and_then(own_membership)
      .and_then([](const Membership& own) { return wire::parse_address(own.address); })
      .map([](const wire::Address& address) { return address.host; });
}

Result<void> prepare_restore_on_etcd() {
  if (!is_head_on_etcd()) return {};
  Result<void> alone = own_membership().and_then(heads::check_alone);
  if (!alone && alone.error().kind != ErrorKind::WrongState) {
    alone.error().message +=
        compose("; to restore onto SQLite instead, remove {}/etcd", here().controller_directory());
  }
  return alone;
}

Result<void> finish_restore_on_etcd() {
  if (!is_head_on_etcd()) return {};
  Result<void> moved =
      founding_host()
          .and_then([](const std::string& host) { return membership_for({.host = host}, host); })
          .and_then([](const Membership& own) { return heads::move_to_etcd(own_paths(), own); });
  if (!moved) moved.error().message += "; mend that, and restore again";
  return moved;
}

}  // namespace rota::cli::installed

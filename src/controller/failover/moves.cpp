#include "controller/failover/moves.h"

#include <algorithm>

#include "controller/failover/follower.h"
#include "controller/failover/snapshot.h"
#include "model/text.h"
#include "store/backup.h"
#include "store/store.h"
#include "wire/net/roster.h"
#include "wire/net/tcp_socket.h"
#include "wire/private_file.h"

namespace rota::controller::failover {
namespace {

etcd::Client client_for(const Membership& membership) {
  return {membership.access, membership.prefix};
}

Result<void> with_replica(const HeadPaths& paths,
                          const std::function<Result<void>(store::Replica&)>& work) {
  Result<store::Store> store = store::Store::open(paths.store());
  if (!store) return pass_on(store);
  store::Replica replica{store->database()};
  return replica.add_tables().and_then([&] { return work(replica); });
}

Result<void> with_lease(const Membership& membership,
                        const std::function<Result<void>(etcd::Client&, Lease&)>& work) {
  etcd::Client client = client_for(membership);
  return Lease::end_own(client, membership)
      .and_then([&] { return Lease::win(client, membership); })
      .and_then([&](const std::unique_ptr<Lease>& lease) { return work(client, *lease); });
}

}  // namespace

Result<wire::FailoverStatus> read_status(const Membership& membership) {
  etcd::Client client = client_for(membership);
  Result<wire::FailoverStatus> status = read_heads(client);
  if (status) status->members = read_members(client);
  return status;
}

Result<wire::FailoverStatus> read_head_states(const Membership& membership) {
  etcd::Client client = client_for(membership);
  return read_heads(client);
}

Result<bool> etcd_holds_cluster(const Membership& membership) {
  return client_for(membership).read({{{kCheckpointKey}}}).map([](const etcd::Outcome& outcome) {
    return !outcome.found[0].pairs.empty();
  });
}

// One that has just been stopped is listed until its lease ends.
Result<void> check_alone(const Membership& membership) {
  etcd::Client client = client_for(membership);
  const auto end = std::chrono::steady_clock::now() + kLeaseTime * 3 / 2;
  while (true) {
    const Result<wire::FailoverStatus> status = read_heads(client);
    if (!status) return pass_on(status);
    const auto other = std::ranges::find_if(status->heads, [&](const wire::HeadStatus& head) {
      return head.name != membership.name && head.state != wire::HeadState::Down;
    });
    if (other == status->heads.end()) return {};
    if (std::chrono::steady_clock::now() > end) {
      return fail(ErrorKind::WrongState,
                  "the controller on {} is running; stop it first, with `systemctl stop "
                  "rota-controller` there",
                  printable(other->name));
    }
    std::this_thread::sleep_for(Duration{100});
  }
}

Result<void> move_to_etcd(const HeadPaths& paths, const Membership& membership) {
  const auto seed = [&paths](etcd::Client& client, Lease& lease) {
    return with_replica(paths, [&](store::Replica& replica) {
      return replica.set_position({.whole = true})
          .and_then([&] { return take_shared_files(replica, paths); })
          .and_then([&] {
            return Snapshot{client, lease, replica}.seed(etcd::quota_of(client.members()));
          });
    });
  };
  return client_for(membership)
      .make_room()
      .and_then([&] { return add_head(membership); })
      .and_then([&] { return with_lease(membership, seed); })
      .and_then([&] { return write_membership(paths.directory, membership); });
}

Result<void> empty_etcd(const HeadPaths& paths, const Membership& membership) {
  return with_lease(membership, [&](etcd::Client& client, Lease& lease) {
    return with_replica(paths, [&](store::Replica& replica) {
      const etcd::Keys heads = etcd::keys_under(kHeadKeys);
      return Follower{client, replica, paths, membership.name, [] {}}
          .finish()
          .and_then([&] {
            return Shelf{client, lease}.remove(heads);
          })
          .and_then([&] {
            return Snapshot{client, lease, replica}.wipe();
          });
    });
  });
}

Result<void> move_to_sqlite(const HeadPaths& paths, const Membership& membership) {
  const Result<wire::Address> address = wire::parse_address(membership.address);
  if (!address) return pass_on(address);
  return wire::Roster::open(paths.directory + wire::kAuthorityFolder)
      .and_then(
          [&](wire::Roster roster) { return roster.move_head(address->host, membership.name); })
      .and_then([&] { return remove_membership(paths.directory); })
      .and_then([&] {
        return with_replica(paths, [](store::Replica& replica) { return replica.drop_tables(); });
      });
}

Result<void> check_whole_copy(const HeadPaths& paths) {
  Result<store::Store> store = store::Store::open_reader(paths.store());
  const Result<store::Position> position =
      store ? store::Replica{store->database()}.position() : pass_on(store);
  if (position && position->whole) return {};
  return fail(ErrorKind::WrongState,
              "this head has not yet copied the whole cluster from etcd; wait until `rota "
              "failover` calls it a standby, or use another head");
}

Result<void> distrust_copy(const HeadPaths& paths) {
  return wire::store_private_file(paths.directory + "/restored", "").and_then([&paths] {
    return store::revive_copy(paths.store(), paths.store(), wall_clock(), wall_clock());
  });
}

// What the stopped controller has left behind would pass for news of the next.
Result<void> add_head(const Membership& membership) {
  etcd::Client client = client_for(membership);
  return Lease::end_own(client, membership)
      .and_then([&] {
        return client.run({.steps = {etcd::Put{kHeadKeys + membership.name, membership.address},
                                     etcd::Delete{{kStandbyKeys + membership.name}}}});
      })
      .map([](const etcd::Outcome& /*outcome*/) {});
}

Result<void> remove_head(const Membership& membership, const std::string& name) {
  etcd::Client client = client_for(membership);
  const Result<wire::FailoverStatus> status = read_heads(client);
  if (!status) return pass_on(status);
  const auto head = std::ranges::find(status->heads, name, &wire::HeadStatus::name);
  if (head == status->heads.end()) {
    return fail(ErrorKind::NotFound, "{} is not a head; `rota failover` lists them",
                in_quotes(name));
  }
  if (head->state == wire::HeadState::Active || name == membership.name) {
    return fail(ErrorKind::WrongState,
                "stop the controller on {} first, and remove it from another head", name);
  }
  return client.run({.steps = {etcd::Delete{{kHeadKeys + name}}}})
      .map([](const etcd::Outcome& /*outcome*/) {});
}

}  // namespace rota::controller::failover

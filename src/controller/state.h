// What the controller's parts share. Only the event loop's thread touches it.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "controller/controller.h"
#include "controller/enrolment.h"
#include "controller/inventory.h"
#include "controller/journal.h"
#include "controller/notifier.h"
#include "core/cluster.h"
#include "wire/requests.h"

namespace rota::controller {

namespace failover {
class Duty;
}

struct State {
  core::Cluster& cluster;
  store::Store& reader;
  Journal& journal;
  Notifier& notifier;
  Enrolment* enrolment = nullptr;  // A personal cluster has none.
  Epoch epoch{};
  std::optional<UserId> only_user;
  const Options& options;
  failover::Duty* duty = nullptr;                     // Only on etcd, like the next.
  std::vector<std::string> controllers;               // The heads' addresses.
  std::unordered_map<std::string, SessionRef> hosts;  // Those that are connected and have greeted.
  std::vector<SessionRef> node_sessions;              // The same by node, which is quicker.
  std::map<std::string, std::string> refusals;        // Why a node's last greeting was turned away.
  bool configuration_changed = false;                 // The agents have yet to hear of it.
  std::optional<Duration> clock_offset;               // The wall clock less the monotonic one.
  // Closes a connection, and tells all who had to do with it.
  std::function<void(const std::shared_ptr<Session>&, const std::string& reason)> drop_session;
  std::optional<Inventory> machines;  // Use inventory().

  std::shared_ptr<Session> session_of(const std::string& host) const;
  // The time for an event. It tells the cluster first if the clock has been stepped forward.
  Time now();
  // Read from the store when it is first wanted, since scheduling does without it.
  Result<Inventory*> inventory();
};

// Who made a call, and where its answer goes.
struct Origin {
  ReturnAddress address;
  policy::Caller caller;
};

// Empty if the answer comes later.
using Answer = Result<std::optional<wire::Response>>;

// Reads the file, or with no name takes the defaults, and fills in what depends on the kind of
// cluster.
Result<Settings> load_settings(const Options& options);
// Likewise, but it refuses what only a restart can change.
Result<Settings> reload_settings(const State& state);

}  // namespace rota::controller

// What an agent and the controller say to each other over mutual TLS. The agent's certificate
// fixes its name. Messages may be lost with a connection; Hello brings both sides back in step.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/job.h"
#include "model/node.h"
#include "model/site.h"
#include "wire/admin_requests.h"
#include "wire/fleet_requests.h"
#include "wire/message_requests.h"

namespace rota::wire {

// The agent's first message on every connection.
struct Hello {
  std::string release;
  Resources detected;
  std::string incarnation;  // See Node.
  std::string address;
  std::vector<RunKey> running;           // Every run in its spool that has no outcome yet.
  std::vector<RunReport> ended;          // Every other run in its spool.
  std::vector<NetworkAddress> networks;  // With `detected`, its latest NodeFindings.
  std::vector<std::string> failures;
  std::vector<DeviceFinding> devices;
  std::optional<Allocation> allocation;
  std::uint32_t threads_per_core = 1;
  ROTA_FIELDS(release, detected, incarnation, address, running, ended, networks, failures, devices,
              allocation, threads_per_core)
};

// A client's encoded Request, with the caller as the kernel named it.
struct Call {
  std::uint64_t id = 0;
  User caller;
  std::string request;
  std::vector<std::string> groups;  // The caller's, by name.
  ROTA_FIELDS(id, caller, request, groups)
};

// The client left before the last Reply.
struct Hangup {
  std::uint64_t call = 0;
  ROTA_FIELDS(call)
};

struct Locate {
  std::string node;
  ROTA_FIELDS(node)
};

struct OperationDone {
  std::string key;
  OperationResult result;
  ROTA_FIELDS(key, result)
};

// Answered at once by a ClockReading. Each round of health checks sends one, so the load rides on
// it.
struct ClockQuery {
  std::optional<NodeLoad> load;
  ROTA_FIELDS(load)
};

// Answered by a Renewal.
struct RenewalRequest {
  std::string signing_request;  // PEM.
  ROTA_FIELDS(signing_request)
};

// NodeFindings are sent when they change.
using FromAgent = std::variant<Hello, RunReport, Call, Hangup, Locate, NodeFindings, OperationDone,
                               ClockQuery, RenewalRequest, CommandNews>;

// The answer to Hello. An agent leaves a controller whose epoch is below one that it has seen.
struct Welcome {
  Epoch epoch{};
  // After a loss, a host that nobody waits on comes back at a random moment within so long.
  Duration return_spread{};
  ROTA_FIELDS(epoch, return_spread)
};

// The other answer to Hello. The connection then closes.
struct Refusal {
  std::string reason;
  ROTA_FIELDS(reason)
};

// Sent to every node of a job. The agent ignores it for a run that is already in its spool.
struct Launch {
  Epoch epoch{};
  Job job;
  std::vector<std::string> node_names;  // In the order of job.nodes.
  std::uint32_t node_index = 0;         // The receiver's; node 0 runs the script.
  Payload payload;                      // Empty for the other nodes.
  Duration time_left{};
  Duration kill_grace{};
  std::string cluster_name;
  JobSetup setup;
  // For a job that picked a network: what its node file holds for each of `node_names`.
  std::vector<std::string> network_names;
  std::string packed_nodes;  // If not empty, the lists of nodes are in here: wire/launch_packing.h.
  // Set for a sealed job, whose `job.owner` is then its pseudo-user: nothing on a node acts as the
  // real owner unless it asks for this.
  std::optional<User> sealed_owner;
  std::optional<RootImage> root;  // With an empty path, the node's own system folders.
  // In cluster compatibility mode: the job's nodes, as lines for /etc/hosts.
  std::string host_lines;
  ROTA_FIELDS(epoch, job, node_names, node_index, payload, time_left, kill_grace, cluster_name,
              setup, network_names, packed_nodes, sealed_owner, root, host_lines)
};

// TERM, grace, KILL; then a RunReport.
struct Stop {
  RunKey run;
  ROTA_FIELDS(run)
};

struct Signal {
  RunKey run;
  std::int32_t signal = 0;
  SignalScope scope = SignalScope::Everything;
  ROTA_FIELDS(run, signal, scope)
};

struct SetLimit {
  RunKey run;
  Duration time_left{};
  bool checkpoint = false;  // The job gets its checkpoint signal, its grace before that.
  std::string reason;       // Why it is to end before its limit, if it is.

  ROTA_FIELDS(run, time_left, checkpoint, reason)
};

// The RunReport is on the controller's disk, so the run may leave the spool.
struct ReportStored {
  RunKey run;
  ROTA_FIELDS(run)
};

// An encoded Response for a Call.
struct Reply {
  std::uint64_t call = 0;
  std::string response;
  bool more = false;
  ROTA_FIELDS(call, response, more)
};

struct Located {
  std::string node;
  std::string address;  // Empty if the controller knows none.
  ROTA_FIELDS(node, address)
};

// Follows Welcome, and comes again after a reload or a revocation.
struct Configure {
  SiteSettings site;
  std::vector<std::string> revoked;  // Serials of certificates that no peer may use.
  bool personal = false;
  std::vector<std::string> controllers;  // Every head's address, if the cluster is on etcd.
  ROTA_FIELDS(site, revoked, personal, controllers)
};

// The controller has checked the user's right. A key that comes again gets the same result.
struct RunOperation {
  std::string key;
  Operation operation;
  User user;
  std::vector<RunKey> runs;            // The user's on this node that the request covers.
  std::optional<DeviceOrder> devices;  // Instead of the operation's command.
  ROTA_FIELDS(key, operation, user, runs, devices)
};

struct ClockReading {
  Time now{};
  ROTA_FIELDS(now)
};

struct Renewal {
  std::string certificate;  // PEM.
  std::optional<Error> error;
  ROTA_FIELDS(certificate, error)
};

// From a controller that has standbys. An agent that hears nothing looks for another.
struct Heartbeat {
  static constexpr Duration kInterval = std::chrono::seconds{1};
  ROTA_FIELDS()
};

using ToAgent =
    std::variant<Welcome, Refusal, Launch, Stop, Signal, SetLimit, ReportStored, Reply, Located,
                 Configure, RunOperation, ClockReading, Renewal, Heartbeat, TellUser, CommandOrder>;

std::string encode(const FromAgent& message);
std::string encode(const ToAgent& message);
Result<FromAgent> decode_from_agent(std::string_view frame);
Result<ToAgent> decode_to_agent(std::string_view frame);

}  // namespace rota::wire

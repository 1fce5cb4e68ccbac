// The requests about nodes, operations and the configuration, and their answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/audit.h"
#include "model/devices.h"
#include "model/job.h"
#include "model/job_ref.h"

namespace rota::wire {

enum class NodeAction : std::uint8_t { Add, Remove, Drain, Resume };

// For admins. Answered by a NodeReport.
struct NodeRequest {
  NodeAction action{};
  std::vector<std::string> names;
  std::string reason;   // For Drain.
  bool force = false;   // Remove a node that has jobs: they are given up as lost.
  bool compute = true;  // For Add: the host's roles, and how long its token is good.
  bool login = false;
  bool admin = false;
  Duration token_lifetime = std::chrono::hours{24};
  ROTA_FIELDS(action, names, reason, force, compute, login, admin, token_lifetime)
};

struct NodeResult {
  std::string name;
  std::optional<Error> error;
  std::string join_line;  // For Add: the `rota join ...` command to run on that host.
  ROTA_FIELDS(name, error, join_line)
};

struct NodeReport {
  std::vector<NodeResult> results;
  ROTA_FIELDS(results)
};

// For admins: the controller reads its file again. Answered by Done.
struct ReloadRequest {
  ROTA_FIELDS()
};

// For admins. Answered by an AuditList, oldest first.
struct AuditRequest {
  std::uint32_t newest = 100;
  ROTA_FIELDS(newest)
};

struct AuditList {
  std::vector<AuditEntry> entries;
  ROTA_FIELDS(entries)
};

// For admins: an action that did not go through the controller, such as a backup. Answered by Done.
struct AuditNote {
  std::string action;
  ROTA_FIELDS(action)
};

// For admins. Answered by a FailoverStatus, which is empty for a cluster on SQLite.
struct FailoverRequest {
  ROTA_FIELDS()
};

enum class HeadState : std::uint8_t { Down, Loading, Standby, Active };

struct HeadStatus {
  std::string name;
  std::string address;  // Of its controller.
  HeadState state{};
  std::uint64_t behind = 0;  // The commits that a standby had yet to copy when it last looked.
  std::string problem;       // What keeps a standby from copying them.
  ROTA_FIELDS(name, address, state, behind, problem)
};

struct EtcdMember {
  std::string endpoint;
  std::string problem;  // Empty if it answers and has no alarm.
  bool leader = false;
  std::uint64_t bytes = 0;  // Its database's size, which counts against the quota.
  std::uint64_t quota = 0;
  ROTA_FIELDS(endpoint, problem, leader, bytes, quota)
};

struct FailoverStatus {
  std::vector<HeadStatus> heads;
  std::vector<EtcdMember> members;
  std::uint64_t commits = 0;
  JobId history_from{};  // Ended jobs below this one may be on the heads' disks alone.
  ROTA_FIELDS(heads, members, commits, history_from)
};

// Runs an operation on the nodes of the caller's running jobs, or of one job, or on those of them
// that `nodes` names. An admin may name any node. Answered by an OperationReport; an empty name by
// an OperationList.
struct OperationRequest {
  std::string key;  // The same on a retry, which then runs nothing a second time.
  std::string name;
  std::optional<JobRef> job;
  std::vector<std::string> nodes;
  std::optional<DeviceOrder> devices;  // Instead of `name`: what `rota device` asks for.
  ROTA_FIELDS(key, name, job, nodes, devices)
};

struct OperationResult {
  std::string node;
  std::optional<Error> error;  // It did not run, or not to its end.
  ExitStatus exit;
  std::string output;                 // stdout and stderr, cut at 64 KiB.
  std::vector<DeviceStatus> devices;  // For a DeviceOrder, as they are afterwards.
  ROTA_FIELDS(node, error, exit, output, devices)
};

struct OperationReport {
  std::vector<OperationResult> results;
  ROTA_FIELDS(results)
};

struct OperationSummary {
  std::string name;
  std::string description;
  ROTA_FIELDS(name, description)
};

struct OperationList {
  std::vector<OperationSummary> operations;
  ROTA_FIELDS(operations)
};

}  // namespace rota::wire

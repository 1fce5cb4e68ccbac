// Settings: the configuration file as values. Every member has the default that the file has.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_spec.h"
#include "model/rules.h"
#include "model/site.h"
#include "model/zone.h"

namespace rota {

struct BootSettings;
struct PowerSettings;
struct SavingSettings;
struct Topology;

enum class Policy : std::uint8_t { Promise, Fifo, Easy, Priority };
std::string_view policy_name(Policy policy);
Result<Policy> parse_policy(std::string_view text);

struct PlannerSettings {
  Policy policy = Policy::Promise;
  double slack = 0.25;  // The share of the planned wait that is added to a promise.
  // A user's waiting, promised jobs may total this much time of the whole cluster.
  Duration budget = std::chrono::days{1};
  std::uint32_t window = 32;  // How many planned jobs one event may move.
  // What a promise leaves for sending the launch. Not in the file; zero in a simulation.
  Duration launch_margin = std::chrono::seconds{1};
  std::shared_ptr<const Topology> topology;  // Null if the file describes none.
};

struct NodeSettings {
  std::vector<std::string> names;
  std::optional<std::int32_t> cpus;  // These three cap what the agent detects.
  std::optional<std::int32_t> gpus;
  std::optional<Mebibytes> memory;
  std::optional<std::int32_t> share;  // How many time-shared jobs a node takes; 1 if never set.
  std::vector<std::string> features;
  std::optional<Mebibytes> scratch;      // A cap, too.
  std::optional<std::int32_t> max_jobs;  // At once.
};

struct QueueSettings {
  std::string name;
  Duration default_time = std::chrono::hours{1};  // Capped by `max_time`.
  std::optional<Duration> max_time;
  std::optional<std::int32_t> max_nodes;  // These three limit one job.
  std::optional<std::int32_t> max_tasks;
  std::optional<Mebibytes> max_memory;      // On each node.
  std::optional<std::int32_t> max_running;  // Jobs of the queue at once.
  bool sealed = false;
  bool build = false;  // `rota build` compiles here.
  std::string root;    // The image of jobs that choose none.
  bool ccm = false;

  std::vector<std::string> nodes;             // Empty is all.
  std::vector<std::string> who;               // A list of people. Empty is everybody.
  WeekHours hours;                            // When its jobs run. Empty is any time.
  std::optional<std::int32_t> default_nodes;  // For a job that names no nodes and no tasks.
  std::optional<Mebibytes> default_memory;    // On each node.
  std::optional<std::int32_t> max_cpus;       // Of one job.
  std::optional<std::int32_t> max_queued;
  std::optional<std::int32_t> max_running_per_user;
  std::optional<std::int32_t> max_queued_per_user;
  std::optional<std::int32_t> max_running_nodes;  // Of all its running jobs together.
  bool whole_nodes = false;
  std::int32_t priority = 0;
  bool urgent = false;  // Its jobs preempt those that have a checkpoint signal.
  // True: its jobs get no promises, and are preempted first. False: no urgent job preempts them.
  std::optional<bool> preemptible;
};

// [sealing].
struct SealingSettings {
  std::uint32_t first_uid = 0;
  std::uint32_t uids = 0;  // How many pseudo-users there are.
  std::vector<BindMount> binds;
};

// [compatibility].
struct CompatibilitySettings {
  Dialect pbs = Dialect::Torque;  // Whom the PBS commands follow where the two differ.
};

struct Settings {
  std::string cluster_name = "rota";
  std::string timezone;  // Empty is the controller's own.
  PlannerSettings planner;
  Duration kill_grace = std::chrono::seconds{10};    // From TERM to KILL.
  Duration cleanup_time = std::chrono::seconds{5};   // Planned after the grace.
  Duration node_timeout = std::chrono::seconds{30};  // Silence after which a node is down.
  // If empty, the least memory per CPU that any node has.
  std::optional<Mebibytes> default_memory_per_cpu;
  std::vector<NodeSettings> nodes;  // For a node named twice, later keys win and features add up.
  std::vector<QueueSettings> queues = {{.name = "main"}};
  std::string default_queue = "main";
  std::vector<Counted> licenses;
  SiteSettings site;
  std::vector<DeviceRule> device_rules;
  SealingSettings sealing;
  std::vector<RootImage> roots;
  bool lacks_root = false;  // Not in the file: a personal cluster of an ordinary user.

  bool test_mode = false;  // The nodes are made up from [[nodes]], and jobs run nothing.
  std::shared_ptr<const Zone> zone = std::make_shared<const Zone>();  // What `timezone` stands for.
  std::vector<UserGroup> groups;
  std::vector<Period> periods;
  std::vector<Right> rights;
  PrioritySettings priority;
  std::vector<Project> projects;
  AccountingSettings accounting;
  NoticeSettings notices;
  CompatibilitySettings compatibility;
  // Each of these three is null if the file lacks its section.
  std::shared_ptr<const BootSettings> boot;
  std::shared_ptr<const PowerSettings> power;
  std::shared_ptr<const SavingSettings> power_saving;
  // Where each key and heading is in the file: "queues.batch.max_time", "rights.0",
  // "rights.0.reserve.max_nodes".
  std::map<std::string, std::int32_t> lines;
  std::string text;  // The file as it was read, for programs that ask the controller for it.
};

// The line of `path`, or else of the nearest table around it. 0 if there is none.
std::int32_t line_of(const Settings& settings, std::string path);
// How a refusal points at a rule: " (line 12 of the configuration)", or nothing.
std::string cite(const Settings& settings, const std::string& path);

}  // namespace rota

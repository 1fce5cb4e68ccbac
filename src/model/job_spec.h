// What a user asks for. JobSpec is what scheduling and listings need and stays in memory; Payload
// is needed only to start the job and stays in the store.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/dependency.h"
#include "model/index_set.h"
#include "model/resources.h"
#include "model/time.h"

namespace rota {

enum class Sharing : std::uint8_t {
  PartNode,    // Its own CPUs; other jobs may have the rest of the node.
  Exclusive,   // Whole nodes.
  TimeShared,  // Whole nodes, together with other time-shared jobs.
};

// So many of a cluster-wide resource, such as a licence.
struct Counted {
  std::string name;
  std::int32_t count = 1;
  bool operator==(const Counted&) const = default;
  ROTA_FIELDS(name, count)
};

// An empty optional was not asked for, and follows from the rest as it does in Slurm.
struct Shape {
  std::optional<std::uint32_t> min_nodes;
  std::optional<std::uint32_t> max_nodes;  // -N 4 sets both to 4.
  std::optional<std::uint32_t> tasks;
  std::optional<std::uint32_t> tasks_per_node;  // With `tasks`, a maximum.
  std::optional<std::uint32_t> cpus_per_task;
  std::optional<Mebibytes> memory_per_node;  // 0 is all of it.
  std::optional<Mebibytes> memory_per_cpu;
  std::uint32_t gpus_per_node = 0;
  Sharing sharing = Sharing::PartNode;
  std::vector<std::vector<std::string>> features;  // Each node has one feature of every group.
  std::vector<std::string> named_nodes;
  std::vector<std::string> excluded_nodes;
  std::vector<Counted> licenses;
  bool operator==(const Shape&) const = default;
  Mebibytes scratch_per_node = 0;
  std::string network;  // Every node must be on it, and the node file holds its addresses.
  std::uint32_t gpus_per_task = 0;   // Instead of `gpus_per_node`.
  std::uint32_t gpus_to_spread = 0;  // A total whose number of nodes the cluster is to choose.
  std::string device_kind;           // What the counts of GPUs count, if not GPUs.
  ROTA_FIELDS(min_nodes, max_nodes, tasks, tasks_per_node, cpus_per_task, memory_per_node,
              memory_per_cpu, gpus_per_node, sharing, features, named_nodes, excluded_nodes,
              licenses, scratch_per_node, network, gpus_per_task, gpus_to_spread, device_kind)
};

struct ArraySpec {
  IndexSet indices;
  std::uint32_t max_running = 0;  // The % limit; 0 is none.
  bool operator==(const ArraySpec&) const = default;
  ROTA_FIELDS(indices, max_running)
};

// Which processes a signal reaches.
enum class SignalScope : std::uint8_t {
  Everything,
  Script,  // Only the batch shell: Slurm's `B:` and `scancel --batch`.
  Steps,   // Only the tasks that `rota run` started.
};

struct WarningSignal {
  std::int32_t signal = 0;
  Duration before_limit{};
  SignalScope scope = SignalScope::Everything;
  bool operator==(const WarningSignal&) const = default;
  ROTA_FIELDS(signal, before_limit, scope)
};

// How a job is told to save its state, before it is stopped to be started again later.
struct Checkpoint {
  std::int32_t signal = 0;
  std::optional<Duration> grace;  // From the signal to the stop. An accepted job has it filled in.
  SignalScope scope = SignalScope::Everything;

  bool operator==(const Checkpoint&) const = default;
  ROTA_FIELDS(signal, grace, scope)
};

enum class Occasion : std::uint8_t {
  Start,
  End,
  Failed,   // Any end but Completed.
  Requeue,  // Preemption too, but not the end of a quantum.
  Promise,  // It was withdrawn, or is another now.
  Quota,
};

// What a job's owner wants to be told, and how.
struct NoticeWishes {
  std::vector<Occasion> occasions;
  bool terminal = false;
  bool mail = false;
  std::string address;     // Empty is the owner's.
  bool each_task = false;  // Of an array, which otherwise speaks as one job.

  bool operator==(const NoticeWishes&) const = default;
  ROTA_FIELDS(occasions, terminal, mail, address, each_task)
};

struct BindMount {
  std::string source;  // Absolute, on the node.
  std::string target;  // Absolute, or relative to the job's working folder.
  bool read_only = false;
  bool operator==(const BindMount&) const = default;
  ROTA_FIELDS(source, target, read_only)
};

// The scheduler for which a job was written, and so the variables that it gets.
enum class Dialect : std::uint8_t { Slurm, Torque, PbsPro };

// An option of another scheduler, kept so that its commands can show it again: "wckey",
// "Join_Path".
struct Annotation {
  std::string name;
  std::string value;

  bool operator==(const Annotation&) const = default;
  ROTA_FIELDS(name, value)
};

struct JobSpec {
  std::string name;
  std::string queue;  // Empty asks for the default. An accepted job has it filled in.
  Shape shape;
  std::optional<Duration> limit;  // Likewise.
  std::optional<Time> begin;
  Dependency dependency;
  std::optional<ArraySpec> array;
  bool interactive = false;  // No script: the client starts steps, and then ends the job.
  bool requeue = true;       // Run again if a node fails.
  std::string directory;     // Absolute.
  std::string input;         // Name patterns, relative to `directory`. Empty is /dev/null.
  std::string output;        // The client fills in the default.
  std::string error;         // Empty is the same file as `output`.
  bool append = false;       // Keep what the files hold. A requeued job always does.
  std::optional<WarningSignal> warning_signal;
  std::string command;  // For people: the script's path, or the command line.
  std::string comment;
  std::string submit_directory;
  std::string submit_host;
  std::vector<std::string> warnings;  // About the script and options, kept for `rota show`.
  bool operator==(const JobSpec&) const = default;
  std::int32_t priority = 0;  // Higher goes first. Only an admin can raise it.
  std::string before_hook;    // The user's own scripts, as absolute paths on the nodes.
  std::string after_hook;
  // The nodes cannot see `directory`. The job runs in its scratch folder, and its output files and
  // `stage_out` are carried to the submitting host. The controller sets it on a site that says so.
  bool no_shared_files = false;
  std::vector<std::string> stage_in;   // For people: the paths whose contents the payload holds.
  std::vector<std::string> stage_out;  // Relative to the job's working folder.
  std::vector<BindMount> binds;
  std::string root;     // The name of one of the site's root images.
  bool sealed = false;  // The controller sets it, from the queue.
  bool build = false;   // With no queue named, it goes to the site's build queue.
  bool ccm = false;  // Cluster compatibility mode. The controller sets it for a queue that says so.
  // The controller cut the default limit to fit an allocation, and may cut it again.
  bool limit_fitted = false;

  std::string project;      // Empty asks for the owner's first. An accepted job has that filled in.
  std::string reservation;  // The name of the one that it runs in.
  std::string application;  // Empty is the name of its script or program.
  std::optional<Checkpoint> checkpoint;
  std::optional<Duration> quantum;  // It runs in slices of this length, up to `limit` in all.
  NoticeWishes notices;
  Dialect dialect = Dialect::Slurm;
  std::vector<Annotation> annotations;
  bool make_folders = false;         // Those of `output` and `error`, if they are missing.
  bool one_thread_per_core = false;  // The tasks of its steps leave a core's other threads idle.
  ROTA_FIELDS(name, queue, shape, limit, begin, dependency, array, interactive, requeue, directory,
              input, output, error, append, warning_signal, command, comment, submit_directory,
              submit_host, warnings, priority, before_hook, after_hook, no_shared_files, stage_in,
              stage_out, binds, root, sealed, build, ccm, limit_fitted, project, reservation,
              application, checkpoint, quantum, notices, dialect, annotations, make_folders,
              one_thread_per_core)
};

struct ResourceLimit {
  std::int32_t resource = 0;  // RLIMIT_*.
  std::uint64_t soft = 0;
  bool operator==(const ResourceLimit&) const = default;
  ROTA_FIELDS(resource, soft)
};

struct StagedFile {
  std::string name;  // Relative to the job's working folder.
  std::uint32_t mode = 0;
  std::string content;
  bool operator==(const StagedFile&) const = default;
  ROTA_FIELDS(name, mode, content)
};

struct Payload {
  std::string script;  // With LF line ends. Without a #! line, /bin/sh runs it.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=VALUE.
  bool login_environment = false;        // Start from a login shell's, then add `environment`.
  std::uint32_t umask = 022;
  std::vector<ResourceLimit> limits;
  bool operator==(const Payload&) const = default;
  std::vector<StagedFile> files;
  ROTA_FIELDS(script, arguments, environment, login_environment, umask, limits, files)
};

}  // namespace rota

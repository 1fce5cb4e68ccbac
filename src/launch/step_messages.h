// What the client of a step and a job's supervisors say to each other, through tunnels.
//
// A tunnel serves one of three purposes. Reserve, to the job's first node, is answered by Granted,
// and the step holds its CPUs while that tunnel is open. Attach joins a step's two streams on one
// node, Orders out and News back; they resume on a new tunnel (launch/resumable_stream.h).
// Survey and SignalStep are answered by Surveyed.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/job.h"

namespace rota::launch {

using StepId = std::uint32_t;

// The step of the client that made an interactive job. It needs no Reserve.
inline constexpr StepId kFirstStep = 0;
// The annotation of an interactive job whose client starts no step of its own, as salloc's.
inline constexpr std::string_view kBareAllocation = "salloc";
// How long either side waits for the other to come back.
inline constexpr Duration kStepPatience = std::chrono::minutes{1};
// The sigqueue() value on signals from a supervisor. A client inside the job does not forward
// those, because its tasks get their own.
inline constexpr int kFromSupervisor = 0x726f7461;

// Of an overcommitted step, as Slurm's MaxTasksPerNode.
inline constexpr std::uint32_t kMaxTasksOnNode = 512;

// What becomes of a step's tasks once each of its nodes has one.
enum class Filling : std::uint8_t {
  InOrder,  // Node by node.
  Even,
  Packed,  // As InOrder, and on the fewest nodes unless their number is given.
};

// What is not asked for follows from the job.
struct StepRequest {
  std::optional<std::uint32_t> min_nodes;
  std::optional<std::uint32_t> max_nodes;
  std::optional<std::uint32_t> tasks;
  std::optional<std::uint32_t> tasks_per_node;
  std::optional<std::uint32_t> cpus_per_task;
  std::vector<std::string> named_nodes;
  std::vector<std::string> excluded_nodes;
  bool exclusive = false;   // Wait for CPUs that no other step holds.
  std::uint32_t plane = 0;  // As StepLayout's.
  Filling filling = Filling::InOrder;
  bool overlaps = false;                    // No exclusive step waits for this one.
  bool overcommit = false;                  // It may have more tasks than CPUs.
  bool impatient = false;                   // Fail rather than wait.
  std::optional<std::uint32_t> first_node;  // Take the job's nodes in a row, from this index.
  // Of the job's, and 0 if not asked for. An exclusive step waits for it, but is not kept to it.
  Mebibytes memory_per_node = 0;
  Mebibytes memory_per_cpu = 0;
  ROTA_FIELDS(min_nodes, max_nodes, tasks, tasks_per_node, cpus_per_task, named_nodes,
              excluded_nodes, exclusive, plane, filling, overlaps, overcommit, impatient,
              first_node, memory_per_node, memory_per_cpu)
};

// Ranks count up through the nodes in the job's order.
struct StepLayout {
  StepId id = kFirstStep;
  std::vector<std::uint32_t> tasks;  // For each node of the job; may be 0.
  std::optional<std::uint32_t> cpus_per_task;
  std::uint32_t plane = 0;  // Ranks that a node takes at each turn: 1 is cyclic, 0 all of its own.
  bool exclusive = false;
  bool overlaps = false;
  bool overcommit = false;
  std::vector<std::uint32_t> listed_nodes;  // If not empty, rank_nodes(), in place of `plane`.
  ROTA_FIELDS(id, tasks, cpus_per_task, plane, exclusive, overlaps, overcommit, listed_nodes)

  // Whether `listed_nodes` agrees with `tasks`.
  bool is_consistent() const;

  // Of ranks in blocks; with a plane, only the count of the tasks on earlier nodes.
  std::uint32_t first_rank(std::size_t node_index) const;
  std::uint32_t task_count() const { return first_rank(tasks.size()); }
  // For each rank, its node's index in the job.
  std::vector<std::uint32_t> rank_nodes() const;
  // Rising.
  std::vector<std::uint32_t> ranks_on(std::size_t node_index) const;
};

enum class BindingUnit : std::uint8_t { None, Threads, Cores, Sockets, MemoryDomains, Listed };

// Which of the job's CPUs on its node each task is kept to.
struct CpuBinding {
  BindingUnit unit = BindingUnit::None;
  std::vector<std::vector<std::uint32_t>> listed;  // By local rank, and round again.
  bool verbose = false;
  bool one_thread_per_core = false;  // Where cores have several, tasks are bound to the first.
  ROTA_FIELDS(unit, listed, verbose, one_thread_per_core)
};

// The start-up protocols that a step's tasks can reach (launch/mpi/).
struct MpiOffer {
  bool pmix = false;
  bool pmi = false;       // Versions 1 and 2.
  std::uint64_t key = 0;  // Random, so that other users cannot guess the step's names.
  ROTA_FIELDS(pmix, pmi, key)
};

// Between the client and a node's MPI service, either way: an encoded mpi::Note.
struct MpiNote {
  std::string bytes;
  ROTA_FIELDS(bytes)
};

struct WindowSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
  ROTA_FIELDS(rows, columns)
};

// A terminal for rank 0, like the client's. Without `characters` it has the kernel's modes.
struct TerminalSetup {
  WindowSize size;
  std::uint32_t input_flags = 0;
  std::uint32_t output_flags = 0;
  std::uint32_t local_flags = 0;
  std::string characters;
  ROTA_FIELDS(size, input_flags, output_flags, local_flags, characters)
};

// Part of an X11 connection, either way. The node numbers them, and speaks first.
struct Forwarded {
  std::uint32_t connection = 0;
  std::string bytes;  // Empty is the end.
  ROTA_FIELDS(connection, bytes)
};

struct Start {
  StepLayout layout;
  Payload context;  // Its arguments are the command.
  std::string directory;
  bool has_input = false;                   // Otherwise the tasks read /dev/null.
  std::optional<std::uint32_t> input_rank;  // Only this task gets the input.
  bool whole_lines = true;
  MpiOffer mpi;
  CpuBinding binding;
  bool reports = false;  // Each task gets a third output, whose descriptor ROTA_REPORT_FD names.
  std::uint32_t gpus_per_task = 0;  // If 0, the job's.
  // The one task is like a login: it has the script's variables, and what it leaves lives on.
  bool login = false;
  std::optional<TerminalSetup> terminal;
  std::string x11_cookie;              // If set, the tasks get a display that takes it.
  std::string name;                    // For the step's record.
  std::vector<std::string> variables;  // NAME=VALUE. They win over those of the job and the step.
  bool tasks_share_gpus = false;       // `gpus_per_task` is then for all of a node's tasks.
  ROTA_FIELDS(layout, context, directory, has_input, input_rank, whole_lines, mpi, binding, reports,
              gpus_per_task, login, terminal, x11_cookie, name, variables, tasks_share_gpus)
};

struct Input {
  std::string bytes;  // Empty is the end.
  ROTA_FIELDS(bytes)
};

struct SignalTasks {
  std::int32_t signal = 0;
  ROTA_FIELDS(signal)
};

using Order = std::variant<Start, Input, SignalTasks, MpiNote, WindowSize, Forwarded>;

enum class OutputKind : std::uint8_t { Out, Err, Report };

// Whole lines, unless one is very long or has waited for its end too long.
struct Output {
  std::uint32_t rank = 0;
  OutputKind kind{};
  std::string bytes;
  ROTA_FIELDS(rank, kind, bytes)
};

// Offsets in the input. The client sends while any node wants more and no node's limit is reached.
struct InputDemand {
  std::uint64_t wanted = 0;
  std::uint64_t limit = 0;
  bool open = true;  // Some task there could still read.
  bool operator==(const InputDemand&) const = default;
  ROTA_FIELDS(wanted, limit, open)
};

struct TaskEnded {
  std::uint32_t rank = 0;
  ExitStatus exit;
  std::optional<Error> start_failure;
  ROTA_FIELDS(rank, exit, start_failure)
};

struct Remark {
  std::string text;
  ROTA_FIELDS(text)
};

// The supervisor has begun to end the whole job.
struct JobEnding {
  EndCause cause{};
  ROTA_FIELDS(cause)
};

// The node's last news.
struct StepEnded {
  ROTA_FIELDS()
};

using News =
    std::variant<Output, InputDemand, TaskEnded, Remark, JobEnding, StepEnded, MpiNote, Forwarded>;

struct Reserve {
  StepRequest request;
  ROTA_FIELDS(request)
};

struct Granted {
  Job job;
  std::vector<std::string> node_names;
  StepLayout layout;
  ROTA_FIELDS(job, node_names, layout)
};

struct Attach {
  StepId step = 0;
  ROTA_FIELDS(step)
};

// An encoded Order or News, and its place in its stream.
struct Numbered {
  std::uint64_t number = 0;
  std::string message;
  ROTA_FIELDS(number, message)
};

struct Received {
  std::uint64_t count = 0;
  ROTA_FIELDS(count)
};

// From the client's agent, which saw the client close the tunnel: it will not be back.
struct ClientGone {
  ROTA_FIELDS()
};

// Asked of a node, which says the same once it is prepared for the job.
struct Ready {
  ROTA_FIELDS()
};

struct Survey {
  bool measure = false;  // Also look at the running tasks.
  ROTA_FIELDS(measure)
};

struct SignalStep {
  StepId step = 0;
  std::int32_t signal = 0;
  ROTA_FIELDS(step, signal)
};

struct TaskSample {
  std::optional<StepId> step;  // Empty for the job's script.
  std::uint32_t rank = 0;
  Usage usage;
  std::vector<std::int32_t> processes;
  ROTA_FIELDS(step, rank, usage, processes)
};

struct Surveyed {
  std::vector<StepRecord> steps;  // This node's parts of them.
  StepId numbered = 0;            // How many ids the job's first node has given.
  std::vector<TaskSample> tasks;
  ROTA_FIELDS(steps, numbered, tasks)
};

// An Error, from the supervisor, is final.
using StepFrame = std::variant<Error, Reserve, Granted, Attach, Numbered, Received, ClientGone,
                               Ready, Survey, SignalStep, Surveyed>;

std::string encode_frame(const StepFrame& frame);
std::string encode_order(const Order& order);
std::string encode_news(const News& news);
Result<StepFrame> decode_frame(std::string_view bytes);
Result<Order> decode_order(std::string_view bytes);
Result<News> decode_news(std::string_view bytes);

}  // namespace rota::launch

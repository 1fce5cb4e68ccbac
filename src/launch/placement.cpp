#include "launch/placement.h"

#include <algorithm>
#include <set>

#include "model/limits.h"
#include "model/resources.h"
#include "model/text.h"

namespace rota::launch {
namespace {

// Counts are in tasks of this step.
struct Candidate {
  std::size_t index = 0;
  bool named = false;
  std::uint32_t usual = 0;  // What the job has there.
  std::uint32_t idle = 0;
  std::uint32_t room = 0;
  std::uint32_t placed = 0;
};
using Candidates = std::vector<Candidate>;
using Count = std::uint32_t Candidate::*;

std::int64_t total(const Candidates& candidates, Count count) {
  std::int64_t sum = 0;
  for (const Candidate& candidate : candidates) sum += candidate.*count;
  return sum;
}

std::uint32_t room_for_tasks(const StepRequest& request, const StepNode& node, std::uint32_t cpus) {
  std::uint32_t room = cpus == 1 ? std::max(node.cpus, node.tasks) : node.cpus / cpus;
  if (request.overcommit) room = std::max(room, kMaxTasksOnNode);
  if (room < request.tasks_per_node && !request.tasks) return 0;
  return std::min(room, request.tasks_per_node.value_or(room));
}

// How many of `tasks` fit in the job's memory on `node`, less what is `busy`.
std::uint32_t fitting_tasks(const StepRequest& request, const StepNode& node, Mebibytes busy,
                            std::uint32_t tasks) {
  const Mebibytes first = step_memory(request, 1);
  if (first <= 0 || node.memory == 0) return tasks;
  const Mebibytes memory = node.memory - busy;
  if (first > memory) return 0;
  if (request.memory_per_node > 0 || request.overcommit) return tasks;
  return static_cast<std::uint32_t>(std::min<Mebibytes>(tasks, memory / first));
}

Result<void> check_memory(const StepRequest& request, const std::vector<StepNode>& nodes) {
  Mebibytes most = 0;
  for (const StepNode& node : nodes) {
    if (fitting_tasks(request, node, 0, 1) > 0) return {};
    most = std::max(most, node.memory);
  }
  return fail(
      "the step asks for {} of memory on a node, and the job has {}; ask for less, or give the job "
      "more",
      format_memory(step_memory(request, 1)), format_memory(most));
}

Result<Candidates> find_candidates(const StepRequest& request, const std::vector<StepNode>& nodes) {
  std::set<std::string> missing(request.named_nodes.begin(), request.named_nodes.end());
  const std::set<std::string> excluded(request.excluded_nodes.begin(),
                                       request.excluded_nodes.end());
  const std::uint32_t cpus = std::max(request.cpus_per_task.value_or(1), 1U);
  Candidates candidates;
  if (request.first_node >= nodes.size()) {
    return fail("--relative={} is past the job's {}; the first is 0", *request.first_node,
                counted(static_cast<std::int64_t>(nodes.size()), "node"));
  }
  for (std::size_t index = request.first_node.value_or(0); index < nodes.size(); ++index) {
    const StepNode& node = nodes[index];
    const bool named = missing.erase(node.name) > 0;
    const std::uint32_t room = fitting_tasks(request, node, 0, room_for_tasks(request, node, cpus));
    if (room == 0 || excluded.contains(node.name)) {
      if (named)
        return fail("{} is excluded, or the job has too few CPUs or too little memory there",
                    node.name);
      continue;
    }
    const std::uint32_t busy = node.busy_cpus - (request.exclusive ? node.overlapped_cpus : 0);
    const std::uint32_t taken = (busy + cpus - 1) / cpus;
    const std::uint32_t whole = std::max(room, node.cpus / cpus);
    const std::uint32_t idle = std::min(room, whole - std::min(whole, taken));
    candidates.push_back({.index = index,
                          .named = named,
                          .usual = request.tasks_per_node ? room : std::clamp(node.tasks, 1U, room),
                          .idle = fitting_tasks(request, node, node.busy_memory, idle),
                          .room = room});
  }
  if (!missing.empty()) return fail("{} is not one of the job's nodes", *missing.begin());
  if (candidates.empty()) {
    return fail("no node of the job has room for {} of {}; ask for less, or for a larger job",
                counted(request.tasks_per_node.value_or(1), "task"), counted(cpus, "CPU"));
  }
  return candidates;
}

// Keeps the best nodes, by `merit`, in the job's order.
Candidates choose(Candidates candidates, std::size_t count, Count merit) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [merit](const Candidate& first, const Candidate& second) {
                     return std::tie(first.named, first.*merit) >
                            std::tie(second.named, second.*merit);
                   });
  candidates.resize(count);
  std::sort(
      candidates.begin(), candidates.end(),
      [](const Candidate& first, const Candidate& second) { return first.index < second.index; });
  return candidates;
}

// Of the first `count`, as few as have room for `tasks`.
std::size_t fewest_nodes(const Candidates& candidates, std::size_t count, std::int64_t tasks) {
  std::size_t needed = 0;
  while (needed < count && tasks > 0) tasks -= candidates[needed++].room;
  return tasks > 0 ? count : needed;
}

Result<std::size_t> count_nodes(const StepRequest& request, const Candidates& candidates) {
  const std::size_t least = request.min_nodes.value_or(1);
  if (least > candidates.size()) {
    return fail("the step asks for {} and the job has {} for it; ask for -N {} or fewer",
                counted(static_cast<std::int64_t>(least), "node"), candidates.size(),
                candidates.size());
  }
  std::size_t count = candidates.size();
  if (request.min_nodes) {
    count = std::min<std::size_t>(count, request.max_nodes.value_or(count));
  } else if (!request.named_nodes.empty()) {
    count = std::min(count, request.named_nodes.size());
  }
  if (request.exclusive && request.tasks && !request.min_nodes && request.named_nodes.empty()) {
    // Spreading over every node would make it wait for the busy ones.
    const auto has_idle = [](const Candidate& node) { return node.idle > 0; };
    if (total(candidates, &Candidate::idle) >= *request.tasks) {
      count =
          static_cast<std::size_t>(std::count_if(candidates.begin(), candidates.end(), has_idle));
    }
  }
  if (request.tasks && request.tasks_per_node && !request.min_nodes) {
    const std::size_t needed = (*request.tasks - 1) / *request.tasks_per_node + 1;
    if (total(choose(candidates, std::min(count, needed), &Candidate::room), &Candidate::room) >=
        *request.tasks) {
      count = std::min(count, needed);
    }
  }
  if (request.filling == Filling::Packed && request.tasks && !request.min_nodes &&
      request.named_nodes.empty()) {
    count = fewest_nodes(candidates, count, *request.tasks);
  }
  return std::max<std::size_t>(std::min<std::size_t>(count, request.tasks.value_or(count)), 1);
}

// One task on each node; then, node by node, as the job has them, on idle CPUs, and anywhere.
// With a plane, the nodes take that many in turn.
void distribute(Candidates& chosen, std::int64_t tasks, std::uint32_t plane) {
  const auto take_turns = [&](auto ceiling) {
    for (Candidate& node : chosen) {
      const std::int64_t turn = plane == 0 ? tasks : plane - node.placed % plane;
      const std::int64_t more = std::clamp<std::int64_t>(std::int64_t{ceiling(node)} - node.placed,
                                                         0, std::min(turn, tasks));
      node.placed += static_cast<std::uint32_t>(more);
      tasks -= more;
    }
  };
  const auto fill = [&](auto ceiling) {
    for (std::int64_t before = -1; std::exchange(before, tasks) != tasks;) take_turns(ceiling);
  };
  fill([](const Candidate&) { return 1U; });
  fill([](const Candidate& node) { return std::min(node.usual, node.idle); });
  fill([](const Candidate& node) { return node.idle; });
  fill([](const Candidate& node) { return node.room; });
}

}  // namespace

Mebibytes step_memory(const StepRequest& request, std::uint32_t tasks) {
  if (tasks == 0) return 0;
  if (request.memory_per_node > 0) return std::min(request.memory_per_node, kMaxMemoryMib);
  const Mebibytes each = std::clamp<Mebibytes>(request.memory_per_cpu, 0, kMaxMemoryMib);
  const std::uint64_t cpus = std::uint64_t{tasks} * request.cpus_per_task.value_or(1);
  return each * static_cast<Mebibytes>(std::min<std::uint64_t>(cpus, kMaxCount));
}

Result<std::optional<std::vector<std::uint32_t>>> place_step(const StepRequest& request,
                                                             const std::vector<StepNode>& nodes) {
  if (request.tasks == 0U || request.tasks_per_node == 0U) return fail("a step needs a task");
  if (const Result<void> fits = check_memory(request, nodes); !fits) return pass_on(fits);
  Result<Candidates> candidates = find_candidates(request, nodes);
  if (!candidates) return pass_on(candidates);
  const Result<std::size_t> count = count_nodes(request, *candidates);
  if (!count) return pass_on(count);
  if (request.first_node) candidates->resize(*count);

  Candidates chosen = choose(*candidates, *count, &Candidate::idle);
  if (total(chosen, &Candidate::room) < request.tasks.value_or(0)) {
    chosen = choose(*candidates, *count, &Candidate::room);
  }
  if (!request.tasks) {
    for (Candidate& node : chosen) node.placed = node.usual;
  } else if (const std::int64_t room = total(chosen, &Candidate::room); room < *request.tasks) {
    return fail("the step asks for {} and the job has room for {} on {}; ask for -n {} or fewer",
                counted(*request.tasks, "task"), room,
                counted(static_cast<std::int64_t>(*count), "node"), room);
  } else {
    const bool even = request.plane == 0 && request.filling == Filling::Even;
    distribute(chosen, *request.tasks, even ? 1 : request.plane);
  }

  std::vector<std::uint32_t> tasks(nodes.size());
  for (const Candidate& node : chosen) {
    if (request.exclusive && node.placed > node.idle) {
      if (request.impatient) return fail(ErrorKind::WrongState, "{}", kNodesAreBusy);
      return std::nullopt;
    }
    tasks[node.index] = node.placed;
  }
  return tasks;
}

}  // namespace rota::launch

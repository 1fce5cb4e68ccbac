#include "core/allocation_demand.h"

#include <algorithm>
#include <cmath>

#include "model/limits.h"
#include "model/text.h"

namespace rota::core {
namespace {

constexpr std::size_t kMostJobsWeighed = 4096;

// The part of one allocation that the job takes; 0 if it does not fit in one.
double part_of_allocation(const Borrowing& borrowing, const Job& job) {
  const plan::Demand demand =
      plan::make_demand(size_alone(job.spec->shape), job.default_memory_per_cpu);
  if (!borrowing.specimen->could_ever_run(demand)) return 0;
  const Resources total = total_of(borrowing.offer.nodes);
  const double nodes = demand.min_nodes;
  const auto part = [&](auto Resources::*kind) {
    const double taken = static_cast<double>(demand.per_task.*kind) * demand.tasks +
                         static_cast<double>(demand.per_node.*kind) * nodes;
    return taken / std::max(1.0, static_cast<double>(total.*kind));
  };
  const double whole = demand.sharing == Sharing::PartNode
                           ? 0
                           : nodes / static_cast<double>(borrowing.offer.nodes.size());
  return std::max(
      {whole, part(&Resources::cpus), part(&Resources::gpus), part(&Resources::memory)});
}

class Weighing {
 public:
  Weighing(const Cluster& cluster, Time horizon) : cluster_(cluster), horizon_(horizon) {}

  // Returns whether to go on.
  bool add(const Job& job) {
    const bool waits = job.state == JobState::Pending && job.eligible && !job.array;
    if (!waits || job.not_before > horizon_) return true;
    const std::optional<plan::Standing> standing = cluster_.planner.standing(job.id);
    if (!standing || cluster_.planner.blocking_counter(job.id, cluster_.now)) return true;
    const bool early = job.not_before > cluster_.now;
    if (standing->promise && standing->expected && (early || standing->nodes > 1)) {
      const Time end = *standing->expected + job.spec->limit.value_or(Duration{}) + job.overhead;
      demand_.promised_until = std::min(demand_.promised_until, end);
    }
    if (!early && standing->expected.value_or(kNever) > cluster_.now) {
      parts_ += part_of(job) * static_cast<double>(tasks_let_in(job));
    }
    return ++weighed_ < kMostJobsWeighed;
  }

  QueueDemand result() {
    constexpr double kRounding = 1e-9;
    demand_.allocations = static_cast<std::uint32_t>(
        std::clamp<double>(std::ceil(parts_ - kRounding * std::min(1.0, parts_)), 0, kMaxCount));
    return demand_;
  }

 private:
  double part_of(const Job& job) {
    if (last_shape_ != job.spec->shape) {
      last_shape_ = job.spec->shape;
      last_part_ = part_of_allocation(*cluster_.borrowing, job);
    }
    return last_part_;
  }

  // An array's first waiting task stands for its unborn ones too, as far as its % limit allows.
  std::uint64_t tasks_let_in(const Job& job) {
    if (!job.task) return 1;
    if (!arrays_seen_.insert(job.task->array).second) return 0;
    const ArrayCounts& counts = cluster_.arrays.at(job.task->array);
    const Job& array = cluster_.jobs.at(job.task->array);
    const std::uint64_t waiting = counts.waiting + array.array->unborn.size();
    const std::uint32_t most = job.spec->array->max_running;
    return most == 0 ? waiting
                     : std::min<std::uint64_t>(waiting, most - std::min(most, counts.running));
  }

  const Cluster& cluster_;
  Time horizon_;
  QueueDemand demand_;
  double parts_ = 0;
  std::size_t weighed_ = 0;
  std::set<JobId> arrays_seen_;
  std::optional<Shape> last_shape_;
  double last_part_ = 0;
};

}  // namespace

QueueDemand measure_demand(const Cluster& cluster, Time horizon) {
  Weighing weighing{cluster, horizon};
  cluster.jobs.scan([&weighing](const Job& job) { return weighing.add(job); });
  return weighing.result();
}

Shape size_alone(Shape shape) {
  shape.features.clear();
  shape.named_nodes.clear();
  shape.excluded_nodes.clear();
  shape.licenses.clear();
  shape.network.clear();
  return shape;
}

Resources total_of(const std::vector<Resources>& nodes) {
  const auto most = static_cast<std::int32_t>(kMaxCount);
  Resources total;
  for (const Resources& node : nodes) {
    total = total + node;
    total.cpus = std::min(total.cpus, most);
    total.gpus = std::min(total.gpus, most);
  }
  return total;
}

std::string describe_offer(const Borrowing& borrowing) {
  const Resources total = total_of(borrowing.offer.nodes);
  std::string text = compose("{} with {}", counted(std::ssize(borrowing.offer.nodes), "node"),
                             counted(total.cpus, "CPU"));
  if (total.memory < kMaxMemoryMib) text += compose(", {} of memory", format_memory(total.memory));
  if (std::cmp_less(total.gpus, kMaxCount)) text += compose(" and {}", counted(total.gpus, "GPU"));
  return text + " in all";
}

std::string explain_allocation_wait(const Cluster& cluster, const Job& job) {
  const Borrowing& borrowing = *cluster.borrowing;
  if (!borrowing.offer.renewed) return ", which the allocation has no room for before it ends";
  if (part_of_allocation(borrowing, job) == 0) {
    return compose(
        ", more than an allocation has turned out to have ({}); `rota update` can ask "
        "for less",
        describe_offer(borrowing));
  }
  return borrowing.outlook.empty() ? " from a new allocation"
                                   : " from a new allocation; " + borrowing.outlook;
}

}  // namespace rota::core

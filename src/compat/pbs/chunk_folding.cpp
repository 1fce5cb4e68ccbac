#include "compat/pbs/chunk_folding.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "model/limits.h"

namespace rota::compat {
namespace {

// Empty if a node's part would be past the limits of a request.
std::optional<Shape> with_chunks_per_node(Shape shape, std::uint32_t chunks) {
  const std::uint32_t tasks = shape.tasks_per_node.value_or(1);
  if (std::max(tasks, shape.gpus_per_node) > kMaxCount / chunks ||
      std::max(shape.memory_per_node.value_or(0), shape.scratch_per_node) >
          kMaxMemoryMib / chunks) {
    return std::nullopt;
  }
  shape.min_nodes = shape.max_nodes = shape.min_nodes.value_or(1) / chunks;
  shape.tasks_per_node = tasks * chunks;
  shape.gpus_per_node *= chunks;
  shape.scratch_per_node *= chunks;
  if (shape.memory_per_node) *shape.memory_per_node *= chunks;
  return shape;
}

}  // namespace

void fold_chunks_to_fit(client::Connection& cluster, JobSpec& spec) {
  const std::uint32_t count = spec.shape.min_nodes.value_or(1);
  JobSpec trial = spec;
  for (std::uint32_t chunks = 1; chunks <= count; ++chunks) {
    if (count % chunks != 0) continue;
    std::optional<Shape> shape = with_chunks_per_node(spec.shape, chunks);
    if (!shape) return;
    trial.shape = std::move(*shape);
    const Result<Quote> quote = cluster.quote(trial);
    if (quote) spec.shape = trial.shape;
    if (quote || quote.error().kind == ErrorKind::Unavailable) return;
  }
}

}  // namespace rota::compat

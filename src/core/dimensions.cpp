#include "core/dimensions.h"

#include <array>

namespace rota::core {
namespace {

template <auto Member>
constexpr Dimension optional_member(std::string_view option, bool is_memory = false) {
  return {.option = option,
          .is_memory = is_memory,
          .get = [](const Shape& shape) -> std::int64_t { return (shape.*Member).value_or(0); },
          .set = [](Shape& shape, std::int64_t value) { (shape.*Member).emplace(value); }};
}

constexpr Dimension kGpus{
    .option = "--gpus-per-node",
    .least = 0,
    .get = [](const Shape& shape) -> std::int64_t { return shape.gpus_per_node; },
    .set = [](Shape& shape,
              std::int64_t value) { shape.gpus_per_node = static_cast<std::uint32_t>(value); }};

constexpr Dimension kGpusPerTask{
    .option = "--gpus-per-task",
    .least = 0,
    .get = [](const Shape& shape) -> std::int64_t { return shape.gpus_per_task; },
    .set = [](Shape& shape,
              std::int64_t value) { shape.gpus_per_task = static_cast<std::uint32_t>(value); }};

constexpr Dimension kScratch{
    .option = "--tmp",
    .is_memory = true,
    .least = 0,
    .get = [](const Shape& shape) { return shape.scratch_per_node; },
    .set = [](Shape& shape, std::int64_t value) { shape.scratch_per_node = value; }};

constexpr Dimension kNodes{
    .option = "-N",
    .get = [](const Shape& shape) -> std::int64_t { return shape.min_nodes.value_or(0); },
    .set =
        [](Shape& shape, std::int64_t value) {
          if (shape.max_nodes == shape.min_nodes) shape.max_nodes.emplace(value);
          shape.min_nodes.emplace(value);
        }};

constexpr std::array kDimensions{
    kGpus,
    kGpusPerTask,
    optional_member<&Shape::cpus_per_task>("-c"),
    optional_member<&Shape::memory_per_node>("--mem", true),
    optional_member<&Shape::memory_per_cpu>("--mem-per-cpu", true),
    kScratch,
    optional_member<&Shape::tasks_per_node>("--ntasks-per-node"),
    kNodes,
    optional_member<&Shape::tasks>("-n"),
};

}  // namespace

std::string Dimension::text(std::int64_t value) const {
  return compose("{} {}", option, is_memory ? format_memory(value) : std::to_string(value));
}

std::span<const Dimension> dimensions() { return kDimensions; }

}  // namespace rota::core

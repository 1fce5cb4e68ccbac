#include "core/spec_changes.h"

#include <tuple>
#include <utility>

namespace rota::core {
namespace {

template <typename Record>
void carry_each_member(Record& own, const Record& before, const Record& after) {
  const auto carry = [](auto& member, const auto& old, const auto& value) {
    if (value != old) member = value;
  };
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (carry(std::get<Index>(own.fields()), std::get<Index>(before.fields()),
           std::get<Index>(after.fields())),
     ...);
  }
  (std::make_index_sequence<std::tuple_size_v<decltype(own.fields())>>{});
}

}  // namespace

JobSpec with_changes(JobSpec own, const JobSpec& before, const JobSpec& after) {
  Shape shape = own.shape;
  carry_each_member(shape, before.shape, after.shape);
  // These say one thing together, so half of the task's and half of the array's would mean nothing.
  const auto carry_together = [&](auto... members) {
    if (((before.shape.*members != after.shape.*members) || ...))
      ((shape.*members = after.shape.*members), ...);
  };
  carry_together(&Shape::min_nodes, &Shape::max_nodes);
  carry_together(&Shape::memory_per_node, &Shape::memory_per_cpu);
  carry_together(&Shape::gpus_per_node, &Shape::gpus_per_task, &Shape::gpus_to_spread,
                 &Shape::device_kind);
  carry_each_member(own, before, after);
  own.shape = std::move(shape);
  return own;
}

}  // namespace rota::core

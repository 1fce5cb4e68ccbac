// Each kind of id is a type of its own, so that swapping two fails to compile.
#pragma once

#include <compare>
#include <cstdint>
#include <type_traits>

#include "model/fields.h"

namespace rota {

enum class JobId : std::uint64_t {};    // From 1; never reused.
enum class NodeId : std::uint32_t {};   // From 0, without gaps; never reused.
enum class UserId : std::uint32_t {};   // A Unix uid.
enum class Attempt : std::uint32_t {};  // How often a job has been requeued.
enum class Epoch : std::uint64_t {};    // How often a controller has started on this store.

template <typename Id>
constexpr std::underlying_type_t<Id> number(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

template <typename Id>
constexpr Id successor(Id id) {
  return static_cast<Id>(number(id) + 1);
}

// One attempt at one job.
struct RunKey {
  JobId job{};
  Attempt attempt{};
  auto operator<=>(const RunKey&) const = default;
  ROTA_FIELDS(job, attempt)
};

}  // namespace rota

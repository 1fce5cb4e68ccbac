// What scancel's command line and its SCANCEL_* variables ask for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/views.h"

namespace rota::compat {

struct StepRef {
  JobRef job;
  std::uint32_t step = 0;
};

struct ScancelOptions {
  JobFilter filter;
  bool by_state = false;  // With no states in the filter, it names only some that Rota lacks.
  // These filters are applied to a listing.
  std::vector<std::string> nodes;  // Sorted.
  std::string qos;
  std::string wckey;
  std::string reservation;

  std::vector<StepRef> steps;
  std::optional<std::int32_t> signal;
  bool batch = false;
  bool full = false;
  bool interactive = false;
  bool quiet = false;
  bool verbose = false;

  bool filters_listing() const {
    return !nodes.empty() || !qos.empty() || !wckey.empty() || !reservation.empty();
  }
};

// The error is the status to exit with, after --help or a mistake has been answered.
tl::expected<ScancelOptions, int> read_scancel_options(const std::vector<std::string>& arguments);

}  // namespace rota::compat

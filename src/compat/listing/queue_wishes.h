// What squeue's options and variables ask for.
#pragma once

#include <optional>
#include <string>
#include <tl/expected.hpp>
#include <vector>

#include "compat/listing/display.h"
#include "compat/step_refs.h"
#include "model/views.h"

namespace rota::compat::listing {

struct QueueWishes {
  Display display;
  JobFilter filter;  // The part of the selection that the controller makes.
  bool selects_nothing = false;
  Wanted nodes;
  Wanted licenses;
  Wanted qos;
  Wanted reservations;
  std::optional<Duration> running_over;
  std::optional<Duration> running_under;
  bool not_mine = false;
  bool steps = false;
  std::vector<JobOrStep> named_steps;
  bool start = false;
  bool each_task = false;
  bool only_state = false;
  bool expand_patterns = false;
};

// The error is the status to exit with, after --help or a mistake has been answered.
tl::expected<QueueWishes, int> read_queue_wishes(const std::vector<std::string>& arguments);

// The rest of the selection.
bool selects(const QueueWishes& wishes, const JobView& view, Time now);

}  // namespace rota::compat::listing

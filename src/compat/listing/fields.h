// The fields that squeue and sinfo can print, and the rows that they are taken from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "compat/listing/layout.h"
#include "model/views.h"

namespace rota::compat::listing {

// What is the same for all rows of a round.
struct RowContext {
  Time now = wall_clock();
  std::string cluster;
  bool convert_units = true;
  bool expand_patterns = false;
};

struct JobRow {
  const RowContext* context = nullptr;
  const JobView* view = nullptr;
  std::optional<std::uint32_t> task;  // One of the waiting tasks of an array's own view.
  const IndexSet* tasks = nullptr;    // Waiting tasks that were named, and share this row.
};

struct StepRow {
  const RowContext* context = nullptr;
  const JobView* view = nullptr;
  const StepRecord* step = nullptr;  // Null for the batch script.
};

Catalog job_catalog();
Catalog step_catalog();
Catalog node_catalog();  // Its rows are NodeGroups.

}  // namespace rota::compat::listing

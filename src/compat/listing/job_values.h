// What the fields of a job's row hold, where that takes more than a line to say.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/job_text.h"
#include "compat/listing/fields.h"

namespace rota::compat::listing::job_fields {

using Row = const JobRow&;

inline const Job& job(Row row) { return row.view->job; }
inline const JobSpec& spec(Row row) { return *row.view->job.spec; }
inline const Shape& shape(Row row) { return spec(row).shape; }

// "812", "812_3", "812_[3-9%2]".
std::string label(Row row);
std::string task_index(Row row);
// Orders by job or array, and then by task.
std::int64_t label_rank(Row row);
// Of the row's first task, or -1.
std::int64_t first_task(Row row);

std::string nodes(Row row);
std::string nodes_or_reason(Row row);
std::string batch_host(Row row);
std::string stream(Row row, cli::Stream which);

// A waiting job's are those that are expected.
std::optional<Time> start(Row row);
std::optional<Time> end(Row row);
Duration limit(Row row);
Duration used(Row row);
Duration left(Row row);
std::int64_t seconds_pending(Row row);

Mebibytes least_memory(Row row);
// "gres:gpu:2", or empty for 0.
std::string devices(Row row, std::uint32_t count);

}  // namespace rota::compat::listing::job_fields

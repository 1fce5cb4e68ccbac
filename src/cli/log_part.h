// `rota logs --offset`: a bounded part of a job's output, for programs that page through it.
#pragma once

#include "cli/job_text.h"

namespace rota::cli {

Result<std::int64_t> parse_log_offset(std::string_view text);
// A negative `offset` is from the end. Gives the exit status.
int print_log_part(const JobView& view, Stream stream, std::int64_t offset, bool json);

}  // namespace rota::cli

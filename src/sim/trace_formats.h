// The formats that a trace may have. Each lives in a file of its own.
#pragma once

#include <string>
#include <string_view>

#include "sim/line_reader.h"
#include "sim/table_reader.h"
#include "sim/trace_builder.h"

namespace rota::sim {

// The Standard Workload Format of the Parallel Workloads Archive.
bool is_swf_row(std::string_view line);
// A comment that only an SWF file would have.
bool is_swf_header(std::string_view line);
Result<void> read_swf(LineReader& lines, TraceBuilder& trace);

// How many of the format's columns a header has.
std::size_t count_csv_columns(const Header& header);
Result<void> read_csv(TableReader& table, TraceBuilder& trace);

// The output of `sacct -P` or `sacct -p`.
inline constexpr std::string_view kSacctCommand =
    "sacct -a -X -P -S now-30days -o JobID,User,Submit,Start,End,Elapsed,Timelimit,NNodes,State";
std::size_t count_sacct_columns(const Header& header);
Result<void> read_sacct(TableReader& table, TraceBuilder& trace);

}  // namespace rota::sim

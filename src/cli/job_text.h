// A job's facts as text, for tables and for `rota show`.
#pragma once

#include <optional>
#include <string>

#include "model/views.h"

namespace rota::cli {

// "3-9%2": the tasks that an array's own row stands for.
std::string row_tasks(const JobView& view);
// "812", "812_3", or "812_[3-9%2]" for an array.
std::string row_label(const JobView& view);

// Local time: "16:40:12" today, else "2027-01-03 09:00:00". "-" for none.
std::string time_cell(std::optional<Time> time, Time now);
// "2027-01-03T09:00:00" or with another separator, in local time.
std::string local_timestamp(Time time, char separator);
// "0.25s", "1h30m".
std::string duration_cell(Duration duration);
// "512K", "1.5G".
std::string size_cell(std::uint64_t kibibytes);
// The same for mebibytes, with "0" for none.
std::string memory_cell(Mebibytes memory);
// A count of the view's, or "-" where it is kept from this user.
std::string count_cell(const JobView& view, std::uint32_t count);
// "3", "KILL" or "-".
std::string exit_cell(const Job& job);

// How long the job has run, or ran.
Duration elapsed(const Job& job, Time now);
std::optional<Time> expected_start(const JobView& view);
// A waiting job's expected start is shown rounded up, as its promise is.
std::optional<Time> whole_second_up(std::optional<Time> time);
// The most memory that the job holds, or held, on one node. 0 before it starts.
Mebibytes memory_limit(const Job& job);
// The options that ask for `shape`.
std::string shape_options(const Shape& shape);

enum class Stream : std::uint8_t { Input, Output, Error };
// The file's path. It is still the pattern where the task or the node is not known yet, and empty
// for a job that has no such file.
std::string stream_path(const JobView& view, Stream stream);

// What a command that waits for the ended `job` exits with: 0 only if it completed.
int wait_status(const Job& job);

}  // namespace rota::cli

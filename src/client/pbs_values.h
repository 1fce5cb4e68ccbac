// The values of PBS's options that have a syntax of their own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"
#include "model/time.h"

namespace rota::client {

// 4gb, 500mb, 2mw (words of 8 bytes). A bare number is bytes. Rounded up.
Result<Mebibytes> parse_pbs_size(std::string_view text);
// [[[DD:]HH:]MM:]SS, or with units: 90m, 2h.
Result<Duration> parse_pbs_duration(std::string_view text);
// true, y, 1 and their opposites, in any case.
Result<bool> parse_pbs_switch(std::string_view text);

// These give the same in the syntax of the job options.
// [[[[CC]YY]MM]DD]hhmm[.SS]: the next such time.
Result<std::string> begin_from_pbs(std::string_view text, Time now);
// afterok:7.server:8,afteranyarray:9[].
Result<std::string> dependency_from_pbs(std::string_view text, std::string_view server);
// abe.
Result<std::string> mail_types_from_pbs(std::string_view text);
// matlab+2%ansys, matlab:2.
std::string licenses_from_pbs(std::string_view text);

}  // namespace rota::client

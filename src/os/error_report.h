// How a command tells the web server, its parent, what kind of error it met: by a file in memory
// that it finds open under this number and name. A variable would leak into the jobs that it makes.
// The file gets the first error: one digit for the ErrorKind, and the message.
#pragma once

#include <string_view>

namespace rota::os {

inline constexpr int kErrorReportDescriptor = 3;
inline constexpr std::string_view kErrorReportName = "rota-error-report";

}  // namespace rota::os

// Expected failures are values. Rota's own mistakes are assertions, which stay on in every build.
#pragma once

#include <cstdint>
#include <string>
#include <tl/expected.hpp>

#include "model/compose.h"
#include "model/fields.h"

namespace rota {

// For callers that act on a failure, or that must word it as another scheduler does.
enum class ErrorKind : std::uint8_t {
  Invalid,      // The input is wrong.
  NotFound,     // No such job, node or file.
  Denied,       // The caller lacks the right.
  WrongState,   // The job is not in a state that allows this.
  Unavailable,  // A daemon cannot be reached; the same call may work later.
  System,       // The operating system or the store refused.
};

struct Error {
  std::string message;  // The input, the cause and the cure. Lower case, no final full stop.
  ErrorKind kind = ErrorKind::Invalid;
  ROTA_FIELDS(message, kind)
};

template <typename T>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <typename... Arguments>
Failure fail(ErrorKind kind, fmt::format_string<const Arguments&...> format,
             const Arguments&... arguments) {
  return Failure{Error{compose_erased(format, fmt::make_format_args(arguments...)), kind}};
}

template <typename... Arguments>
Failure fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return Failure{Error{compose_erased(format, fmt::make_format_args(arguments...))}};
}

// Passes another call's failure on: `if (!file) return pass_on(file);`
template <typename T>
Failure pass_on(const Result<T>& failed) {
  return Failure{failed.error()};
}

// "WHAT: the text for errno".
Failure fail_errno(const std::string& what);

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace rota

#define ROTA_ASSERT(condition) \
  ((condition) ? void() : ::rota::assertion_failed(#condition, __FILE__, __LINE__))

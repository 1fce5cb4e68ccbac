#include "model/result.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace rota {

Failure fail_errno(const std::string& what) {
  const int number = errno;
  return fail(number == ENOENT ? ErrorKind::NotFound : ErrorKind::System, "{}: {}", what,
              std::generic_category().message(number));
}

void assertion_failed(const char* condition, const char* file, int line) {
  (void)std::fprintf(stderr, "rota: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace rota

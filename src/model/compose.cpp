#define FMT_HEADER_ONLY
#define FMT_STATIC_THOUSANDS_SEPARATOR ','  // Keeps std::locale, 400 KB, out of light programs.
#include "model/compose.h"

#include <fmt/format.h>

namespace rota {

std::string compose_erased(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

}  // namespace rota

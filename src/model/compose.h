// compose(): fmt::format, compiled once into Rota. The shared libfmt would load libstdc++ into
// programs that must start in a millisecond, and the header-only fmt slows every file's build.
#pragma once

#include <fmt/core.h>

#include <string>

namespace rota {

std::string compose_erased(fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
std::string compose(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return compose_erased(format, fmt::make_format_args(arguments...));
}

}  // namespace rota

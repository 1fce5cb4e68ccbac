#include "check/versions.h"

#include <algorithm>

#include "model/text.h"

namespace rota::check {

std::string first_version(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_of("0123456789")));
  std::string_view version = take_while(text, "0123456789.");
  version = version.substr(0, version.find(".."));
  if (version.ends_with('.')) version.remove_suffix(1);
  return std::string{version};
}

bool is_at_least(std::string_view version, std::string_view least) {
  const auto own = split(version, '.');
  const auto wanted = split(least, '.');
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::uint64_t has = i < own.size() ? parse_unsigned(own[i]).value_or(0) : 0;
    const std::uint64_t needs = parse_unsigned(wanted[i]).value_or(0);
    if (has != needs) return has > needs;
  }
  return true;
}

bool is_short_version(std::string_view text) {
  const auto dots = std::ranges::count(text, '.');
  return first_version(text) == text && (dots == 1 || dots == 2);
}

}  // namespace rota::check

// What the parser and --help both ask of a command's options. Only those two include this header.
#pragma once

#include <algorithm>

#include "client/option_parser.h"

namespace rota::client {

inline bool takes_value(const Option& option) { return !option.value.empty(); }

inline bool needs_value(const Option& option) {
  return takes_value(option) && !option.value.starts_with("[=");
}

inline const Option* find_letter(const Command& command, char letter) {
  const auto found = std::find_if(command.options.begin(), command.options.end(),
                                  [letter](const Option& each) { return each.letter == letter; });
  return found == command.options.end() || letter == 0 ? nullptr : &*found;
}

inline bool is_in_force(const Command& command, const Option& option) {
  return &option == (option.name.empty() ? find_letter(command, option.letter)
                                         : find_option(command, option.name));
}

inline bool is_listed(const Command& command, const Option& option) {
  return !option.help.empty() && option.support == Support::Works && is_in_force(command, option);
}

}  // namespace rota::client

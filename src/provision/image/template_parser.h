// A template as a tree. The parser knows the tags, and nothing of the variables.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::provision {

struct TemplatePart {
  enum class Kind : std::uint8_t { Text, Variable, If, For };
  Kind kind = Kind::Text;
  std::size_t line = 0;
  std::string text;  // Or the variable's name, or the list's.
  std::string item;  // What a loop calls each element.
  std::vector<TemplatePart> body;
  std::vector<TemplatePart> otherwise;
};

// An error starts "LINE: ". A line that holds only a for, if, else or end leaves nothing behind.
Result<std::vector<TemplatePart>> parse_template(std::string_view text);

}  // namespace rota::provision

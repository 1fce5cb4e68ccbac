// The configuration file as text: what editors do to it, and what people meant by a line that is
// not TOML.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::config {

// UTF-8 with LF line ends and no byte-order mark. An error starts "LINE: ".
Result<std::string> normalise(std::string_view text);

// The cure for a syntax error on `line`, which counts from 1. Empty if none is known.
std::string cure_for_line(std::string_view text, std::size_t line);

}  // namespace rota::config

// The first 64 bits of SHA-256, in hexadecimal: enough to tell accidents apart, and short to show.
#pragma once

#include "check/probe/question.h"

namespace rota::check::probe {

std::string digest_of(const Facts& facts);
Result<std::string> digest_of_file(const std::string& path);

}  // namespace rota::check::probe

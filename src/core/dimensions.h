// The numbers in a job's shape that can be turned down, with the options that set them.
#pragma once

#include <span>
#include <string>

#include "model/job_spec.h"

namespace rota::core {

struct Dimension {
  std::string_view option;
  bool is_memory = false;
  std::int64_t least = 1;
  std::int64_t (*get)(const Shape&) = nullptr;  // 0 if the shape does not say.
  void (*set)(Shape&, std::int64_t) = nullptr;

  // Such as "-N 4" or "--mem 2G".
  std::string text(std::int64_t value) const;
};

// What one task or node needs comes first, then how many there are.
std::span<const Dimension> dimensions();

}  // namespace rota::core

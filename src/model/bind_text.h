// Bind mounts as the configuration and --bind write them: SOURCE[:TARGET][:ro].
#pragma once

#include <string>
#include <string_view>

#include "model/job_spec.h"

namespace rota {

// The source is absolute, and is also the target if there is none. Neither path has a `..` part.
Result<BindMount> parse_bind(std::string_view text);
// In a form that parse_bind reads back.
std::string format_bind(const BindMount& bind);

}  // namespace rota

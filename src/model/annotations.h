// A job's annotations, by name. Slurm's options are kept under their long names.
#pragma once

#include <string>
#include <string_view>

#include "model/job_spec.h"

namespace rota {

// Null if there is none.
const std::string* find_annotation(const JobSpec& spec, std::string_view name);
// An empty value removes it.
void set_annotation(JobSpec& spec, std::string_view name, std::string_view value);

}  // namespace rota

#include "compat/batch/sbatch_habits.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "model/annotations.h"
#include "model/text.h"

namespace rota::compat {
namespace {

// Matches the variable that `entry`, a NAME=VALUE, sets.
auto is_variable_of(std::string_view entry) {
  return [start = entry.substr(0, entry.find('=') + 1)](const std::string& other) {
    return other.starts_with(start);
  };
}

// A value that the job has already stays.
void offer_variable(Payload& payload, std::string_view entry) {
  if (std::ranges::none_of(payload.environment, is_variable_of(entry)))
    payload.environment.emplace_back(entry);
}

void impose_variable(Payload& payload, std::string_view entry) {
  std::erase_if(payload.environment, is_variable_of(entry));
  payload.environment.emplace_back(entry);
}

void add_sbatch_variables(const client::JobRequest& request, Payload& payload) {
  impose_variable(payload, "ENVIRONMENT=BATCH");
  if (request.exports) {
    impose_variable(payload, "SLURM_EXPORT_ENV=" + *request.exports);
    for (char** entry = ::environ; *entry != nullptr; ++entry) {
      if (std::string_view{*entry}.starts_with("SLURM_")) offer_variable(payload, *entry);
    }
  }
  // A login may set a better one, and this would replace it.
  if (!payload.login_environment) offer_variable(payload, "TMPDIR=/tmp");
}

Result<void> take_umask(Payload& payload) {
  const char* text = std::getenv("SLURM_UMASK");
  if (text == nullptr || *text == '\0') return {};
  char* end = nullptr;
  const auto mask = std::strtoul(text, &end, 0);
  if (*end != '\0' || mask > 0777) {
    return fail("the variable SLURM_UMASK: {} is not a mask; write one such as 027",
                in_quotes(text));
  }
  payload.umask = static_cast<std::uint32_t>(mask);
  return {};
}

}  // namespace

void warn_of_node_range(JobSpec& spec) {
  const Shape& shape = spec.shape;
  if (!shape.min_nodes || !shape.max_nodes || *shape.min_nodes == *shape.max_nodes) return;
  if (find_annotation(spec, "use-min-nodes") != nullptr) return;
  spec.warnings.push_back(
      compose("of -N {0}-{1} the job gets the fewest nodes that will do, as "
              "with --use-min-nodes; for more, write -N {1}",
              *shape.min_nodes, *shape.max_nodes));
}

Result<void> follow_sbatch_habits(const client::JobRequest& request,
                                  wire::SubmitRequest& submission) {
  JobSpec& spec = submission.spec;
  for (std::string* path : {&spec.input, &spec.output, &spec.error}) {
    if (lower_case(*path) == "none") *path = "/dev/null";
  }
  warn_of_node_range(spec);
  add_sbatch_variables(request, submission.payload);
  return take_umask(submission.payload);
}

}  // namespace rota::compat

#include "model/job_ref.h"

#include "model/text.h"

namespace rota {

Result<JobRef> parse_job_ref(std::string_view text) {
  text = trim(text);
  const std::size_t underscore = text.find('_');
  const auto id = parse_unsigned(text.substr(0, underscore));
  // The store keeps ids as signed numbers.
  if (!id || *id == 0 || *id > INT64_MAX) {
    return fail("{} is not a job id; write it as 812, or 812_3 for a task of an array",
                in_quotes(text));
  }
  JobRef ref{.id = JobId{*id}};
  if (underscore == std::string_view::npos) return ref;
  std::string_view tasks = text.substr(underscore + 1);
  if (tasks == "*") return ref;
  if (tasks.starts_with('[') && tasks.ends_with(']')) {
    tasks = tasks.substr(1, tasks.size() - 2);
    // Listings show an array's limit, as in 812_[5-99%4], and people paste that.
    const std::size_t percent = tasks.rfind('%');
    if (percent != std::string_view::npos && parse_unsigned(tasks.substr(percent + 1))) {
      tasks = tasks.substr(0, percent);
    }
  }
  Result<IndexSet> indices = IndexSet::parse(tasks);
  if (!indices) return fail("in the job id {}, {}", in_quotes(text), indices.error().message);
  ref.tasks = std::move(*indices);
  return ref;
}

std::string format_job_ref(const JobRef& ref) {
  if (!ref.tasks) return std::to_string(number(ref.id));
  if (ref.tasks->size() == 1) return compose("{}_{}", number(ref.id), ref.tasks->front());
  return compose("{}_[{}]", number(ref.id), ref.tasks->text());
}

}  // namespace rota

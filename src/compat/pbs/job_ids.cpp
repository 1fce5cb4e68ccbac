#include "compat/pbs/job_ids.h"

#include "client/pbs_ids.h"
#include "model/text.h"

namespace rota::compat {

Result<JobRef> parse_pbs_id(std::string_view text, std::string_view server) {
  Result<client::PbsId> id = client::split_pbs_id(text);
  if (!id) return pass_on(id);
  if (!client::is_pbs_server(id->server, server)) {
    return fail(ErrorKind::NotFound, "{} is a job of another server; this one is {}",
                in_quotes(text), server);
  }
  return std::move(id->job);
}

std::string pbs_id(const Job& job, std::string_view server) {
  if (job.task) return compose("{}[{}].{}", number(job.task->array), job.task->index, server);
  return compose("{}{}.{}", number(job.id), job.array ? "[]" : "", server);
}

std::string pbs_id(const JobRef& job, std::string_view server) {
  if (job.tasks) return compose("{}[{}].{}", number(job.id), job.tasks->text(), server);
  return compose("{}.{}", number(job.id), server);
}

}  // namespace rota::compat

// What a job's slot holds beyond its time limit.
#pragma once

#include "model/job.h"
#include "model/settings.h"

namespace rota::core {

// The job's kill grace, the cleanup, and the time-outs of the hooks that it would get now.
inline Duration overhead_of(const Settings& settings, const Job& job) {
  const JobSpec& spec = *job.spec;
  const HookSettings& hooks = settings.site.jobs.hooks;
  Duration overhead = job.kill_grace + settings.cleanup_time;
  for (const std::string* hook :
       {&hooks.before_job, &hooks.after_job, &spec.before_hook, &spec.after_hook}) {
    if (!hook->empty()) overhead += hooks.timeout;
  }
  // A mount may hang as long as a hook.
  if (!spec.binds.empty() || !settings.site.jobs.containment.binds.empty())
    overhead += hooks.timeout;
  return overhead;
}

}  // namespace rota::core

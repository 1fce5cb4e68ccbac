#include "node/delivery_rights.h"

#include <sys/stat.h>

#include "model/file_pattern.h"
#include "model/staged_path.h"
#include "model/text.h"
#include "node/bundle.h"

namespace rota::node {
namespace {

bool ran_script(const JobView& view, Attempt attempt, const std::string& node) {
  return attempt == view.job.attempt && !view.node_names.empty() && view.node_names.front() == node;
}

}  // namespace

Result<DeliveryRights> DeliveryRights::check(const JobView& view, const Consignment& claim,
                                             const std::string& sender, const std::string& host,
                                             bool admitted_before) {
  const Job& job = view.job;
  if (view.redacted || job.id != claim.run.job || job.submitted != claim.submitted ||
      job.owner.uid != claim.owner.uid || !sends_back(*job.spec) || job.submit_node != host ||
      (!admitted_before && !ran_script(view, claim.run.attempt, sender))) {
    return fail(ErrorKind::Denied, "{} expects no files of job {} from {}", host,
                number(claim.run.job), sender);
  }
  DeliveryRights rights;
  rights.job_ = job;
  rights.sender_ = sender;
  rights.patterns_ = stage_out_patterns(job, sender);
  return rights;
}

std::string DeliveryRights::stream_path(JobStream stream) const {
  const JobSpec& spec = *job_.spec;
  const bool apart = stream != JobStream::Output && !spec.error.empty();
  return expand_file_pattern(apart ? spec.error : spec.output, job_, {.node = sender_});
}

Result<std::string> DeliveryRights::file_path(const OpenFile& file) const {
  const PathMatch enough = S_ISDIR(file.mode) ? PathMatch::Above : PathMatch::Whole;
  if (!file.name.empty() && inner_path(file.name) == file.name) {
    for (const std::string& pattern : patterns_) {
      if (match_path(pattern, file.name) >= enough) {
        return compose("{}/{}", job_.spec->directory, file.name);
      }
    }
  }
  return fail(ErrorKind::Denied, "--stage-out does not name {}", in_quotes(file.name));
}

}  // namespace rota::node

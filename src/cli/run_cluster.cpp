#include "cli/run_cluster.h"

#include <algorithm>
#include <cstdlib>

#include "cli/output.h"
#include "client/bidding.h"
#include "client/job_defaults.h"
#include "model/text.h"

namespace rota::cli {
namespace {

Result<void> reread_with_defaults(const client::DefaultsFile& file, const std::string& cluster,
                                  const Shape& asked, RunOptions& options) {
  if (file.lines.empty() || options.table == nullptr) return {};
  options.job = {};
  options.job.spec.ccm = options.session.needs_ccm;
  return client::apply_defaults(file, cluster, asked, client::JobKind::Interactive, *options.table,
                                options.job)
      .and_then([&options] { return client::apply_settings(options.settings); });
}

}  // namespace

Result<bool> is_step_of_a_job(const RunOptions& options) {
  if (options.target) return true;
  const char* job = std::getenv("ROTA_JOB_ID");
  if (job == nullptr || *job == '\0') return false;
  if (client::cluster_wish().names.empty()) return true;
  const Result<std::vector<client::KnownCluster>> chosen = client::chosen_clusters();
  if (!chosen) return pass_on(chosen);
  const client::KnownCluster own = client::usual_cluster();
  if (std::ranges::count(*chosen, own.name, &client::KnownCluster::name) == 0) return false;
  client::settle_on(own);
  return true;
}

Result<void> place_new_job(RunOptions& options, const RunWording& wording,
                           const std::function<Result<JobSpec>()>& describe) {
  const Result<client::DefaultsFile> file = client::load_job_defaults();
  if (!file) return pass_on(file);
  const Result<std::vector<client::KnownCluster>> chosen = client::chosen_clusters();
  if (!chosen) return pass_on(chosen);
  const Shape asked = options.job.spec.shape;
  std::vector<client::Candidate> candidates;
  for (const client::KnownCluster& cluster : *chosen) {
    candidates.push_back({cluster});
    if (chosen->size() == 1) break;
    Result<JobSpec> spec =
        reread_with_defaults(*file, cluster.name, asked, options).and_then(describe);
    if (!spec) return pass_on(spec);
    candidates.back().submission.spec = std::move(*spec);
  }
  const Result<client::Pick> pick = client::pick_cluster(std::move(candidates));
  if (!pick) return pass_on(pick);
  if (pick->among_several && !options.quiet) {
    for (const std::string& line : pick->remarks) remark(wording.note(printable(line)));
    remark(wording.note("the job goes to " + pick->cluster.name));
  }
  return reread_with_defaults(*file, pick->cluster.name, asked, options);
}

}  // namespace rota::cli

// finish_spec(): what can be settled, and refused, without asking the cluster.
#include <algorithm>

#include "client/host_file.h"
#include "client/job_options.h"
#include "client/job_places.h"
#include "client/job_sizes.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

Result<void> check_sizes(const JobSpec& spec) {
  struct Bounded {
    std::string_view what;
    std::size_t size;
    std::size_t limit;
  };
  const std::initializer_list<Bounded> texts = {
      {"the job's name", spec.name.size(), kMaxNameBytes},
      {"the comment", spec.comment.size(), kMaxNameBytes},
      {"the queue's name", spec.queue.size(), kMaxNameBytes},
      {"the network's name", spec.shape.network.size(), kMaxNameBytes},
      {"the path of --before-job", spec.before_hook.size(), kMaxPathBytes},
      {"the path of --after-job", spec.after_hook.size(), kMaxPathBytes},
      {"the working folder's path", spec.directory.size(), kMaxPathBytes},
      {"the input path", spec.input.size(), kMaxPathBytes},
      {"the output path", spec.output.size(), kMaxPathBytes},
      {"the error path", spec.error.size(), kMaxPathBytes},
  };
  for (const Bounded& text : texts) {
    if (text.size > text.limit) {
      return fail("{} has {} bytes; shorten it to the limit of {}", text.what, text.size,
                  text.limit);
    }
  }
  return {};
}

Result<void> read_hosts(const std::string& path, std::vector<std::string>& hosts) {
  if (path.empty()) return {};
  Result<std::vector<std::string>> names = read_host_file(path);
  if (!names) return fail("the list of nodes: {}", names.error().message);
  hosts = std::move(*names);
  return {};
}

Result<void> check_named_nodes(const Shape& shape) {
  if (shape.max_nodes && shape.named_nodes.size() > *shape.max_nodes) {
    return fail("-w names {0} nodes, but -N allows {1}; write -N {0}", shape.named_nodes.size(),
                *shape.max_nodes);
  }
  std::vector<std::string_view> excluded(shape.excluded_nodes.begin(), shape.excluded_nodes.end());
  std::sort(excluded.begin(), excluded.end());
  for (const std::string& name : shape.named_nodes) {
    if (std::binary_search(excluded.begin(), excluded.end(), name)) {
      return fail("-w asks for {} and -x excludes it; remove it from one of them", name);
    }
  }
  return {};
}

// Warnings and the command are for people, so they are cut rather than refused.
void shorten_notes(JobSpec& spec) {
  constexpr std::size_t kMaxWarnings = 32;
  const auto shorten = [](std::string& text) {
    if (text.size() > kMaxNameBytes) text = text.substr(0, kMaxNameBytes - 3) + "...";
  };
  std::vector<std::string> kept;
  for (std::string& warning : spec.warnings) {
    shorten(warning);
    if (kept.size() < kMaxWarnings && std::find(kept.begin(), kept.end(), warning) == kept.end()) {
      kept.push_back(std::move(warning));
    }
  }
  spec.warnings = std::move(kept);
  shorten(spec.command);
}

}  // namespace

Result<JobSpec> finish_spec(const JobRequest& request) {
  JobSpec spec = request.spec;
  Result<void> checked = check_sizes(spec);
  if (checked) checked = read_hosts(request.named_nodes_file, spec.shape.named_nodes);
  if (checked) checked = read_hosts(request.excluded_nodes_file, spec.shape.excluded_nodes);
  if (checked) checked = settle_sizes(request, spec);
  if (checked) checked = check_named_nodes(spec.shape);
  if (checked) checked = settle_places(request, spec);
  if (!checked) return pass_on(checked);
  shorten_notes(spec);
  return spec;
}

}  // namespace rota::client

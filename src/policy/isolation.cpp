#include "policy/isolation.h"

#include <algorithm>

#include "model/text.h"
#include "policy/queues.h"

namespace rota::policy {
namespace {

const RootImage* find_root(const Settings& settings, const std::string& name) {
  const auto root = std::ranges::find(settings.roots, name, &RootImage::name);
  return root == settings.roots.end() ? nullptr : &*root;
}

Result<void> check_root(const Settings& settings, const std::string& name) {
  if (name.empty()) return {};
  if (find_root(settings, name) == nullptr) {
    std::vector<std::string> names;
    names.reserve(settings.roots.size());
    for (const RootImage& root : settings.roots) names.push_back(root.name);
    return fail(ErrorKind::NotFound, "there is no root image {}{}", in_quotes(name),
                names.empty() ? "; this cluster offers none, so leave --root out"
                              : suggestion(name, names));
  }
  if (!settings.lacks_root) return {};
  return fail(
      "the root image {} takes mounts, and this cluster runs without root; leave --root out", name);
}

Result<void> check_sealed(const Settings& settings, const JobSpec& spec) {
  if (settings.sealing.uids == 0) {
    return fail(
        "the queue {} is sealed, which takes an installed cluster whose agents run as root; "
        "use another queue",
        spec.queue);
  }
  if (spec.interactive) {
    return fail(
        "the queue {} is sealed, so it gives no terminal or shell on its nodes; use `rota "
        "submit`, and `rota logs -f` to follow the output",
        spec.queue);
  }
  if (spec.binds.empty()) return {};
  return fail(
      "the queue {} is sealed, so --bind cannot show it the node's files; use --stage-in, "
      "or ask an admin to add them to [sealing] binds",
      spec.queue);
}

}  // namespace

Result<void> choose_build_queue(const Settings& settings, JobSpec& spec) {
  if (!spec.build || !spec.queue.empty()) return {};
  const auto queue = std::ranges::find_if(settings.queues, &QueueSettings::build);
  if (queue == settings.queues.end()) {
    return fail(ErrorKind::NotFound,
                "this cluster has no build queue; compile with `rota cc`, or ask an admin to give "
                "a queue build = true");
  }
  spec.queue = queue->name;
  return {};
}

Result<void> apply_isolation(const Settings& settings, JobSpec& spec,
                             std::vector<std::string>& remarks) {
  const QueueSettings& queue = *find_queue(settings, spec.queue);
  spec.sealed = queue.sealed;
  if (spec.root.empty()) spec.root = queue.root;
  if (Result<void> known = check_root(settings, spec.root); !known || !spec.sealed) return known;
  if (spec.stage_out.empty()) {
    remarks.push_back(
        compose("the queue {} is sealed: the job sees only what --stage-in names, and only its "
                "output and what --stage-out names come back",
                queue.name));
  }
  return check_sealed(settings, spec);
}

Result<void> check_isolation(const Settings& settings, const Job& job) {
  const JobSpec& spec = *job.spec;
  if (!spec.root.empty() && find_root(settings, spec.root) == nullptr) {
    return fail(ErrorKind::WrongState,
                "job {} has the root image {}, which the configuration lacks; keep the image "
                "until the job has ended",
                job_label(job), spec.root);
  }
  if (!spec.sealed || settings.sealing.uids > 0) return {};
  return fail(ErrorKind::WrongState,
              "job {} is sealed, and the configuration has no pseudo-users; keep [sealing] until "
              "the job has ended",
              job_label(job));
}

std::optional<RootImage> root_for(const Settings& settings, const JobSpec& spec) {
  if (spec.root.empty() && !spec.sealed) return std::nullopt;
  const RootImage* image = find_root(settings, spec.root);
  RootImage root = image != nullptr ? *image : RootImage{};
  const std::vector<BindMount>& binds = settings.sealing.binds;
  if (spec.sealed) root.binds.insert(root.binds.end(), binds.begin(), binds.end());
  return root;
}

bool is_pseudo_user(const Settings& settings, UserId user) {
  return number(user) - settings.sealing.first_uid < settings.sealing.uids;
}

User pseudo_user(UserId uid) { return {uid, number(uid), compose("rota{}", number(uid)), true}; }

}  // namespace rota::policy

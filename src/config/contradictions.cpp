#include "config/contradictions.h"

#include <algorithm>
#include <set>

#include "model/text.h"

namespace rota::config {
namespace {

class Contradictions {
 public:
  explicit Contradictions(const Settings& settings) : settings_(settings) {
    for (const QueueSettings& queue : settings.queues) look_at(queue);
    for (const Project& project : settings.projects) look_at(project);
    look_at_groups();
    for (std::size_t index = 0; index < settings.rights.size(); ++index) look_at_right(index);
  }

  Result<void> first() const {
    if (message_.empty()) return {};
    return fail("{}: {}", line_, message_);
  }

 private:
  void add(const std::string& path, std::string message) {
    const std::int32_t line = line_of(settings_, path);
    if (!message_.empty() && line_ <= line) return;
    line_ = line;
    message_ = std::move(message);
  }

  void look_at(const QueueSettings& queue) {
    const std::string path = compose("queues.{}.", queue.name);
    using Count = std::optional<std::int32_t>;
    const auto keep_within = [&](const char* key, Count value, const char* limit, Count most) {
      if (!value || !most || *value <= *most) return;
      add(path + key, compose("{} is above {}; make it at most {}", key, limit, *most));
    };
    keep_within("default_nodes", queue.default_nodes, "max_nodes", queue.max_nodes);
    keep_within("default_nodes", queue.default_nodes, "max_tasks", queue.max_tasks);
    keep_within("default_nodes", queue.default_nodes, "max_cpus", queue.max_cpus);
    keep_within("default_nodes", queue.default_nodes, "max_running_nodes", queue.max_running_nodes);
    if (!queue.nodes.empty()) {
      keep_within("default_nodes", queue.default_nodes, "the number of the queue's nodes",
                  static_cast<std::int32_t>(queue.nodes.size()));
    }
    keep_within("max_running_per_user", queue.max_running_per_user, "max_running",
                queue.max_running);
    keep_within("max_queued_per_user", queue.max_queued_per_user, "max_queued", queue.max_queued);
    if (queue.default_memory && queue.max_memory && *queue.default_memory > *queue.max_memory) {
      add(path + "default_memory",
          compose(R"(default_memory is above max_memory; make it at most "{}")",
                  format_memory(*queue.max_memory)));
    }
    if (queue.urgent && queue.preemptible.value_or(false)) {
      add(path + "preemptible",
          compose("{} is both urgent and preemptible, so its jobs would preempt each other; keep "
                  "one of the two",
                  queue.name));
    }
  }

  void look_at(const Project& project) {
    if (project.soft_quota && project.hard_quota && *project.soft_quota > *project.hard_quota) {
      add(compose("projects.{}.quota.soft", project.name),
          "the soft quota is above the hard one, so its warning would never come; make it less");
    }
  }

  void look_at_groups() {
    std::set<std::string_view> names;
    for (const UserGroup& group : settings_.groups) names.insert(group.name);
    for (const UserGroup& group : settings_.groups) {
      for (const std::string& member : group.members) {
        if (!names.contains(member)) continue;
        add("groups." + group.name,
            member == group.name
                ? compose("the group {0} holds itself; rename it, or write @{0} for a Unix group",
                          member)
                : compose("the group {} holds the group {}; list the members of that one instead",
                          group.name, member));
      }
    }
  }

  // An entry that names the cluster beats one that names none.
  static bool share_a_cluster(const Right& one, const Right& other) {
    return (one.clusters.empty() && other.clusters.empty()) ||
           std::ranges::find_first_of(one.clusters, other.clusters) != one.clusters.end();
  }

  void look_at_right(std::size_t index) {
    const Right& right = settings_.rights[index];
    const std::string path = compose("rights.{}", index);
    for (const auto& [key, count] :
         {std::pair{"max_running", right.max_running}, std::pair{"max_queued", right.max_queued},
          std::pair{"max_reservations", right.max_reservations}}) {
      if (!count || right.during.empty()) continue;
      add(compose("{}.{}", path, key),
          compose("{} holds all week; move it to an entry for {} that has no `during`", key,
                  right.who));
    }
    for (std::size_t earlier = 0; earlier < index && message_.empty(); ++earlier) {
      const Right& other = settings_.rights[earlier];
      if (other.who != right.who || other.during.empty() != right.during.empty() ||
          !share_a_cluster(right, other)) {
        continue;
      }
      const std::int32_t line = line_of(settings_, compose("rights.{}", earlier));
      if (right.during.empty()) {
        add(path, compose("these rights of {} contradict those on line {}; join the two, or part "
                          "them with `during` or `cluster`",
                          right.who, line));
      } else if (right.jobs != other.jobs || right.reserve != other.reserve) {
        const WeekHours both = intersected(right.hours, other.hours);
        if (both.empty()) continue;
        add(path, compose("these rights of {} contradict those on line {} during {}; give those "
                          "hours to one of the two",
                          right.who, line, format_week_hours(both)));
      }
    }
  }

  const Settings& settings_;
  std::int32_t line_ = 0;
  std::string message_;
};

}  // namespace

Result<void> refuse_contradictions(const Settings& settings) {
  return Contradictions{settings}.first();
}

}  // namespace rota::config

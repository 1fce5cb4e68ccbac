#include "core/rights_report.h"

#include "model/host_list.h"
#include "model/natural_order.h"
#include "model/time_text.h"
#include "policy/allowances.h"
#include "policy/projects.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

std::vector<Stipulation> stipulations_of(const QueueSettings& queue) {
  std::vector<Stipulation> terms{{"default_time", format_duration(policy::default_limit(queue))}};
  if (queue.max_time) terms.push_back({"max_time", format_duration(*queue.max_time)});
  std::vector<std::string> nodes = queue.nodes;
  std::ranges::sort(nodes, naturally_before);
  if (!nodes.empty()) terms.push_back({"nodes", format_host_list(nodes)});
  if (!queue.hours.empty()) terms.push_back({"hours", format_week_hours(queue.hours)});
  for (const auto& [key, count] : {std::pair{"default_nodes", queue.default_nodes},
                                   {"max_nodes", queue.max_nodes},
                                   {"max_tasks", queue.max_tasks},
                                   {"max_cpus", queue.max_cpus},
                                   {"max_running", queue.max_running},
                                   {"max_running_nodes", queue.max_running_nodes},
                                   {"max_running_per_user", queue.max_running_per_user},
                                   {"max_queued", queue.max_queued},
                                   {"max_queued_per_user", queue.max_queued_per_user}}) {
    if (count) terms.push_back({key, std::to_string(*count)});
  }
  for (const auto& [key, size] :
       {std::pair{"default_memory", queue.default_memory}, {"max_memory", queue.max_memory}}) {
    if (size) terms.push_back({key, format_memory(*size)});
  }
  if (queue.priority != 0) terms.push_back({"priority", std::to_string(queue.priority)});
  for (const auto& [key, flag] : {std::pair{"whole_nodes", queue.whole_nodes},
                                  {"urgent", queue.urgent},
                                  {"sealed", queue.sealed}}) {
    if (flag) terms.push_back({key, "true"});
  }
  if (queue.preemptible) terms.push_back({"preemptible", *queue.preemptible ? "true" : "false"});
  return terms;
}

}  // namespace

RightsView report_rights(const Settings& settings, const policy::Person& person, bool admin) {
  RightsView view{.cluster = settings.cluster_name,
                  .user = person.name,
                  .admin = admin,
                  .projects = policy::projects_of(settings, person)};
  for (const UserGroup& group : settings.groups) {
    if (policy::is_meant(settings, group.name, person)) view.groups.push_back(group.name);
  }
  for (const policy::RightInForce& in_force : policy::rights_of(settings, person)) {
    if (const Right* right = in_force.right) {
      view.rights.push_back({right->who, right->during, in_force.hours, right->jobs, right->reserve,
                             line_of(settings, policy::path_of(settings, *right))});
    } else {
      view.rights.push_back(
          {.hours = in_force.hours, .reserve = admin ? std::optional{Allowance{}} : std::nullopt});
    }
  }
  for (const auto& [key, member] : {std::pair{"max_running", &Right::max_running},
                                    {"max_queued", &Right::max_queued},
                                    {"max_reservations", &Right::max_reservations}}) {
    if (const Right* right = policy::right_with(settings, person, member))
      view.limits.push_back({key, std::to_string(*(right->*member))});
  }
  for (const QueueSettings& queue : settings.queues) {
    if (policy::may_use(settings, queue, person))
      view.queues.push_back(
          {queue.name, queue.name == settings.default_queue, stipulations_of(queue)});
  }
  return view;
}

}  // namespace rota::core

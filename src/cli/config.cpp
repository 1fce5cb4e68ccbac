#include "cli/config.h"

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "config/config.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json seconds(Duration duration) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(duration);
  return whole == duration ? Json(whole.count())
                           : Json(std::chrono::duration<double>{duration}.count());
}

Json describe(const NodeSettings& nodes) {
  return {{"names", format_host_list(nodes.names)},
          {"cpus", or_null(nodes.cpus)},
          {"memory_mib", or_null(nodes.memory)},
          {"gpus", or_null(nodes.gpus)},
          {"features", nodes.features},
          {"share", or_null(nodes.share)}};
}

// The file's own sections, with the defaults filled in and the units in the names.
Json describe(const Settings& settings) {
  Json all{{"cluster",
            {{"name", settings.cluster_name},
             {"timezone", settings.timezone.empty() ? Json() : Json(settings.timezone)},
             {"node_timeout_seconds", seconds(settings.node_timeout)}}},
           {"planner",
            {{"policy", policy_name(settings.planner.policy)},
             {"slack", settings.planner.slack},
             {"budget_seconds", seconds(settings.planner.budget)},
             {"window", settings.planner.window}}},
           {"jobs",
            {{"kill_grace_seconds", seconds(settings.kill_grace)},
             {"cleanup_time_seconds", seconds(settings.cleanup_time)},
             {"default_memory_per_cpu_mib", or_null(settings.default_memory_per_cpu)}}},
           {"nodes", Json::array()},
           {"queues", Json::object()},
           {"licenses", Json::object()}};
  for (const NodeSettings& nodes : settings.nodes) all["nodes"].push_back(describe(nodes));
  for (const QueueSettings& queue : settings.queues) {
    all["queues"][queue.name] = {
        {"default", queue.name == settings.default_queue},
        {"default_time_seconds", seconds(queue.default_time)},
        {"max_time_seconds", queue.max_time ? seconds(*queue.max_time) : Json()}};
  }
  for (const Counted& license : settings.licenses) all["licenses"][license.name] = license.count;
  return all;
}

}  // namespace

int config(const std::vector<std::string>& arguments) {
  bool json = false;
  const client::Command command{
      "rota config",
      "check [OPTIONS] FILE",
      "Checks a configuration file, and names the line and the cure of its first mistake.",
      {{"json", 0, "", "print every setting, defaults included", client::set_flag(json)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() != 2 || line->operands.front() != "check") {
    return report({"name one file to check: rota config check FILE"}, kBadUsage);
  }

  const std::string& file = line->operands.back();
  const Result<Settings> settings = config::read_settings(file == "-" ? "/dev/stdin" : file);
  if (json) {
    const Json verdict = settings ? Json{{"valid", true}, {"settings", describe(*settings)}}
                                  : Json{{"valid", false}, {"error", settings.error().message}};
    print_line(verdict.dump(-1, ' ', false, Json::error_handler_t::replace));
  } else if (settings) {
    print_line(compose("{} is valid.", printable(file)));
  }
  return settings ? 0 : report(settings.error());
}

}  // namespace rota::cli

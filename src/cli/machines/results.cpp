#include "cli/machines/results.h"

#include "cli/json.h"
#include "cli/output.h"
#include "model/host_list.h"

namespace rota::cli {

int report_node_results(std::string_view done, const Result<std::vector<wire::NodeResult>>& results,
                        bool json) {
  if (!results) return report(results.error());
  int status = 0;
  std::vector<std::string> names;
  std::vector<std::string> objects;
  for (const wire::NodeResult& result : *results) {
    if (json) objects.push_back(node_result_json(result));
    if (result.error) {
      status = report(*result.error);
    } else if (result.join_line.empty()) {
      names.push_back(result.name);
    } else if (!json) {
      remark(compose("On {}, run as root:", result.name));
      // Without the remarks, as in a file, several lines could not be told apart.
      print_line(results->size() == 1 ? result.join_line
                                      : compose("{}  # {}", result.join_line, result.name));
    }
  }
  if (json) {
    print_json_list(objects);
  } else if (!names.empty()) {
    print_line(compose("{} {}.", done, format_host_list(names)));
  }
  return status;
}

std::vector<wire::NodeResult> successes(const std::vector<std::string>& names) {
  std::vector<wire::NodeResult> results;
  results.reserve(names.size());
  for (const std::string& name : names) results.push_back({.name = name});
  return results;
}

}  // namespace rota::cli

#include "cli/power/outcomes.h"

#include "cli/fleet/folding.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/table.h"
#include "model/host_list.h"

namespace rota::cli::admin {
namespace {

using provision::PowerOutcome;

std::string_view power_word(const PowerOutcome& outcome) {
  if (!outcome.state) return "unknown";
  return *outcome.state == provision::PowerState::On ? "on" : "off";
}

int finish_power_report(const std::vector<PowerOutcome>& outcomes, bool json) {
  std::vector<std::string> objects;
  std::vector<std::pair<std::string, std::string>> failures;
  for (const PowerOutcome& outcome : outcomes) {
    if (!outcome.state) failures.emplace_back(outcome.name, outcome.state.error().message);
    objects.push_back(
        text_of({{"node", outcome.name},
                 {"power", power_word(outcome)},
                 {"changed", outcome.changed},
                 {"error", text_or_null(outcome.state ? "" : outcome.state.error().message)}}));
  }
  if (json) print_json_list(objects);
  return report_bmc_failures(failures);
}

}  // namespace

int print_power_states(const std::vector<PowerOutcome>& outcomes, bool json) {
  Table table{{{"NODE"}, {"POWER"}}};
  for (const PowerOutcome& outcome : outcomes) table.add_row({outcome.name, power_word(outcome)});
  if (table.empty()) remark("No machine has a BMC; `rota node set NAME --bmc URL` gives one.");
  if (!json && !table.empty()) table.print();
  return finish_power_report(outcomes, json);
}

int print_power_changes(const std::vector<PowerOutcome>& outcomes, std::string_view done,
                        bool json) {
  std::vector<std::string> changed;
  std::vector<std::string> unchanged;
  std::string_view state;
  for (const PowerOutcome& outcome : outcomes) {
    if (!outcome.state || json) continue;
    (outcome.changed ? changed : unchanged).push_back(outcome.name);
    state = power_word(outcome);
  }
  if (!changed.empty()) print_line(compose("{} {}.", done, format_host_list(changed)));
  if (!unchanged.empty())
    print_line(compose("Already {}: {}.", state, format_host_list(unchanged)));
  return finish_power_report(outcomes, json);
}

Error empty_host_list() { return {"the host list is empty; name the machines, as in n[1-4]"}; }

int report_bmc_failures(const std::vector<std::pair<std::string, std::string>>& failures) {
  Folding causes;
  for (const auto& [name, cause] : failures) causes.add(name, cause);
  causes.print(Folding::Stream::Err, "rota: ");
  return failures.empty() ? 0 : kFailure;
}

}  // namespace rota::cli::admin

#include "cli/fleet/fleet_json.h"

#include "cli/fleet/folding.h"
#include "cli/json_values.h"

namespace rota::cli {
namespace {

Json reach_json(const client::HostOutcome& outcome, bool ok, const std::string& error) {
  Json json;
  json["node"] = outcome.host;
  json["ok"] = ok;
  json["reached_by"] = was_reached(outcome) ? Json(outcome.by_ssh ? "ssh" : "agent") : Json();
  json["error"] = text_or_null(error);
  return json;
}

}  // namespace

std::string exec_json(const client::HostOutcome& outcome) {
  Json json =
      reach_json(outcome, why_it_failed(outcome).empty(), outcome.error.value_or(Error{}).message);
  json["exit_code"] = outcome.error ? Json() : Json(outcome.exit.shell_status());
  json["stdout"] = outcome.out;
  json["stderr"] = outcome.err;
  return text_of(json);
}

std::string sync_json(const SyncedHost& host, const std::vector<SyncSource>& sources) {
  Json json = reach_json(host.outcome, host.ok(), host.failure());
  Json changes = Json::array();
  Json failures = Json::array();
  for (const auto& [index, finding] : host.findings) {
    const bool failed = finding.change == SyncChange::Failed;
    Json& item = (failed ? failures : changes).emplace_back();
    item["path"] = sources[index].entry.path;
    item[failed ? "error" : "change"] = failed ? finding.error : name_of(finding.change);
  }
  json["changes"] = std::move(changes);
  json["failures"] = std::move(failures);
  return text_of(json);
}

}  // namespace rota::cli

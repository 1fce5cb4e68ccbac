#include "cli/json.h"

#include "cli/json_list.h"
#include "cli/json_values.h"
#include "model/device_text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

Json resources_json(const Resources& resources) {
  Json json;
  json["cpus"] = resources.cpus;
  json["gpus"] = resources.gpus;
  json["memory_mib"] = resources.memory;
  json["scratch_mib"] = resources.scratch;
  return json;
}

Json mark_json(const std::optional<NodeMark>& mark) {
  Json json;
  if (!mark) return json;
  json["reason"] = mark->reason;
  json["by"] = text_or_null(mark->by);
  json["at"] = time_or_null(mark->at);
  return json;
}

Json error_or_null(const std::optional<Error>& error) {
  return error ? Json(error->message) : Json();
}

}  // namespace

std::string node_json(const NodeView& node) {
  Json json;
  json["name"] = node.name;
  json["state"] = node_state_name(node.state);
  json["reason"] = text_or_null(node.reason);
  json.update(resources_json(node.total));
  json["used"] = resources_json(node.used);
  json["share"] = node.share;
  json["features"] = node.features;
  json["jobs"] = node.jobs;
  json["reservations"] = node.reservations;
  json["drain"] = mark_json(node.drain);
  json["fault"] = mark_json(node.fault);
  json["illness"] = mark_json(node.illness);
  json["networks"] = Json::object();
  for (const NetworkAddress& on : node.networks) json["networks"][on.network] = on.address;
  const bool ends = node.allocation && node.allocation->until < kNever;
  json["allocation"] = node.allocation ? Json(node.allocation->id) : Json();
  json["until"] = ends ? Json(format_rfc3339(node.allocation->until)) : Json();
  json["load"] = node.load ? Json(node.load->load_percent / 100.0) : Json();
  json["free_memory_mib"] = node.load ? Json(node.load->free_memory) : Json();
  json["load_at"] = node.load ? Json(format_rfc3339(node.load->at)) : Json();
  return text_of(json);
}

std::string node_result_json(const wire::NodeResult& result) {
  Json json;
  json["name"] = result.name;
  json["ok"] = !result.error;
  json["error"] = error_or_null(result.error);
  json["join"] = text_or_null(result.join_line);
  return text_of(json);
}

std::string audit_json(const AuditEntry& entry) {
  Json json;
  json["at"] = time_or_null(entry.at);
  json["user"] = entry.user;
  json["host"] = text_or_null(entry.host);
  json["action"] = entry.action;
  return text_of(json);
}

std::string operation_json(const wire::OperationSummary& operation) {
  Json json;
  json["name"] = operation.name;
  json["description"] = text_or_null(operation.description);
  return text_of(json);
}

std::string operation_result_json(const wire::OperationResult& result) {
  Json json;
  json["node"] = result.node;
  json["ok"] = !result.error && result.exit.shell_status() == 0;
  json["error"] = error_or_null(result.error);
  json["exit_code"] = result.error ? Json() : Json(result.exit.shell_status());
  json["output"] = result.output;
  return text_of(json);
}

std::string device_json(const std::string& node, const DeviceStatus& device) {
  Json json;
  json["node"] = node;
  json["index"] = device.index;
  json["id"] = device.id;
  json["kind"] = device.kind;
  json["model"] = text_or_null(device.model);
  json["files"] = device.files;
  json["state"] = readiness_name(device.readiness);
  json["reason"] = text_or_null(device.reason);
  json["job"] = text_or_null(device.job);
  json["utilisation"] = number_or_null(device.utilisation);
  json["memory_used_mib"] = number_or_null(device.memory_used);
  json["memory_total_mib"] = number_or_null(device.memory_total);
  json["power_state"] = text_or_null(device.power_state);
  json["milliwatts"] = number_or_null(device.milliwatts);
  json["processes"] = Json::array();
  for (const DeviceProcess& process : device.processes) {
    json["processes"].push_back({{"pid", process.pid},
                                 {"uid", number(process.user)},
                                 {"command", process.command},
                                 {"memory_mib", number_or_null(process.memory)}});
  }
  json["ended"] = device.ended;
  return text_of(json);
}

std::string outcome_json(const Result<void>& outcome) {
  Json json;
  json["ok"] = outcome.has_value();
  json["error"] = outcome ? Json() : Json(outcome.error().message);
  return text_of(json);
}

std::string control_json(const ControlResult& result) {
  Json json;
  json["job"] = result.job;
  json["ok"] = !result.error;
  json["error"] = error_or_null(result.error);
  return text_of(json);
}

std::string log_json(const JobView& view, const std::string& path, const std::string& text) {
  Json json;
  json["id"] = number(view.job.id);
  json["label"] = job_label(view.job);
  json["state"] = state_name(view.job.state);
  json["path"] = text_or_null(path);
  json["text"] = text;
  return text_of(json);
}

void print_json_list(const std::vector<std::string>& elements) {
  JsonList list;
  for (const std::string& element : elements) list.add(element);
  list.finish();
}

}  // namespace rota::cli

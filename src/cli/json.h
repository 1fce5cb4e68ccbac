// What --json prints. docs/commands.md lists the fields; scripts rely on them, so only add to them.
// Each text is one line. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <string>
#include <vector>

#include "model/control.h"
#include "wire/requests.h"

namespace rota::cli {

std::string job_json(const JobView& view);
// The job's fields, with `alternatives` and `remarks`.
std::string accepted_json(const wire::Accepted& accepted);
std::string quote_json(const Quote& quote, const std::vector<std::string>& warnings);
std::string node_json(const NodeView& node);
std::string node_result_json(const wire::NodeResult& result);
std::string audit_json(const AuditEntry& entry);
std::string operation_json(const wire::OperationSummary& operation);
std::string operation_result_json(const wire::OperationResult& result);
std::string device_json(const std::string& node, const DeviceStatus& device);
std::string outcome_json(const Result<void>& outcome);
std::string control_json(const ControlResult& result);
std::string log_json(const JobView& view, const std::string& path, const std::string& text);

// An array, with one element on each line.
void print_json_list(const std::vector<std::string>& elements);
// An object for one job, and an array for several.
void print_jobs_json(const std::vector<JobView>& views);

}  // namespace rota::cli

#include "compat/pbs_status/node_marks.h"

#include <map>

#include "cli/output.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

constexpr std::string_view kUnexplained = "set offline with pbsnodes";

std::string drain_reason(const NodeView& node, const NodeMarks& marks) {
  const bool has_note = node.drain && node.drain->reason != kUnexplained;
  const std::string note = marks.note.value_or(has_note ? node.drain->reason : "") + marks.appended;
  return trim(note).empty() ? std::string{kUnexplained} : note;
}

int report_unmarked(std::string_view node, std::string_view why) {
  cli::remark(compose("Error marking node {} - {}", node, why));
  return 1;
}

}  // namespace

int mark_nodes(PbsServer& server, const std::vector<const NodeView*>& nodes,
               const NodeMarks& marks) {
  const bool has_text = !marks.note.value_or("").empty() || !marks.appended.empty();
  if (marks.clear && has_text) report_pbs("pbsnodes", "only a node that is offline keeps a note");
  int status = 0;
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const NodeView* node : nodes) {
    if (marks.clear || marks.offline || node->drain) {
      by_reason[marks.clear ? "" : drain_reason(*node, marks)].push_back(node->name);
    } else if (has_text) {
      status = report_unmarked(node->name, "only a node that is offline keeps a note; add -o");
    }
  }
  for (const auto& [reason, names] : by_reason) {
    const Result<std::vector<wire::NodeResult>> results = server.connection.change_nodes(
        {.action = marks.clear ? wire::NodeAction::Resume : wire::NodeAction::Drain,
         .names = names,
         .reason = reason});
    if (!results) return report_pbs_failure("pbsnodes", results.error(), server.cluster.pbs);
    for (const wire::NodeResult& result : *results) {
      if (result.error) status = report_unmarked(result.name, result.error->message);
    }
  }
  return status;
}

}  // namespace rota::compat::pbs_status

// PBS Pro's `pbsnodes -S`: a line for each node.
#pragma once

#include <string>

#include "compat/pbs_status/node_record.h"
#include "compat/pbs_status/record_printer.h"

namespace rota::compat::pbs_status {

struct SummaryStyle {
  bool jobs = false;   // What is free and which jobs run, in place of what the node has.
  bool uncut = false;  // Every state, and names however long.
};

std::string_view summary_heading(const SummaryStyle& style);
// With the names that `format` has for the columns.
Record summary_record(const NodeView& node, const Tenants& tenants, const SummaryStyle& style,
                      RecordFormat format);
std::string summary_row(const Record& summary, const SummaryStyle& style);

}  // namespace rota::compat::pbs_status

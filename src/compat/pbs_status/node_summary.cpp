#include "compat/pbs_status/node_summary.h"

#include <algorithm>
#include <array>

#include "compat/pbs_status/cells.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

constexpr std::int64_t kMostInSummary = 999;

void add_holdings(Record& record, const NodeView& node, bool json) {
  record.add("OS", "--");
  record.add("hardware", "--");
  record.add("host", node.name);
  record.add("queue", "--");
  record.add(json ? "Memory" : "mem", short_size_text(node.total.memory, kMostInSummary));
  record.add_number("ncpus", node.total.cpus);
  record.add_number("nmics", 0);
  record.add_number("ngpus", node.total.gpus);
  record.add("comment", node.reason.empty() ? "--" : node.reason);
}

void add_load(Record& record, const NodeView& node, const Tenants& tenants, RecordFormat format) {
  const bool json = format == RecordFormat::Json;
  const auto add_free = [&](std::string_view name, const auto& free, const auto& total) {
    record.add(compose("{}{}", name, json ? " f/t" : "(f/t)"), compose("{}/{}", free, total));
  };
  const Resources free = node.total - node.used;
  record.add_number(json ? "Total Jobs" : "njobs", std::ssize(tenants));
  record.add_number(json ? "Running Jobs" : "run", std::ssize(tenants));
  record.add_number(json ? "Suspended Jobs" : "susp", 0);
  add_free("mem", short_size_text(std::max<Mebibytes>(free.memory, 0), kMostInSummary),
           short_size_text(node.total.memory, kMostInSummary));
  add_free("ncpus", free.cpus, node.total.cpus);
  add_free("nmics", 0, 0);
  add_free("ngpus", free.gpus, node.total.gpus);
  std::vector<std::string> ids;
  ids.reserve(tenants.size());
  for (const Tenant& tenant : tenants) {
    ids.push_back(format == RecordFormat::Text ? tenant.id.substr(0, tenant.id.find('.'))
                                               : tenant.id);
  }
  record.add("jobs", ids.empty() ? "--" : join(ids, ","), Attribute::Kind::Jobs);
}

}  // namespace

std::string_view summary_heading(const SummaryStyle& style) {
  if (style.jobs) {
    return "                                                        mem       ncpus   nmics   "
           "ngpus\n"
           "vnode           state           njobs   run   susp      f/t        f/t     f/t     f/t "
           "  jobs\n"
           "--------------- --------------- ------ ----- ------ ------------ ------- ------- "
           "------- -------\n";
  }
  return "vnode           state           OS       hardware host            queue        mem     "
         "ncpus   nmics   ngpus  comment\n"
         "--------------- --------------- -------- -------- --------------- ---------- -------- "
         "------- ------- ------- ---------\n";
}

Record summary_record(const NodeView& node, const Tenants& tenants, const SummaryStyle& style,
                      RecordFormat format) {
  const bool json = format == RecordFormat::Json;
  const std::string states = node_states(node, true);
  Record record{.name = node.name};
  record.add(json ? "State" : "state", style.uncut ? states : states.substr(0, states.find(',')));
  style.jobs ? add_load(record, node, tenants, format) : add_holdings(record, node, json);
  return record;
}

std::string summary_row(const Record& summary, const SummaryStyle& style) {
  constexpr std::array<int, 10> kHoldings{-15, -8, -8, -15, -10, 8, 7, 7, 7, 0};
  constexpr std::array<int, 10> kLoad{-15, 6, 5, 6, 12, 7, 7, 7, 0};
  const auto cell = [&style](const std::string& text, int width) {
    const bool cuts = width < 0 && !style.uncut;
    return row_of({{cuts ? cut_to(text, static_cast<std::size_t>(-width)) : text, width}});
  };
  std::string row = cell(summary.name, -15);
  for (std::size_t index = 0; index < summary.attributes.size(); ++index)
    row += ' ' + cell(summary.attributes[index].value, (style.jobs ? kLoad : kHoldings).at(index));
  return row;
}

}  // namespace rota::compat::pbs_status

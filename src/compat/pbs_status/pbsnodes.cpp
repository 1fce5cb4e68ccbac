#include <algorithm>
#include <array>

#include "cli/output.h"
#include "compat/pbs_status/cells.h"
#include "compat/pbs_status/commands.h"
#include "compat/pbs_status/job_listing.h"
#include "compat/pbs_status/node_marks.h"
#include "compat/pbs_status/node_summary.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

using Nodes = std::vector<const NodeView*>;

struct PbsnodesLine {
  NodeMarks marks;
  RecordStyle style{.unwrapped = true};
  SummaryStyle summary_style;
  std::string server;
  bool list = false;
  bool notes = false;
  bool xml = false;
  bool summary = false;
};

// A word after -l, and the states of which a node must have one. Without any, it is for all.
struct StateGroup {
  std::string_view word;
  std::string_view states;
  bool inverted = false;
};
constexpr StateGroup kOutOfService{"", "down,offline,state-unknown"};
constexpr auto kStateGroups = std::to_array<StateGroup>({
    {"all", "", true},
    {"up", kOutOfService.states, true},
    {"active", "busy,job-busy,job-exclusive"},
    {"down", "down,state-unknown"},
    {"free", "free"},
    {"offline", "offline"},
    {"busy", "busy"},
    {"job-exclusive", "job-exclusive"},
    {"job-busy", "job-busy"},
    {"state-unknown", "state-unknown"},
    {"unknown", "state-unknown"},
    {"job-sharing", ""},
    {"reserve", ""},
    {"time-shared", ""},
});

std::vector<client::Option> pbsnodes_options(PbsnodesLine& line) {
  using client::set_flag;
  const auto parse_note = [](std::string_view text) {
    return Result<std::string>{text == "n" ? "" : text};
  };
  return {
      {"", 'a', "", "every attribute of the nodes", client::no_effect()},
      {"", 'x', "", "the same, as XML", set_flag(line.xml)},
      format_option(line.style),
      delimiter_option(line.style),
      {"", 'l', "", "those out of service, or in the state that follows: free, up, all, ...",
       set_flag(line.list)},
      {"", 'n', "", "with -l, also their notes", set_flag(line.notes)},
      {"", 'S', "", "a line for each node", set_flag(line.summary)},
      {"", 'j', "", "with -S, what is free and which jobs run", set_flag(line.summary_style.jobs)},
      {"", 'L', "", "with -S, cut nothing short", set_flag(line.summary_style.uncut)},
      {"", 'o', "", "drain the nodes", set_flag(line.marks.offline)},
      {"", 'c', "", "resume them", set_flag(line.marks.clear)},
      {"", 'r', "", "the same", set_flag(line.marks.clear)},
      {"", 'N', "NOTE", "why they are drained", client::set_parsed(line.marks.note, parse_note)},
      {"", 'C', "NOTE", "the same", client::set_text(line.marks.note)},
      {"", 'A', "TEXT", "add to the note", client::set_text(line.marks.appended)},
      {"", 's', "SERVER", "", client::set_text(line.server)},
      client::ignored_option("", 'H'),
      client::ignored_option("", 'q'),
      client::ignored_option("", 'v'),
      client::refused_option("", 'd', "", "drain a node with -o, or ask why one is down with -ln"),
      client::refused_option("", 'm', "STATE", "it does not change a node's power state"),
      client::refused_option("", 'p', "", "use `rota node remove`")};
}

Result<void> check_pbsnodes_line(const PbsnodesLine& line,
                                 const std::vector<std::string>& operands) {
  const bool has_format = line.style.format != RecordFormat::Text;
  if (line.marks.offline && line.marks.clear) return fail("-o drains and -c resumes; keep one");
  if (line.notes && !line.list) return fail("-n requires -l");
  if (line.xml && (line.summary || has_format))
    return fail("-x has a layout of its own; leave out -S and -F");
  if (line.list && (line.xml || line.summary || has_format))
    return fail("-l has a layout of its own; leave out -x, -S and -F");
  if (std::ranges::count(operands, "") > 0) return fail("a node's name is empty");
  if (!line.marks.any()) return {};
  if (line.list || line.xml || line.summary) return fail("change nodes or list them, but not both");
  return operands.empty() ? fail("name the nodes, as in `pbsnodes -o n1`") : Result<void>{};
}

StateGroup take_state_group(std::vector<std::string>& operands) {
  if (operands.empty()) return kOutOfService;
  const auto* group = std::ranges::find(kStateGroups, lower_case(operands[0]), &StateGroup::word);
  if (group == kStateGroups.end()) return kOutOfService;
  operands.erase(operands.begin());
  return *group;
}

// Each operand is a name or :PROPERTY. False if one of them selects nothing.
bool select_nodes(const std::vector<NodeView>& all, const std::vector<std::string>& operands,
                  bool pro, Nodes& selected) {
  bool found_all = true;
  for (const std::string& word : operands.empty() ? std::vector<std::string>{":ALL"} : operands) {
    const std::size_t before = selected.size();
    for (const NodeView& node : all) {
      const bool by_property =
          word.starts_with(':') && std::ranges::count(node.features, word.substr(1)) > 0;
      if (word == ":ALL" || by_property || node.name == word) selected.push_back(&node);
    }
    if (selected.size() > before) continue;
    found_all = false;
    if (word.starts_with(':')) {
      report_pbs("pbsnodes", operands.empty() ? "No nodes found"
                                              : "no node has the property " + word.substr(1));
    } else {
      cli::remark(pro ? compose("Node: {},  Error: Unknown node", word)
                      : compose("pbsnodes: Unknown node {}; `pbsnodes -l all` lists them", word));
    }
  }
  return found_all;
}

void list_states(const Nodes& nodes, const StateGroup& group, bool notes, bool pro) {
  const std::vector<std::string_view> wanted = split(group.states, ',');
  for (const NodeView* node : nodes) {
    const std::string states = node_states(*node, pro);
    const std::vector<std::string_view> own = split(states, ',');
    if ((std::ranges::find_first_of(own, wanted) != own.end()) == group.inverted) continue;
    if (pro || (notes && !node->reason.empty())) {
      cli::print_line(
          row_of({{node->name, -20}, {states, pro ? 0 : -26}, {printable(node->reason)}}));
    } else {
      cli::print_line(row_of({{node->name, -20}, {states}}));
    }
  }
}

Result<void> describe_nodes(PbsServer& server, const Nodes& nodes, const PbsnodesLine& line) {
  Result<std::map<std::string, Tenants>> tenants = find_tenants(server);
  if (!tenants) return pass_on(tenants);
  RecordStyle style = line.style;
  if (line.xml) style.format = RecordFormat::Xml;
  const bool is_text = style.format == RecordFormat::Text;
  const bool in_pro_words = is_text ? server.is_pro() : !line.xml;
  Subject subject = kNodes;
  if (line.summary) subject.dsv_heading = "vnode=";
  RecordPrinter printer{server.cluster, subject, style};
  if (line.summary && is_text) cli::print(summary_heading(line.summary_style));
  for (const NodeView* node : nodes) {
    const Tenants& jobs = (*tenants)[node->name];
    if (!line.summary) {
      printer.print(in_pro_words ? pro_node_record(*node, jobs) : torque_node_record(*node, jobs));
      continue;
    }
    const Record summary = summary_record(*node, jobs, line.summary_style, style.format);
    is_text ? cli::print_line(summary_row(summary, line.summary_style)) : printer.print(summary);
  }
  printer.finish();
  return {};
}

}  // namespace

int pbsnodes(const std::vector<std::string>& arguments) {
  PbsnodesLine line;
  client::Command command{
      .name = "pbsnodes",
      .usage = "[OPTIONS] [NODE... | :PROPERTY]",
      .summary = "Lists Rota's nodes in the layout of Torque or PBS Pro. Admins can drain them.",
      .options = pbsnodes_options(line)};
  auto words = read_pbs_line(command, arguments);
  if (!words) return std::min(words.error(), 1);
  if (const Result<void> sound = check_pbsnodes_line(line, words->operands); !sound)
    return report_pbs("pbsnodes", sound.error().message);
  auto server = open_pbs_server("pbsnodes", {'@' + line.server});
  if (!server) return server.error();
  if (!read_destination("pbsnodes", '@' + line.server, server->cluster)) return 1;
  const Result<std::vector<NodeView>> all = server->connection.nodes();
  if (!all) return report_pbs("pbsnodes", all.error().message);

  const StateGroup group = line.list ? take_state_group(words->operands) : kOutOfService;
  Nodes nodes;
  const int status = select_nodes(*all, words->operands, server->is_pro(), nodes) ? 0 : 1;
  if (nodes.empty()) return status;
  if (line.marks.any()) return std::max(status, mark_nodes(*server, nodes, line.marks));
  if (line.list) {
    list_states(nodes, group, line.notes, server->is_pro());
    return status;
  }
  const Result<void> described = describe_nodes(*server, nodes, line);
  return described ? status : report_pbs("pbsnodes", described.error().message);
}

}  // namespace rota::compat::pbs_status

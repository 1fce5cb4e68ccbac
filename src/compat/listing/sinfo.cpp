#include <algorithm>
#include <set>

#include "cli/output.h"
#include "compat/listing/display.h"
#include "compat/listing/fields.h"
#include "compat/listing/node_groups.h"
#include "compat/listing/sorted_lines.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat {
namespace listing {
namespace {

constexpr std::size_t kLeastNameWidth = 9;

struct NodeWishes {
  Display display;
  Wanted queues;
  Wanted nodes;
  std::function<bool(const SlurmNodeState&)> states;  // Empty is all.
  bool all_queues = false;
  bool dead = false;
  bool responding = false;
  bool exact = false;
  bool each_node = false;
  bool reasons = false;
  bool summary = false;
  bool reservations = false;
};

std::vector<client::Option> sinfo_options(NodeWishes& wishes) {
  const auto hide = [&wishes](std::string_view) {
    wishes.all_queues = false;
    return Result<void>{};
  };
  return with_display_options(
      {{"Node", 'N', "", "print a line for each node and queue",
        client::set_flag(wishes.each_node)},
       {"summarize", 's', "", "print a line for each queue", client::set_flag(wishes.summary)},
       {"list-reasons", 'R', "", "say why nodes are down or drained",
        client::set_flag(wishes.reasons)},
       {"reservation", 'T', "", "list the reservations", client::set_flag(wishes.reservations)},
       {"exact", 'e', "", "join only nodes of equal size", client::set_flag(wishes.exact)},
       {"partition", 'p', "QUEUES", "these queues", set_words(wishes.queues)},
       {"nodes", 'n', "NODES", "these nodes", set_hosts(wishes.nodes)},
       {"states", 't', "STATES", "the nodes in these states, as in idle,mix",
        client::set_parsed(wishes.states, parse_node_states)},
       {"responding", 'r', "", "the nodes that answer", client::set_flag(wishes.responding)},
       {"dead", 'd', "", "the nodes that do not", client::set_flag(wishes.dead)},
       {"all", 'a', "", "also the queues that you may not use",
        client::set_flag(wishes.all_queues)},
       {"hide", 0, "", "", hide},
       client::ignored_option("future", 'F')},
      wishes.display, "`rota nodes --json` prints the nodes as JSON");
}

// The columns for the names of queues and nodes are as wide as the longest.
std::string usual_node_format(const NodeWishes& wishes, std::size_t queue, std::size_t node) {
  const bool long_form = wishes.display.long_form;
  if (wishes.summary) return compose("%{}P %.5a %.10l %.16F %N", queue);
  if (wishes.each_node) {
    return compose("%{}N %.6D %.{}P {}", node, queue,
                   long_form ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
  }
  if (wishes.reasons) return long_form ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
  if (long_form) return compose("%{}P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N", queue);
  return variable("SINFO_FORMAT").value_or(compose("%{}P %.5a %.10l %.6D %.6t %N", queue));
}

// `layout`, or if that is a usual one, the same with room for the names in `groups`.
Result<Layout> fitted_layout(const NodeWishes& wishes, const Catalog& catalog, const Layout& layout,
                             const std::vector<NodeGroup>& groups) {
  if (wishes.display.letters || wishes.display.names) return layout;
  std::size_t queue = kLeastNameWidth;
  std::size_t node = kLeastNameWidth;
  for (const NodeGroup& group : groups) {
    queue = std::max(queue, field_of<NodeGroup>(*catalog.find('P')).text(group).size());
    if (!group.nodes.empty()) node = std::max(node, group.nodes.front().view->name.size());
  }
  const std::string format = usual_node_format(wishes, queue, node);
  if (format == usual_node_format(wishes, kLeastNameWidth, kLeastNameWidth)) return layout;
  return Layout::by_letters(format, catalog);
}

// Without --all or --partition, those that the caller may use.
Result<Wanted> shown_queues(client::Connection& cluster, const ClusterView& outline,
                            const NodeWishes& wishes) {
  const auto is_open = [](const QueueOutline& queue) { return queue.who.empty(); };
  if (wishes.queues || wishes.all_queues || std::ranges::all_of(outline.queues, is_open)) {
    return wishes.queues;
  }
  const Result<RightsView> rights = cluster.call<RightsView>(wire::RightsRequest{});
  if (!rights) return pass_on(rights);
  if (rights->admin) return Wanted{};
  Wanted usable{std::in_place};
  for (const QueueView& queue : rights->queues) usable->push_back(queue.name);
  return usable;
}

bool has_wanted_state(const NodeWishes& wishes, const SlurmNodeState& state) {
  if (state.not_responding ? wishes.responding : wishes.dead) return false;
  if (wishes.states) return wishes.states(state);
  return !wishes.reasons || state.drain || state.base == SlurmNodeState::Base::Down;
}

void print_reservations(const std::vector<ReservationView>& views, bool with_heading) {
  if (views.empty()) return cli::print_line("No reservations in the system");
  std::size_t width = kLeastNameWidth;
  for (const ReservationView& view : views) width = std::max(width, view.reservation.name.size());
  const auto print = [width](std::string_view name, std::string_view state, std::string_view begin,
                             std::string_view end, std::string_view length,
                             std::string_view nodes) {
    cli::print(compose("{:{}}  {:>8}  {:>19}  {:>19}  {:>11}  {}\n", name, width, state, begin, end,
                       length, nodes));
  };
  if (with_heading) print("RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST");
  for (const ReservationView& view : views) {
    const Interval& window = view.next;
    print(printable(view.reservation.name), window.begin <= wall_clock() ? "ACTIVE" : "INACTIVE",
          slurm_time(window.begin), slurm_time(window.end), slurm_clock(window.end - window.begin),
          format_host_list(view.node_names));
  }
}

struct NodeReport {
  const NodeWishes& wishes;
  const Catalog& catalog;
  const Layout& layout;
  const std::vector<SortTerm>& order;

  Result<void> print(client::Connection& cluster, const std::string& title) const {
    const Result<ClusterSurvey> survey = survey_cluster(cluster);
    if (!survey) return pass_on(survey);
    if (wishes.reservations) {
      cli::print(title);
      print_reservations(survey->reservations, !wishes.display.no_header);
      return {};
    }
    const Result<Wanted> queues = shown_queues(cluster, survey->cluster, wishes);
    if (!queues) return pass_on(queues);
    std::set<std::string_view> named;
    if (wishes.nodes) named.insert(wishes.nodes->begin(), wishes.nodes->end());
    const Grouping grouping{
        .shows_queue = [&](const QueueOutline& queue) { return admits(*queues, queue.name); },
        .shows_node =
            [&](const GroupedNode& node) {
              return (!wishes.nodes || named.contains(node.view->name)) &&
                     has_wanted_state(wishes, node.state);
            },
        .each_node = wishes.each_node,
        .exact = wishes.exact};
    const std::vector<NodeGroup> groups = group_nodes(*survey, layout, grouping);
    const Result<Layout> fitted = fitted_layout(wishes, catalog, layout, groups);
    if (!fitted) return pass_on(fitted);
    SortedLines lines{*fitted, order};
    for (const NodeGroup& group : groups) lines.add(group);
    cli::print(title);
    if (!wishes.display.no_header) cli::print(fitted->heading());
    lines.print();
    return {};
  }
};

}  // namespace
}  // namespace listing

int sinfo(const std::vector<std::string>& arguments) {
  listing::NodeWishes wishes;
  const client::Command command{.name = "sinfo",
                                .usage = "[OPTIONS]",
                                .summary = "Lists Rota's queues and nodes in Slurm's layout.",
                                .options = listing::sinfo_options(wishes),
                                .foreign = true};
  const auto line = listing::read_line_over_variables(command, arguments,
                                                      {{"SINFO_ALL", "all"},
                                                       {"SINFO_PARTITION", "partition"},
                                                       {"SINFO_SORT", "sort"},
                                                       {"SLURM_CLUSTERS", "clusters"}});
  if (!line) return line.error();
  const listing::Display& display = wishes.display;
  const listing::Catalog catalog = listing::node_catalog();
  if (print_field_help(display, catalog, listing::node_state_names())) return 0;
  const Result<listing::Layout> layout =
      chosen_layout(display, catalog,
                    usual_node_format(wishes, listing::kLeastNameWidth, listing::kLeastNameWidth));
  if (!layout) return report_as("sinfo", layout.error().message);
  const auto order = parse_order(display.sort.value_or(wishes.each_node ? "N" : "#P,-t"), catalog);
  if (!order) return report_as("sinfo", order.error().message);

  const listing::NodeReport report{wishes, catalog, *layout, *order};
  return print_rounds("sinfo", display,
                      [&report](client::Connection& cluster, const std::string& title, bool) {
                        const Result<void> printed = report.print(cluster, title);
                        return printed ? 0
                                       : listing::report_unreachable(
                                             "sinfo", "slurm_load_partitions:", printed.error());
                      });
}

}  // namespace rota::compat

#include "client/clusters.h"

#include <set>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "client/bidding.h"
#include "model/text.h"

namespace rota::cli {
namespace {

struct ClusterLoad {
  std::size_t nodes = 0;
  std::size_t nodes_in_service = 0;
  std::int64_t cpus = 0;
  std::int64_t used_cpus = 0;
  std::int64_t gpus = 0;
  std::size_t running_jobs = 0;
};

struct ClusterRow {
  client::KnownCluster cluster;
  bool is_default = false;
  Result<ClusterLoad> load;
};

ClusterLoad load_of(const std::vector<NodeView>& nodes) {
  ClusterLoad load{.nodes = nodes.size()};
  std::set<std::string_view> jobs;
  for (const NodeView& node : nodes) {
    if (node.state == NodeState::Idle || node.state == NodeState::Mixed ||
        node.state == NodeState::Allocated || node.state == NodeState::Completing ||
        node.state == NodeState::Asleep || node.state == NodeState::Waking) {
      ++load.nodes_in_service;
    }
    load.cpus += node.total.cpus;
    load.used_cpus += std::min(node.used.cpus, node.total.cpus);
    load.gpus += node.total.gpus;
    jobs.insert(node.jobs.begin(), node.jobs.end());
  }
  load.running_jobs = jobs.size();
  return load;
}

// `first` answers the request for the first part of the nodes, which is usually all of them.
Result<ClusterLoad> measure_cluster(const std::string& socket,
                                    const Result<wire::Response>& first) {
  if (!first) return pass_on(first);
  const auto* list = std::get_if<wire::NodeList>(&*first);
  if (list != nullptr && !list->next) return load_of(list->nodes);
  return client::Connection{socket, client::kBiddingTime}.nodes().map(load_of);
}

std::vector<ClusterRow> survey_clusters(const std::vector<client::KnownCluster>& defaults) {
  const std::vector<client::KnownCluster> known = client::known_clusters();
  std::vector<client::Question> questions;
  questions.reserve(known.size());
  for (const auto& cluster : known) questions.push_back({cluster.socket, wire::NodesRequest{0}});
  const std::vector<Result<wire::Response>> answers = client::ask_at_once(questions);
  std::vector<ClusterRow> rows;
  for (std::size_t at = 0; at < known.size(); ++at) {
    const bool is_default =
        std::ranges::count(defaults, known[at].name, &client::KnownCluster::name) > 0;
    rows.push_back({known[at], is_default, measure_cluster(known[at].socket, answers[at])});
  }
  std::ranges::sort(rows, {}, [](const ClusterRow& row) { return row.cluster.name; });
  return rows;
}

std::string cluster_json(const ClusterRow& row) {
  const auto figure = [&row](auto member) { return row.load ? Json((*row.load).*member) : Json(); };
  return text_of({{"name", row.cluster.name},
                  {"default", row.is_default},
                  {"personal", row.cluster.personal},
                  {"socket", row.cluster.socket},
                  {"reachable", row.load.has_value()},
                  {"error", row.load ? Json() : Json(row.load.error().message)},
                  {"nodes", figure(&ClusterLoad::nodes)},
                  {"nodes_in_service", figure(&ClusterLoad::nodes_in_service)},
                  {"cpus", figure(&ClusterLoad::cpus)},
                  {"used_cpus", figure(&ClusterLoad::used_cpus)},
                  {"gpus", figure(&ClusterLoad::gpus)},
                  {"running_jobs", figure(&ClusterLoad::running_jobs)}});
}

void add_cluster_row(Table& table, const ClusterRow& row) {
  std::vector<std::string> notes;
  if (row.is_default) notes.emplace_back("default");
  if (row.cluster.personal) notes.emplace_back("personal");
  if (!row.load) {
    notes.push_back("unreachable: " + row.load.error().message);
    return table.add_row({row.cluster.name, "-", "-", "-", "-", "-", "-", join(notes, ", ")});
  }
  const ClusterLoad& load = *row.load;
  table.add_row({row.cluster.name, std::to_string(load.nodes),
                 std::to_string(load.nodes_in_service), std::to_string(load.cpus),
                 std::to_string(load.gpus),
                 load.cpus == 0 ? "-" : compose("{}%", load.used_cpus * 100 / load.cpus),
                 std::to_string(load.running_jobs), join(notes, ", ")});
}

}  // namespace

int clusters(const std::vector<std::string>& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota clusters",
      .usage = "[OPTIONS]",
      .summary =
          "Lists the clusters that this host reaches, with the size and the load of each. Other\n"
          "commands take --cluster NAME; `rota defaults --cluster NAME` changes the default.",
      .options = {json_option(json)},
      .operands = client::Operands::None};
  if (const auto line = read_command_line(command, arguments); !line) return line.error();
  const auto defaults = client::default_clusters();
  if (!defaults) report_notes({defaults.error().message}, {});
  const std::vector<ClusterRow> rows =
      survey_clusters(defaults.value_or(std::vector<client::KnownCluster>{}));
  Table table{{{"CLUSTER"},
               {"NODES", Table::kRight},
               {"UP", Table::kRight},
               {"CPUS", Table::kRight},
               {"GPUS", Table::kRight},
               {"LOAD", Table::kRight},
               {"RUNNING", Table::kRight},
               {"NOTE"}}};
  std::vector<std::string> objects;
  for (const ClusterRow& row : rows) {
    json ? objects.push_back(cluster_json(row)) : add_cluster_row(table, row);
  }
  if (json) {
    print_json_list(objects);
  } else if (rows.empty()) {
    remark("This host reaches no cluster; start one with `rota up`.");
  } else {
    table.print();
  }
  return 0;
}

}  // namespace rota::cli

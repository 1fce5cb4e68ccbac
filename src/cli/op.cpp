// `rota op`: runs one of the site's operations on the nodes that the caller holds.
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "client/option_values.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {
namespace {

int list_operations(client::Connection& cluster, bool json) {
  const Result<std::vector<wire::OperationSummary>> operations = cluster.operations();
  if (!operations) return report(operations.error());
  Table table{{{"OPERATION"}, {"DESCRIPTION"}}};
  std::vector<std::string> objects;
  for (const wire::OperationSummary& operation : *operations) {
    json ? objects.push_back(operation_json(operation))
         : table.add_row({operation.name, operation.description});
  }
  if (json) {
    print_json_list(objects);
  } else if (table.empty()) {
    remark("This cluster has no operations; an admin defines them under [operations.NAME].");
  } else {
    table.print();
  }
  return 0;
}

// An operation may print what other users chose, such as the names of their processes.
void print_labelled(const wire::OperationResult& result) {
  std::string_view output = result.output;
  if (output.empty()) return;
  if (output.ends_with('\n')) output.remove_suffix(1);
  for (const std::string_view line : split(output, '\n')) {
    std::vector<std::string> cells;
    for (const std::string_view cell : split(line, '\t')) cells.push_back(printable(cell));
    print_line(compose("{}: {}", result.node, join(cells, "\t")));
  }
}

// Empty if it went well.
std::string failure_of(const wire::OperationResult& result, const std::string& name) {
  if (result.error) return result.error->message;
  if (result.exit.signal != 0) {
    return compose("{} was killed by signal {}", name, client::signal_name(result.exit.signal));
  }
  return result.exit.code == 0 ? "" : compose("{} exited with status {}", name, result.exit.code);
}

int run_operation(client::Connection& cluster, const wire::OperationRequest& request, bool json) {
  const Result<std::vector<wire::OperationResult>> results = cluster.operate(request);
  if (!results) return report(results.error());
  int status = 0;
  std::vector<std::string> objects;
  for (const wire::OperationResult& result : *results) {
    json ? objects.push_back(operation_result_json(result)) : print_labelled(result);
    if (const std::string failure = failure_of(result, request.name); !failure.empty()) {
      status = report({compose("{}: {}", result.node, failure)});
    }
  }
  if (json) print_json_list(objects);
  return status;
}

}  // namespace

int op(const std::vector<std::string>& arguments) {
  wire::OperationRequest request;
  bool json = false;
  const client::Command command{
      .name = "rota op",
      .usage = "[OPTIONS] [NAME]",
      .summary =
          "Runs an operation that the admins have defined on the nodes of your running jobs, and\n"
          "prints each node's output after its name. With no NAME it lists the operations.",
      .options = {json_option(json),
                  {"job", 'j', "JOB", "only on this job's nodes",
                   client::set_parsed(request.job, parse_job_ref)},
                  {"nodelist", 'w', "HOSTS", "only on these nodes; an admin may name any",
                   client::set_parsed(request.nodes, parse_host_list)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const std::vector<std::string>& names = line->operands;
  if (names.size() > 1) {
    return report({compose("an operation takes no arguments, but {} follows its name; choose nodes "
                           "with -w or -j",
                           in_quotes(names[1]))},
                  kBadUsage);
  }
  if (!names.empty()) request.name = names.front();
  if (request.name.empty() && (!names.empty() || request.job || !request.nodes.empty())) {
    return report({"name an operation; `rota op` lists them"}, kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  return names.empty() ? list_operations(*cluster, json) : run_operation(*cluster, request, json);
}

}  // namespace rota::cli

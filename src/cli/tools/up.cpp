#include "cli/tools/up.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/personal/command.h"
#include "cli/personal/keeper.h"
#include "client/locate.h"
#include "client/typing_slips.h"
#include "config/config.h"
#include "model/file_system.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using personal::Plan;

constexpr std::uint32_t kMostNodes = 1000;

struct Wishes {
  std::uint32_t nodes = 1;
  personal::NodeSize size;
  std::optional<std::string> directory;
  std::optional<std::string> config_file;
  bool json = false;
};

Result<std::uint32_t> parse_nodes(std::string_view text) {
  Result<std::uint32_t> nodes = client::parse_count(text);
  if (!nodes || *nodes <= kMostNodes) return nodes;
  return fail("each node is a process here, so the most is {}; `rota simulate` takes any size",
              kMostNodes);
}

Result<Mebibytes> parse_node_memory(std::string_view text) {
  Result<Mebibytes> memory = parse_memory(text);
  if (memory && *memory == 0) return fail("a node needs some memory; write a size such as 16G");
  return memory;
}

client::Command describe(Wishes& wishes) {
  using client::set_parsed;
  return {
      "rota up",
      "[OPTIONS] [-- COMMAND...]",
      "Starts a personal cluster on this machine, which runs until `rota down`. With a COMMAND,\n"
      "runs that with Rota's and Slurm's commands on PATH, stops the cluster, and exits with\n"
      "the command's status.",
      {{"nodes", 'N', "N", "so many nodes, named n1 to nN (default 1)",
        set_parsed(wishes.nodes, parse_nodes)},
       {"cpus", 'c', "C", "CPUs on each node (default: this machine's)",
        set_parsed(wishes.size.cpus, [](auto text) { return client::parse_count(text); })},
       {"gpus", 0, "G", "GPUs on each node (default: this machine's)",
        set_parsed(wishes.size.gpus, [](auto text) { return client::parse_count(text, 0); })},
       {"memory", 0, "SIZE", "memory on each node (default: this machine's)",
        set_parsed(wishes.size.memory, parse_node_memory)},
       {"dir", 0, "DIR", "for its state (default ~/.local/state/rota; temporary for a COMMAND)",
        client::set_text(wishes.directory)},
       {"config", 0, "FILE", "queues, features and other settings",
        client::set_text(wishes.config_file)},
       {"json", 0, "", "describe the cluster as JSON", client::set_flag(wishes.json)}},
      client::Operands::EndOptions};
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Result<void> read_config(const std::string& file, Plan& plan) {
  Result<std::string> text = config::read_settings_text(file);
  if (!text) return pass_on(text);
  Result<Settings> settings = config::parse_settings(*text, file);
  if (!settings) return pass_on(settings);
  plan.config_text = std::move(*text);
  plan.settings = std::move(*settings);

  for (const NodeSettings& group : plan.settings.nodes) {
    std::vector<std::string> absent = group.names;
    std::erase_if(absent, [&plan](const std::string& name) {
      return std::ranges::find(plan.nodes, name) != plan.nodes.end();
    });
    if (absent.empty()) continue;
    remark(compose("{} names {}, but this cluster has only {}; --nodes N gives it n1 to nN.", file,
                   format_host_list(absent), format_host_list(plan.nodes)));
  }
  return {};
}

Result<std::string> make_temporary_directory() {
  std::string preferred = variable("TMPDIR");
  if (preferred.empty() || network_file_system(preferred)) preferred = "/tmp";
  for (const std::string& parent : {preferred, std::string{"/tmp"}}) {
    std::string path = parent + "/rota-XXXXXX";
    if (::mkdtemp(path.data()) != nullptr) return path;
  }
  return fail_errno("cannot make a temporary folder in " + preferred);
}

Result<std::string> make_directory(const Wishes& wishes, const Plan& plan) {
  if (plan.temporary) return make_temporary_directory();
  const std::string path = wishes.directory.value_or(variable("ROTA_DIR"));
  if (path.empty()) {
    return wishes.directory ? fail("--dir is empty; name a folder, or leave the option out")
                            : client::make_personal_directory();
  }
  if (const auto kind = network_file_system(path)) {
    return fail("{} is on {}, where the store is not safe; give --dir a folder on a local disk",
                path, *kind);
  }
  if (const auto made = client::make_private_directories(path); !made) return pass_on(made);
  return path;
}

Result<Plan> make_plan(const Wishes& wishes, bool detached) {
  Plan plan{.temporary = !detached && !wishes.directory, .detached = detached, .size = wishes.size};
  for (std::uint32_t node = 1; node <= wishes.nodes; ++node) {
    plan.nodes.push_back(compose("n{}", node));
  }
  if (wishes.config_file) {
    if (const auto read = read_config(*wishes.config_file, plan); !read) return pass_on(read);
  }
  const auto folder = make_directory(wishes, plan).and_then(personal::open_folder);
  if (!folder) return pass_on(folder);
  plan.folder = *folder;
  if (!detached) return plan;
  if (const Result<std::string> home = client::make_personal_directory()) {
    plan.link = compose("{}/{}", *home, client::kCurrentLink);
  }
  return plan;
}

// Commands go to the cluster that came up last, unless a variable sends them elsewhere.
void become_current(const Plan& plan) {
  ::unlink(plan.link.c_str());
  const auto reaches_it = [&plan] {
    const std::string socket = client::agent_socket();
    const auto folder = personal::open_folder(socket.substr(0, socket.rfind('/')));
    return folder && folder->path == plan.folder.path;
  };
  const bool linked = ::symlink(plan.folder.path.c_str(), plan.link.c_str()) == 0;
  if (reaches_it()) return;
  remark(compose("{}. To use this cluster, run: {}export ROTA_DIR={}",
                 linked ? "ROTA_SOCKET or ROTA_DIR sends commands elsewhere"
                        : "Commands cannot find it by themselves",
                 variable("ROTA_SOCKET").empty() ? "" : "unset ROTA_SOCKET; ",
                 client::shell_quoted(plan.folder.path)));
}

void print_json(const Plan& plan, const personal::RunningCluster& cluster) {
  using Json = nlohmann::ordered_json;
  Json nodes = Json::array();
  for (const NodeView& node : cluster.nodes) {
    nodes.push_back({{"name", node.name},
                     {"cpus", node.total.cpus},
                     {"gpus", node.total.gpus},
                     {"memory_mib", node.total.memory}});
  }
  const Json described{
      {"dir", plan.folder.path}, {"socket", plan.folder.socket()}, {"nodes", nodes}};
  print_line(described.dump(-1, ' ', false, Json::error_handler_t::replace));
  flush_output();
}

void print_summary(const Plan& plan, const personal::RunningCluster& cluster) {
  std::int64_t cpus = 0;
  for (const NodeView& node : cluster.nodes) cpus += node.total.cpus;
  print_line(compose("The cluster is up: {} ({}) with {}, in {}.",
                     counted(std::ssize(plan.nodes), "node"), format_host_list(plan.nodes),
                     counted(cpus, "CPU"), printable(plan.folder.path)));
}

}  // namespace

int up(const std::vector<std::string>& arguments) {
  Wishes wishes;
  const client::Command command = describe(wishes);
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const std::vector<std::string>& program = line->operands;
  if (!line->separated && !program.empty() && parse_unsigned(program.front())) {
    return report({compose("for {0} nodes, write: rota up --nodes {0}", program.front())},
                  kBadUsage);
  }

  personal::leave_enclosing_job();
  const Result<Plan> plan = make_plan(wishes, program.empty());
  if (!plan) return report(plan.error());
  Result<personal::RunningCluster> cluster = personal::start_cluster(*plan);
  if (!cluster) {
    if (plan->temporary) ::rmdir(plan->folder.path.c_str());  // If no keeper got to use it.
    return report(cluster.error());
  }
  if (wishes.json) print_json(*plan, *cluster);

  if (plan->detached) {
    become_current(*plan);
    if (!wishes.json) print_summary(*plan, *cluster);
    return 0;
  }
  const Result<int> status = personal::run_command(plan->folder, program);
  personal::stop_cluster(std::move(*cluster));
  return status ? *status : report(status.error());
}

}  // namespace rota::cli

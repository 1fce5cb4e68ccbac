#include "cli/tools/up.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/output.h"
#include "cli/personal/command.h"
#include "cli/personal/keeper.h"
#include "cli/personal/slurm/setup.h"
#include "client/clusters.h"
#include "client/foreign_job.h"
#include "client/locate.h"
#include "client/paths.h"
#include "client/typing_slips.h"
#include "config/config.h"
#include "model/file_system.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/environment.h"

namespace rota::cli {
namespace {

using personal::Plan;

constexpr std::uint32_t kMostNodes = 1000;
constexpr std::uint32_t kMostTestNodes = 20'000;
constexpr std::uint32_t kMostAllocations = 1000;
constexpr std::uint32_t kUsualAllocations = 4;
constexpr Duration kUsualIdleTime = std::chrono::minutes{5};

struct Wishes {
  std::optional<std::uint32_t> nodes;
  personal::NodeSize size;
  std::optional<std::string> slurm;
  std::optional<std::uint32_t> allocations;
  std::optional<Duration> idle_time;
  std::optional<std::string> directory;
  std::optional<std::string> config_file;
  bool test = false;
  bool json = false;

  bool sizes_nodes() const { return nodes || size.cpus || size.gpus || size.memory; }
};

Result<std::uint32_t> parse_nodes(std::string_view text) {
  Result<std::uint32_t> nodes = client::parse_count(text);
  if (!nodes || *nodes <= kMostTestNodes) return nodes;
  return fail(
      "each node is a process here, so the most is {}, or {} with --test; `rota simulate` takes "
      "any size",
      kMostNodes, kMostTestNodes);
}

Result<std::uint32_t> parse_allocations(std::string_view text) {
  Result<std::uint32_t> count = client::parse_count(text);
  if (!count || *count <= kMostAllocations) return count;
  return fail("the most is {}; ask for more nodes in each instead", kMostAllocations);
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
      "the command's status. Inside a Slurm allocation, the nodes are those of the allocation.",
      {{"nodes", 'N', "N", "so many nodes, named n1 to nN (default 1)",
        set_parsed(wishes.nodes, parse_nodes)},
       {"cpus", 'c', "C", "CPUs on each node (default: this machine's)",
        set_parsed(wishes.size.cpus, [](auto text) { return client::parse_count(text); })},
       {"gpus", 0, "G", "GPUs on each node (default: this machine's)",
        set_parsed(wishes.size.gpus, [](auto text) { return client::parse_count(text, 0); })},
       {"memory", 0, "SIZE", "memory on each node (default: this machine's)",
        set_parsed(wishes.size.memory, parse_node_memory)},
       {"slurm", 0, "'OPTIONS'", "get nodes from Slurm as jobs need them, by sbatch OPTIONS",
        client::set_text(wishes.slurm)},
       {"allocations", 0, "N", "with --slurm: at most so many at once (default 4)",
        set_parsed(wishes.allocations, parse_allocations)},
       {"idle", 0, "TIME", "with --slurm: give one back after so long without a job (default 5m)",
        set_parsed(wishes.idle_time,
                   [](auto text) { return parse_duration(text, BareNumber::Minutes); })},
       {"dir", 0, "DIR", "for its state (default ~/.local/state/rota; temporary for a COMMAND)",
        client::set_text(wishes.directory)},
       {"config", 0, "FILE", "queues, features and other settings",
        client::set_text(wishes.config_file)},
       {"test", 0, "", "make up the nodes: jobs are planned, but run nothing",
        client::set_flag(wishes.test)},
       {"json", 0, "", "describe the cluster as JSON", client::set_flag(wishes.json)}},
      client::Operands::EndOptions};
}

Result<void> read_config(const std::string& file, Plan& plan) {
  Result<std::string> text = config::read_settings_text(file);
  if (!text) return pass_on(text);
  Result<Settings> settings = config::parse_settings(*text, file);
  if (!settings) return pass_on(settings);
  plan.config_text = std::move(*text);
  plan.settings = std::move(*settings);
  return {};
}

void remark_on_absent_nodes(const std::string& file, const Plan& plan) {
  const std::set<std::string_view> present{plan.nodes.begin(), plan.nodes.end()};
  for (const NodeSettings& group : plan.settings.nodes) {
    std::vector<std::string> absent = group.names;
    std::erase_if(absent, [&present](const std::string& name) { return present.contains(name); });
    if (absent.empty()) continue;
    remark(compose("{} names {}, but this cluster has only {}; --nodes N gives it n1 to nN.", file,
                   format_host_list(absent), format_host_list(plan.nodes)));
  }
}

Result<void> check_wishes(const Wishes& wishes) {
  if (wishes.slurm && wishes.sizes_nodes()) {
    return fail("with --slurm it is Slurm that sizes the nodes; write, say, --slurm '-N 2 -c 8'");
  }
  if (!wishes.slurm && (wishes.allocations || wishes.idle_time)) {
    return fail("--allocations and --idle go with --slurm; add that, or leave them out");
  }
  return {};
}

// The Slurm job whose nodes are to be the cluster's.
std::optional<std::string> job_to_fill(const Wishes& wishes) {
  std::optional<std::string> job = client::enclosing_slurm_job();
  if (!job || wishes.slurm || wishes.sizes_nodes()) return std::nullopt;
  const Result<std::string> srun = personal::slurm::find_command("srun");
  if (srun) return job;
  remark(compose("This is Slurm job {}, but the cluster gets only this host: {}.", *job,
                 srun.error().message));
  return std::nullopt;
}

Result<void> take_nodes_of_file(Plan& plan) {
  std::set<std::string> names;
  for (const NodeSettings& group : plan.settings.nodes)
    names.insert(group.names.begin(), group.names.end());
  plan.nodes.assign(names.begin(), names.end());
  plan.nodes_from_file = true;
  if (names.size() <= kMostTestNodes) return {};
  return fail("[[nodes]] names {} nodes, and the most is {}; `rota simulate` takes any size",
              names.size(), kMostTestNodes);
}

Result<void> choose_nodes(const Wishes& wishes, const std::optional<std::string>& job, Plan& plan) {
  if (plan.test_mode && wishes.slurm)
    return fail("test mode makes up its nodes; leave out --slurm");
  if (plan.test_mode && !wishes.nodes && !plan.settings.nodes.empty())
    return take_nodes_of_file(plan);
  if (!plan.test_mode && wishes.nodes > kMostNodes) {
    return fail(
        "each node is a process here, so the most is {}; --test takes {}, and `rota simulate` any "
        "size",
        kMostNodes, kMostTestNodes);
  }
  if (!job && !wishes.slurm) {
    for (std::uint32_t node = 1; node <= wishes.nodes.value_or(1); ++node) {
      plan.nodes.push_back(compose("n{}", node));
    }
    return {};
  }
  personal::forget_granted_gpus();
  const std::uint32_t most = wishes.allocations.value_or(kUsualAllocations);
  const Duration idle_time = wishes.idle_time.value_or(kUsualIdleTime);
  return (job ? personal::slurm::order_step(*job)
              : personal::slurm::order_allocations(*wishes.slurm, most, idle_time))
      .map([&plan](personal::slurm::Order order) { plan.slurm = std::move(order); });
}

// Several of a user's Slurm jobs may run on one host, so each has a folder of its own.
Result<std::string> make_job_directory(const std::string& job) {
  return client::make_personal_directory().and_then([&job](const std::string& personal) {
    const std::string path = client::slurm_job_directory(personal, job);
    return client::make_private_directories(path).map([&path] { return std::string{path}; });
  });
}

Result<std::string> make_directory(const Wishes& wishes, const Plan& plan) {
  if (plan.temporary && plan.detached) return make_job_directory(plan.slurm->ticket.allocation.id);
  if (plan.temporary) return personal::make_temporary_directory();
  std::string path = wishes.directory.value_or(os::own_variable("ROTA_DIR"));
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
  Plan plan{.detached = detached, .size = wishes.size};
  if (wishes.config_file) {
    if (const auto read = read_config(*wishes.config_file, plan); !read) return pass_on(read);
  }
  plan.test_mode = wishes.test || plan.settings.test_mode;
  const std::optional<std::string> job = plan.test_mode ? std::nullopt : job_to_fill(wishes);
  const std::string named_by_variable = os::own_variable("ROTA_DIR");
  personal::leave_enclosing_job();
  // In a job of Slurm's the variable is the user's own.
  if (job && !named_by_variable.empty()) ::setenv("ROTA_DIR", named_by_variable.c_str(), 1);
  const bool job_only = job && named_by_variable.empty();
  plan.temporary = !wishes.directory && (!detached || job_only);
  if (const auto chosen = choose_nodes(wishes, job, plan); !chosen) return pass_on(chosen);
  if (wishes.config_file && !plan.slurm) remark_on_absent_nodes(*wishes.config_file, plan);
  const auto folder = make_directory(wishes, plan).and_then(personal::open_folder);
  if (!folder) return pass_on(folder);
  plan.folder = *folder;
  if (!detached || plan.temporary) return plan;
  if (const Result<std::string> home = client::make_personal_directory()) {
    plan.link = compose("{}/{}", *home, client::kCurrentLink);
  }
  return plan;
}

// Its configuration's name, else its folder's if the user chose that.
void give_name(const Wishes& wishes, const Plan& plan) {
  std::string name = plan.settings.cluster_name;
  if (name == Settings{}.cluster_name) {
    name = wishes.directory ? client::base_name(plan.folder.path) : "";
  }
  if (!client::check_cluster_name(name)) name = "personal";
  // Without a name it is still reached by ROTA_DIR.
  (void)client::name_personal_cluster(plan.folder.path, name, !plan.link.empty());
}

// Commands go to the cluster that came up last, unless a variable sends them elsewhere.
void become_current(const Plan& plan) {
  ::unlink(plan.link.c_str());
  const auto reaches_it = [&plan] {
    const std::string socket = client::chosen_socket().value_or("");
    const auto folder = personal::open_folder(socket.substr(0, socket.rfind('/')));
    return folder && folder->path == plan.folder.path;
  };
  const bool linked = ::symlink(plan.folder.path.c_str(), plan.link.c_str()) == 0;
  if (reaches_it()) return;
  if (os::own_variable("ROTA_SOCKET").empty() &&
      client::chosen_socket() != client::agent_socket()) {
    return remark("Your default cluster is another; `rota clusters` has the name of this one.");
  }
  remark(compose("{}. To use this cluster, run: {}export ROTA_DIR={}",
                 linked ? "ROTA_SOCKET or ROTA_DIR sends commands elsewhere"
                        : "Commands cannot find it by themselves",
                 os::own_variable("ROTA_SOCKET").empty() ? "" : "unset ROTA_SOCKET; ",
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
  const Json described{{"dir", plan.folder.path},
                       {"socket", plan.folder.socket()},
                       {"nodes", nodes},
                       {"test_mode", plan.test_mode}};
  print_line(described.dump(-1, ' ', false, Json::error_handler_t::replace));
  flush_output();
}

std::string describe_nodes(const Plan& plan, const personal::RunningCluster& cluster) {
  if (plan.slurm && plan.slurm->offer.renewed) {
    const AllocationOffer& offer = plan.slurm->offer;
    return compose("it asks Slurm for up to {} of {}{} as jobs need them",
                   counted(plan.slurm->most, "allocation"),
                   counted(std::ssize(offer.nodes), "node"),
                   offer.lifetime ? " and " + format_duration(*offer.lifetime) : "");
  }
  std::int64_t cpus = 0;
  std::vector<std::string> names;
  for (const NodeView& node : cluster.nodes) {
    cpus += node.total.cpus;
    names.push_back(node.name);
  }
  std::string text = compose("{} ({}) with {}", counted(std::ssize(names), "node"),
                             format_host_list(names), counted(cpus, "CPU"));
  if (plan.slurm) text += " of Slurm job " + plan.slurm->ticket.allocation.id;
  return text;
}

void print_summary(const Plan& plan, const personal::RunningCluster& cluster) {
  print_line(compose("The cluster is up{}: {}, in {}.", plan.test_mode ? " in test mode" : "",
                     describe_nodes(plan, cluster), printable(plan.folder.path)));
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

  if (const auto sound = check_wishes(wishes); !sound) return report(sound.error(), kBadUsage);
  const Result<Plan> plan = make_plan(wishes, program.empty());
  if (!plan) return report(plan.error());
  Result<personal::RunningCluster> cluster = personal::start_cluster(*plan);
  if (!cluster) {
    if (plan->temporary) ::rmdir(plan->folder.path.c_str());  // If no keeper got to use it.
    return report(cluster.error());
  }
  give_name(wishes, *plan);
  if (wishes.json) print_json(*plan, *cluster);

  if (plan->detached) {
    if (!plan->temporary) become_current(*plan);
    if (!wishes.json) print_summary(*plan, *cluster);
    return 0;
  }
  const Result<int> status = personal::run_command(plan->folder, program);
  personal::stop_cluster(std::move(*cluster));
  return status ? *status : report(status.error());
}

}  // namespace rota::cli

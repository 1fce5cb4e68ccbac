#include "launch/daemons/leader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "launch/daemons/tools.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/spawn.h"

namespace rota::launch::daemons {
namespace {

constexpr Duration kRelayInterval{100};
// How long workers may outlast the program.
constexpr Duration kWorkerPatience = std::chrono::seconds{5};

// Every daemon answers this after the output that it has passed on.
bool workers_remain() {
  const Ran console = run_briefly({"pvm"}, "ps -a\nquit\n", kWorkerPatience);
  // "HOST TID FLAGS/LETTERS COMMAND", below a heading that ends so.
  const std::size_t heading = console.output.find("COMMAND\n");
  return heading != std::string::npos && console.output.find('/', heading) != std::string::npos;
}

// Copies what spawned tasks print from PVM's log, which goes with the step's folder, to stdout.
class WorkerOutput {
 public:
  explicit WorkerOutput(const std::string& folder)
      : log_(::open(compose("{}/pvml.{}", folder, ::getuid()).c_str(), O_RDONLY | O_CLOEXEC)) {}

  // False if the log has not grown.
  bool relay() {
    const std::string added = os::read_all(log_.get()).value_or("");
    unfinished_ += added;
    const std::size_t whole = unfinished_.rfind('\n') + 1;
    std::string text;
    for (std::string_view line : split(std::string_view{unfinished_}.substr(0, whole), '\n')) {
      // "[t80040000] 12/25 12:05:45 [t40002] TEXT"
      const std::size_t task = line.find(" [t");
      if (task == std::string_view::npos) continue;
      line.remove_prefix(task + 1);
      const std::string_view words = line.substr(line.find(']') + 1);
      if (words != " BEGIN" && words != " EOF") text.append(line).push_back('\n');
    }
    unfinished_.erase(0, whole);
    (void)os::write_all(STDOUT_FILENO, text);
    return !added.empty();
  }

  void relay_the_rest() {
    relay();
    const auto deadline = std::chrono::steady_clock::now() + kWorkerPatience;
    for (bool more = true; more && std::chrono::steady_clock::now() < deadline;) {
      more = workers_remain();
      ::usleep(static_cast<useconds_t>(std::chrono::microseconds{kRelayInterval}.count()));
      more = relay() || more;
    }
  }

 private:
  os::Descriptor log_;
  std::string unfinished_;
};

class Leader {
 public:
  explicit Leader(const DaemonPlan& plan) : plan_(plan), addresses_(node_addresses(plan)) {
    for (std::size_t rank = 0; rank < plan.rank_nodes.size(); ++rank) {
      const std::uint32_t host = plan.host_of(rank);
      if (std::ranges::find(hosts_, host) == hosts_.end()) hosts_.push_back(host);
    }
  }

  Result<void> run() {
    std::string schema;
    std::string directory;
    for (const std::uint32_t host : hosts_) {
      schema += addresses_[host] + '\n';
      directory += compose("{} {}\n", addresses_[host], plan_.node_names[host]);
    }
    Result<void> done = os::write_file(file("hosts"), schema);
    if (done) done = os::write_file(file("nodes"), directory);
    if (done && plan_.kind == ProgramKind::Pvm) done = boot_pvm();
    if (done) done = plan_.kind == ProgramKind::Lam ? run_lam() : run_first_rank();
    return done ? release_others() : done;
  }

 private:
  std::string file(std::string_view name) const { return compose("{}/{}", plan_.folder, name); }

  // Both boot one host after another.
  Duration boot_time() const {
    return kDaemonPatience + std::chrono::seconds{static_cast<int>(hosts_.size())};
  }

  Result<void> run_lam() const {
    const Ran booted =
        run_briefly({"lamboot", "-H", "-s", "-b", "-np", "-nn", file("hosts")}, "", boot_time());
    if (booted.status != 0) {
      return fail("LAM's daemons did not start; lamboot said:\n{}",
                  trim(booted.output + booted.errors));
    }
    std::string schema;
    for (std::size_t rank = 0; rank < plan_.rank_nodes.size(); ++rank) {
      const auto node = std::ranges::find(hosts_, plan_.host_of(rank)) - hosts_.begin();
      schema += compose("n{} {} {}\n", node, file(kStandInLink), rank);
    }
    if (Result<void> written = os::write_file(file("ranks"), schema); !written) return written;
    std::string mpirun = find_tool("mpirun.lam");
    if (mpirun.empty()) mpirun = os::parent_path(find_tool("lamboot")) + "/mpirun";
    const Result<pid_t> child =
        os::spawn({.program = mpirun, .arguments = {mpirun, "-npty", file("ranks")}});
    if (!child) return pass_on(child);
    ::waitpid(*child, nullptr, 0);  // The tasks have the exit statuses.
    return {};
  }

  Result<void> boot_pvm() const {
    const Ran console = run_briefly({"pvm", "-n" + addresses_[hosts_.front()], file("hosts")},
                                    "conf\nquit\n", boot_time());
    // PVM carries on without a host that fails.
    if (console.output.find(compose("\n{} host", hosts_.size())) != std::string::npos) return {};
    const std::string log = os::read_file(file(compose("pvml.{}", ::getuid()))).value_or("");
    return fail("PVM's daemons did not start on all {}; it said:\n{}",
                counted(std::ssize(hosts_), "node"), trim(console.output + console.errors + log));
  }

  Result<void> run_first_rank() const {
    Result<wire::FrameSocket> keeper = reach_keeper(plan_.folder);
    if (!keeper) return pass_on(keeper);
    if (Result<void> told = tell(*keeper, Begin{}); !told) return told;
    WorkerOutput workers{plan_.folder};
    pollfd finished{.fd = keeper->descriptor(), .events = POLLIN};
    while (::poll(&finished, 1, static_cast<int>(kRelayInterval.count())) <= 0) workers.relay();
    workers.relay_the_rest();
    return {};
  }

  Result<void> release_others() const {
    std::vector<std::string> others;
    for (std::size_t index = 1; index < hosts_.size(); ++index) {
      others.push_back(plan_.node_names[hosts_[index]]);
    }
    if (others.empty()) return {};
    const Ran step = run_briefly(helper_step(others, {"release", plan_.folder}));
    if (step.status == 0) return {};
    return fail("cannot stop the daemons on the other nodes: {}", trim(step.errors));
  }

  const DaemonPlan& plan_;
  std::vector<std::string> addresses_;
  std::vector<std::uint32_t> hosts_;  // Rank 0's first.
};

}  // namespace

Result<void> lead(const DaemonPlan& plan) { return Leader{plan}.run(); }

std::vector<std::string> node_addresses(const DaemonPlan& plan) {
  if (plan.one_machine) return {plan.node_names.size(), "localhost"};
  const std::string lines = os::read_file(os::own_variable("ROTA_NODEFILE")).value_or("");
  std::vector<std::string> addresses;
  std::set<std::string_view> seen = {""};
  for (const std::string_view line : split(lines, '\n')) {
    if (seen.insert(line).second) addresses.emplace_back(line);
  }
  return addresses.size() == plan.node_names.size() ? addresses : plan.node_names;
}

Result<std::string> node_at(const std::string& folder, std::string_view address) {
  Result<std::string> lines = os::read_file(folder + "/nodes");
  if (!lines) return lines;
  for (const std::string_view line : split(*lines, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() == 2 && words[0] == address) return std::string{words[1]};
  }
  return fail("{} is not one of this step's nodes", in_quotes(address));
}

}  // namespace rota::launch::daemons

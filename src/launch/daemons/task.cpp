#include "launch/daemons/task.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "launch/daemons/leader.h"
#include "launch/daemons/tools.h"
#include "launch/wrapping/wrapper.h"
#include "model/codec.h"
#include "model/overloaded.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/poll_set.h"
#include "os/spawn.h"

namespace rota::launch::daemons {
namespace {

// The site's launcher, with its %n, %f and %h filled in, and then the command.
Result<std::vector<std::string>> through_launcher(const DaemonPlan& plan,
                                                  const std::vector<std::string>& command) {
  const std::vector<std::string> addresses = node_addresses(plan);
  std::vector<std::string> hosts;
  hosts.reserve(plan.rank_nodes.size());
  for (const std::uint32_t node : plan.rank_nodes) hosts.push_back(addresses[node]);
  const std::string file = plan.folder + "/machines";
  if (auto written = os::write_file(file, join(hosts, "\n") + '\n'); !written) {
    return pass_on(written);
  }
  const std::vector<std::string> values = {std::to_string(hosts.size()), file, join(hosts, ","),
                                           "%"};
  std::vector<std::string> words;
  for (const std::string& pattern : plan.launcher) {
    std::string& word = words.emplace_back();
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const std::size_t field =
          pattern[at] == '%' ? std::string_view{"nfh%"}.find(pattern[at + 1]) : values.size();
      word += field < values.size() ? values[field] : pattern.substr(at, 1);
      if (field < values.size()) ++at;
    }
  }
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

class WaitingTask {
 public:
  WaitingTask(const DaemonPlan& plan, std::uint32_t rank, const std::vector<std::string>& command,
              wire::FrameSocket keeper)
      : plan_(plan),
        command_(command),
        keeper_(std::move(keeper)),
        awaits_begin_(rank == 0 || plan.kind == ProgramKind::Lam) {}

  ExitStatus run(os::SignalReader& signals) {
    os::PollSet events;
    while (!exit_) {
      if (connected_) events.watch(keeper_.descriptor(), POLLIN, [this] { receive(); });
      events.watch(signals.descriptor(), POLLIN, [this, &signals] {
        while (const auto received = signals.next()) on_signal(received->signal);
      });
      events.wait();
      if (!exit_ && released_ && program_ == 0) exit_ = {.code = awaits_begin_ ? 1 : 0};
    }
    return *exit_;
  }

 private:
  void begin(const Begin& order) {
    awaits_begin_ = false;
    program_ = ::fork();
    if (program_ < 0) exit_ = {.code = tell_failure(fail_errno("cannot start a process").value())};
    if (program_ != 0) return;
    os::set_variables(order.variables);
    if (plan_.kind != ProgramKind::OwnLauncher) become_program(command_);
    use_all_cpus();
    const Result<std::vector<std::string>> launch = through_launcher(plan_, command_);
    if (!launch) ::_exit(tell_failure(launch.error()));
    become_program(*launch);
  }

  void receive() {
    while (true) {
      const Result<std::optional<std::string>> bytes = keeper_.try_receive();
      if (bytes && !*bytes) return;
      const auto message = bytes ? codec::decode<KeeperMessage>(**bytes) : pass_on(bytes);
      if (!message) break;
      std::visit(Overloaded{[this](const Begin& order) { begin(order); },
                            [this](const Release&) { released_ = true; },
                            [this](const auto& /*abandon*/) {
                              if (program_ > 0) ::kill(program_, SIGKILL);
                            }},
                 *message);
    }
    connected_ = false;
    if (!released_) exit_ = {.code = tell_failure({"the daemon of this node is lost"})};
  }

  void on_signal(int signal) {
    if (signal != SIGCHLD) {
      if (awaits_begin_) exit_ = {.signal = signal};
      // Its peers may die of the signal, and then no release will come.
      if (plan_.kind == ProgramKind::Lam) released_ = true;
      return;
    }
    int status = 0;
    if (program_ <= 0 || ::waitpid(program_, &status, WNOHANG) != program_) return;
    program_ = 0;
    if (status != 0) exit_ = os::exit_status(status);
    if (status == 0) (void)tell(keeper_, Finished{});
  }

  const DaemonPlan& plan_;
  const std::vector<std::string>& command_;
  wire::FrameSocket keeper_;
  bool awaits_begin_;
  pid_t program_ = 0;
  bool connected_ = true;
  bool released_ = false;
  std::optional<ExitStatus> exit_;
};

bool is_first_on_host(const DaemonPlan& plan, std::uint32_t rank) {
  for (std::uint32_t other = 0; other < rank; ++other) {
    if (plan.host_of(other) == plan.host_of(rank)) return false;
  }
  return true;
}

// So that the node that lacks it is named.
Result<void> check_installed(const DaemonPlan& plan) {
  const bool lam = plan.kind == ProgramKind::Lam;
  if (plan.kind == ProgramKind::OwnLauncher || !find_tool(lam ? "lamd" : "pvm").empty()) return {};
  return fail("{} is not on the PATH of {}; install {} there", lam ? "lamd" : "pvm",
              os::own_variable("ROTA_NODE"), lam ? "LAM (lam-runtime)" : "PVM (pvm)");
}

}  // namespace

Result<ExitStatus> run_task(const DaemonPlan& plan, const std::string& program,
                            const std::vector<std::string>& command) {
  const std::optional<std::uint64_t> given = parse_unsigned(os::own_variable("ROTA_RANK"));
  if (!given || *given >= plan.rank_nodes.size()) return fail("ROTA_RANK is not one of the step's");
  const auto rank = static_cast<std::uint32_t>(*given);
  const bool first = is_first_on_host(plan, rank);
  if (Result<void> installed = check_installed(plan); first && !installed)
    return pass_on(installed);
  const std::string path = find_tool(program);
  block_all_signals();
  Result<wire::FrameSocket> keeper =
      first ? start_keeper(plan, rank, path) : reach_keeper(plan.folder);
  if (!keeper) return pass_on(keeper);
  (void)tell(*keeper, Joined{rank});
  os::set_variables(daemon_variables(plan, path));
  Result<os::SignalReader> signals =
      os::SignalReader::open({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT});
  if (!signals) return pass_on(signals);
  return WaitingTask{plan, rank, command, std::move(*keeper)}.run(*signals);
}

}  // namespace rota::launch::daemons

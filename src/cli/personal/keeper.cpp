#include "cli/personal/keeper.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "cli/personal/daemon.h"
#include "cli/personal/shutdown.h"
#include "cli/personal/slurm/setup.h"
#include "model/codec.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "wire/net/authority.h"
#include "wire/net/tcp_socket.h"
#include "wire/private_file.h"

namespace rota::cli::personal {
namespace {

constexpr Duration kAddressCheck{1};

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_broker(const Daemon& daemon) { return daemon.identity().name == kBroker; }

std::string title_of(const Daemon& daemon) {
  if (is_broker(daemon)) return "the link to Slurm";
  const wire::Identity& identity = daemon.identity();
  return (identity.compute ? "the agent of " : "the ") + identity.name;
}

class Keeper {
 public:
  Keeper(const Plan& plan, wire::FrameSocket& lifeline) : plan_(plan), lifeline_(lifeline) {
    for (DaemonPlan& daemon : plan_daemons(plan)) {
      daemons_.emplace_back(plan.folder, std::move(daemon));
    }
  }

  void run(os::SignalReader& signals) {
    check(prepare_folder().and_then([this] { return start_controller(); }));
    while (!stopping_) {
      os::PollSet events;
      events.watch(signals.descriptor(), POLLIN, [&] { on_signals(signals); });
      if (!released_) events.watch(lifeline_.descriptor(), POLLIN, [this] { on_lifeline(); });
      if (!agents_started_) events.at(os::Clock::now() + kAddressCheck, [this] { start_agents(); });
      for (Daemon& daemon : daemons_) {
        if (const auto when = daemon.restart_at()) events.at(*when, [&] { restart(daemon); });
      }
      events.wait();
    }
    stop_everything();
  }

 private:
  const Folder& folder() const { return plan_.folder; }

  void note(const std::string& text) const {
    (void)os::write_all(log_.get(), compose("{} {}\n", format_rfc3339(wall_clock()), text));
  }

  void check(const Result<void>& result) {
    if (result) return;
    note(result.error().message);
    if (up_) return;
    (void)lifeline_.send(result.error().message);
    stopping_ = true;
  }

  Result<void> prepare_folder() {
    // A keeper that was killed leaves its daemons running. Their jobs go on, and are adopted.
    if (exists(folder().pid_file(kKeeper))) stop_daemons(folder());
    folder().forget_daemons();
    return wire::write_private_file(folder().pid_file(kKeeper), compose("{}\n", ::getpid()))
        .and_then([this] { return os::make_directories(folder().logs(), S_IRWXU); })
        .and_then([this] { return open_log(folder().log_file(kKeeper)); })
        .and_then([this](os::Descriptor log) {
          log_ = std::move(log);
          if (const auto gone = slurm::withdraw_order(folder()); !gone) note(gone.error().message);
          return wire::write_private_file(folder().config_file(), plan_.config_text);
        })
        .and_then([this] { return lifeline_.send(""); });
  }

  Result<void> issue(const wire::Authority& authority, const Daemon& daemon) const {
    const std::string home = folder().home_of(daemon.identity().name);
    return os::make_directories(home, S_IRWXU).and_then([&] {
      return authority.issue(daemon.identity(), home + "/tls");
    });
  }

  // Every start has a new authority. The agents' certificates are made while the controller starts.
  Result<void> start_controller() {
    Result<wire::Authority> authority = wire::Authority::create();
    if (!authority) return pass_on(authority);
    for (Daemon& daemon : daemons_) {
      Result<void> done = is_broker(daemon) ? Result<void>{} : issue(*authority, daemon);
      if (done && daemon.identity().controller) {
        done = write_offer().and_then([&daemon] { return daemon.start(); });
      }
      if (!done) return done;
    }
    if (plan_.slurm) authority_ = std::move(*authority);
    return {};
  }

  Result<void> write_offer() const {
    ::unlink(folder().offer_file().c_str());
    if (!plan_.slurm) return {};
    return wire::write_private_file(folder().offer_file(), codec::encode(plan_.slurm->offer));
  }

  // Agents on other hosts cannot read the address file, so from now on the port is fixed.
  Result<void> open_to_slurm(const wire::Authority& authority) {
    const std::string written{trim(os::read_file(folder().address_file()).value_or(""))};
    return wire::parse_address(written).and_then([&](const wire::Address& address) {
      daemons_.at(0).set_option("--listen", written);
      daemons_.at(1).set_option("--controller", wire::format_address({"127.0.0.1", address.port}));
      return slurm::place_order(folder(), *plan_.slurm, plan_.settings, authority, address.port);
    });
  }

  // An agent that started sooner would find no controller, and rest before its next try.
  void start_agents() {
    if (!exists(folder().address_file())) return;
    agents_started_ = true;
    if (const auto authority = std::exchange(authority_, {})) check(open_to_slurm(*authority));
    for (Daemon& daemon : daemons_) {
      if (!stopping_ && !daemon.identity().controller) check(daemon.start());
    }
  }

  void restart(Daemon& daemon) {
    // If the folder was deleted, no daemon can start and `rota down` cannot find this process.
    stopping_ = stopping_ || !exists(folder().lock_file());
    if (!stopping_) check(daemon.start());
  }

  void on_signals(os::SignalReader& signals) {
    while (const auto received = signals.next()) {
      stopping_ = stopping_ || received->signal == SIGTERM || received->signal == SIGINT;
    }
    on_lifeline();  // The word that the cluster is up decides what a death means.
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto daemon = std::ranges::find(daemons_, child, &Daemon::process);
      if (daemon == daemons_.end()) continue;
      if (is_broker(*daemon) && status == 0) {
        note("the allocation is over");
        stopping_ = true;
        continue;
      }
      check(fail("{} {}: {}", title_of(*daemon), up_ ? "will be restarted" : "cannot start",
                 daemon->ended(os::exit_status(status))));
    }
  }

  void on_lifeline() {
    while (!released_) {
      const auto frame = lifeline_.try_receive();
      stopping_ = stopping_ || !frame;
      if (!frame || !*frame) return;
      up_ = true;
      released_ = plan_.detached;
      note("the cluster is up");
    }
  }

  void stop_everything() {
    note("stopping");
    stop_daemons(folder());
    if (plan_.slurm) (void)slurm::withdraw_order(folder());  // The broker may have been dead.
    // Jobs that an earlier keeper left must outlive a start that failed.
    if (up_) stop_supervisors(folder(), plan_.settings.kill_grace);
    if (up_ || plan_.temporary) kill_descendants();
    folder().remove_signs_of_life();
    std::error_code ignored;
    if (std::filesystem::read_symlink(plan_.link, ignored) == folder().path) {
      ::unlink(plan_.link.c_str());
    }
    if (plan_.temporary) std::filesystem::remove_all(folder().path, ignored);
  }

  const Plan& plan_;
  wire::FrameSocket& lifeline_;
  std::vector<Daemon> daemons_;
  os::Descriptor log_;
  std::optional<wire::Authority> authority_;  // Until the broker has it.
  bool agents_started_ = false;
  bool up_ = false;
  bool released_ = false;  // From `rota up`, which may now end.
  bool stopping_ = false;
};

}  // namespace

void keep(const Plan& plan, wire::FrameSocket& lifeline) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  Result<os::SignalReader> signals = os::SignalReader::open({SIGTERM, SIGINT, SIGHUP, SIGCHLD});
  Result<os::Descriptor> lock = signals ? take_lock(plan.folder) : pass_on(signals);
  if (!lock) {
    (void)lifeline.send(lock.error().message);
    return;
  }
  Keeper{plan, lifeline}.run(*signals);
  lock->release();  // It lasts until this process is gone, which is what `rota down` waits for.
}

}  // namespace rota::cli::personal

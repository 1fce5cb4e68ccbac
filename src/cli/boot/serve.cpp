#include "cli/boot/serve.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include "cli/daemon/process.h"
#include "cli/installed/host.h"
#include "client/clusters.h"
#include "os/files.h"
#include "provision/duties.h"

namespace rota::cli::admin {
namespace {

Result<void> run_duties() {
  // Before any thread starts, so that all inherit the mask.
  sigset_t endings;
  sigemptyset(&endings);
  for (const int ending : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&endings, ending);
  ::pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  (void)std::signal(SIGCHLD, SIG_DFL);
  spdlog::info("the boot server has started");
  std::vector<std::jthread> duties;
  for (const auto duty : {provision::serve_boots, provision::keep_hosts_alike,
                          provision::watch_bmcs, provision::keep_absences}) {
    duties.emplace_back(duty);
  }
  int received = 0;
  ::sigwait(&endings, &received);
  for (std::jthread& duty : duties) duty.request_stop();
  duties.clear();
  spdlog::info("the boot server has stopped");
  return {};
}

}  // namespace

Result<void> serve_duties(bool detach) {
  const Result<std::string> socket = client::chosen_socket();
  if (!socket) return pass_on(socket);
  const Result<client::Installation> cluster = client::chosen_installation();
  const bool is_installed = cluster && cluster->socket() == *socket;
  if (detach && !is_installed) {
    return fail("--daemon is for an installed cluster; leave it out for a personal one");
  }
  if (is_installed && ::geteuid() != 0) {
    return fail(ErrorKind::Denied, "`rota boot serve` needs root; run it with sudo");
  }
  if (is_installed && !installed::has_joined(*cluster)) {
    return fail(ErrorKind::NotFound, "this host is in no cluster; make one with `rota init`");
  }
  // An installed cluster's pid file does the same.
  const Result<os::Descriptor> lock =
      is_installed ? os::Descriptor{} : os::lock_file(os::parent_path(*socket) + "/boot.lock");
  if (!lock && lock.error().kind == ErrorKind::WrongState) {
    return fail(ErrorKind::WrongState, "the boot server is already running");
  }
  if (!lock) return pass_on(lock);
  return run_daemon({.name = installed::kBoot,
                     .installed = is_installed,
                     .installation = cluster.value_or(client::Installation{}),
                     .detach = detach,
                     .prepare = [] { return Result<void>{}; },
                     .serve = run_duties,
                     .is_serving = [] { return true; }});
}

}  // namespace rota::cli::admin

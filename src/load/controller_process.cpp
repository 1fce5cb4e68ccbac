#include "load/controller_process.h"

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "model/text.h"
#include "os/files.h"
#include "os/processes.h"
#include "os/spawn.h"

namespace rota::load {

Result<void> ControllerProcess::install(const wire::Authority& authority,
                                        const std::string& configuration) {
  Result<void> running =
      authority.issue({.name = "controller", .controller = true}, directory_ + "/tls")
          .and_then([&] { return os::write_file(directory_ + "/rota.toml", configuration); })
          .and_then([this] { return start(); });
  for (; running; running = check_alive()) {
    if (const Result<std::string> text = os::read_file(directory_ + "/address")) {
      address_ = trim(*text);
      break;
    }
    std::this_thread::sleep_for(Duration{5});
  }
  return running;
}

Result<void> ControllerProcess::start() {
  const Result<std::string> program = os::program_beside_this("rotad");
  if (!program) return pass_on(program);
  const Result<os::Descriptor> log =
      os::open_file(directory_ + "/controller.log", O_WRONLY | O_CREAT | O_APPEND);
  if (!log) return pass_on(log);
  return os::spawn({.program = *program,
                    .arguments = {"rotad", "controller", "--dir", directory_, "--listen", address_,
                                  "--config", directory_ + "/rota.toml"},
                    .descriptors = {-1, log->get(), log->get()}})
      .map([this](pid_t child) { pid_ = child; });
}

void ControllerProcess::kill() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  os::wait_for(std::exchange(pid_, 0), std::chrono::minutes{1});
}

Result<void> ControllerProcess::check_alive() {
  constexpr std::size_t kLogBytes = 500;
  const auto exit = pid_ == 0 ? std::nullopt : os::wait_for(pid_, Duration::zero());
  if (!exit) return {};
  pid_ = 0;
  const std::string log = os::read_file(directory_ + "/controller.log").value_or("");
  return fail(ErrorKind::System, "the controller ended with status {}; its log ends:\n{}",
              exit->shell_status(), log.substr(log.size() - std::min(log.size(), kLogBytes)));
}

double ControllerProcess::memory_bytes() const {
  constexpr std::string_view kField = "RssAnon:";
  const std::string status = os::read_file(compose("/proc/{}/status", pid_)).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    if (!line.starts_with(kField)) continue;
    std::string_view value = trim(line.substr(kField.size()));
    return static_cast<double>(parse_unsigned(take_while(value, "0123456789")).value_or(0) * 1024);
  }
  return 0;
}

double ControllerProcess::cpu_seconds() const {
  const os::ProcessStatus status = os::process_status(pid_).value_or(os::ProcessStatus{});
  return std::chrono::duration<double>(status.user_cpu + status.system_cpu).count();
}

}  // namespace rota::load

#include "launch/probe/probe.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "launch/probe/tracer.h"
#include "launch/wrapping/packed_text.h"
#include "launch/wrapping/wrapper.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/poll_set.h"
#include "os/spawn.h"

namespace rota::launch::probe {
namespace {

// By name, since a script may close the descriptors that it inherits.
std::string name_for_children(const os::Descriptor& file) {
  return compose("/proc/{}/fd/{}", ::getpid(), file.get());
}

class TrafficCounter {
 public:
  // From now on, for the programs that this process starts.
  Result<void> begin() {
    const Result<std::string> path = os::program_beside_this("../lib/rota/librota-traffic.so");
    Result<os::Descriptor> library = path ? os::open_file(*path, O_RDONLY) : pass_on(path);
    Result<os::Descriptor> counts = library ? os::memory_file("traffic") : pass_on(library);
    if (!counts) return pass_on(counts);
    library_ = std::move(*library);
    counts_ = std::move(*counts);
    if (::ftruncate(counts_.get(), sizeof(MpiTraffic)) != 0) return fail_errno("cannot count");
    // The loader splits LD_PRELOAD at both.
    const bool plain = path->find_first_of(" :") == std::string::npos;
    std::string preload = os::own_variable("LD_PRELOAD");
    preload += (preload.empty() ? "" : ":") + (plain ? *path : name_for_children(library_));
    ::setenv("LD_PRELOAD", preload.c_str(), 1);
    ::setenv(kTrafficVariable, name_for_children(counts_).c_str(), 1);
    return {};
  }

  MpiTraffic read() const {
    MpiTraffic traffic;
    return ::pread(counts_.get(), &traffic, sizeof traffic, 0) > 0 ? traffic : MpiTraffic{};
  }

 private:
  os::Descriptor library_;
  os::Descriptor counts_;
};

Duration duration_of(const timeval& time) {
  return std::chrono::round<Duration>(std::chrono::seconds{time.tv_sec} +
                                      std::chrono::microseconds{time.tv_usec});
}

class Probe {
 public:
  Probe(const ProbePlan& plan, int reports) : plan_(plan), reports_(reports) {}

  Result<ExitStatus> run() {
    block_all_signals();
    if (Result<void> begun = plan_.profile ? traffic_.begin() : Result<void>{}; !begun) {
      return pass_on(begun);
    }
    Result<os::SignalReader> signals = os::SignalReader::open({SIGCHLD, kTraceSignal});
    if (!signals) return pass_on(signals);
    if (Result<void> started = start(); !started) return pass_on(started);
    os::PollSet events;
    while (!exit_) {
      events.watch(signals->descriptor(), POLLIN, [this, &signals] {
        const auto received = signals->next();
        if (received && received->signal == kTraceSignal && tracer_) tracer_->request_trace();
        reap();
      });
      events.wait();
    }
    return *exit_;
  }

 private:
  void send(const ProbeReport& report) const {
    (void)os::write_all(reports_, pack_as_text(report) + '\n');
  }

  Result<void> start() {
    Result<os::Pipe> gate = os::make_pipe();
    if (!gate) return pass_on(gate);
    program_ = ::fork();
    if (program_ < 0) return fail_errno("cannot start a process");
    if (program_ == 0) {
      gate->write_end.reset();
      if (os::read_all(gate->read_end.get()) != "go") ::_exit(1);
      become_program(plan_.command);
    }
    ::unsetenv("DEBUGINFOD_URLS");  // A node seldom reaches those servers, and would wait for them.
    if (plan_.debug) {
      Result<Tracer> tracer =
          Tracer::seize(program_, [this](const StackTrace& trace) { send(trace); });
      if (!tracer) return pass_on(tracer);
      tracer_ = std::move(*tracer);
    }
    send(Probing{});
    started_ = os::Clock::now();
    return os::write_all(gate->write_end.get(), "go");
  }

  void reap() {
    int status = 0;
    rusage usage{};
    for (pid_t thread = 0;
         !exit_ && (thread = ::wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
      if (tracer_) tracer_->on_change(thread, status);
      if (thread != program_ || WIFSTOPPED(status)) continue;
      exit_ = os::exit_status(status);
      if (!plan_.profile) return;
      send(RankProfile{.elapsed = std::chrono::round<Duration>(os::Clock::now() - started_),
                       .user_cpu = duration_of(usage.ru_utime),
                       .system_cpu = duration_of(usage.ru_stime),
                       // NOLINTNEXTLINE(*-union-access): the C library declares it so.
                       .peak_memory_kib = static_cast<std::uint64_t>(usage.ru_maxrss),
                       .traffic = traffic_.read()});
    }
  }

  const ProbePlan& plan_;
  int reports_;
  TrafficCounter traffic_;
  std::optional<Tracer> tracer_;
  pid_t program_ = 0;
  os::Instant started_;
  std::optional<ExitStatus> exit_;
};

}  // namespace

Result<ExitStatus> run_probed(const ProbePlan& plan) {
  const auto reports =
      static_cast<int>(parse_unsigned(os::own_variable("ROTA_REPORT_FD")).value_or(0));
  if (reports <= STDERR_FILENO || ::fcntl(reports, F_SETFD, FD_CLOEXEC) != 0) {
    return fail("rota-probe is a part of rota; use rota run --debug or --profile");
  }
  ::unsetenv("ROTA_REPORT_FD");
  return Probe{plan, reports}.run();
}

}  // namespace rota::launch::probe

#include "launch/probe/tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "launch/probe/unwind.h"
#include "model/text.h"
#include "os/files.h"
#include "os/processes.h"

namespace rota::launch::probe {
namespace {

bool is_fault(int signal) {
  constexpr std::array kFaults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
  return std::ranges::find(kFaults, signal) != kFaults.end();
}

bool is_stop(int signal) {
  return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

// A number from /proc/THREAD/status.
std::uint64_t status_field(pid_t thread, std::string_view name, int base) {
  const std::string status = os::read_file(compose("/proc/{}/status", thread)).value_or("");
  const std::string key = compose("\n{}:\t", name);
  const std::size_t at = status.find(key);
  std::uint64_t value = 0;
  if (at == std::string::npos) return value;
  std::from_chars(status.data() + at + key.size(), status.data() + status.size(), value, base);
  return value;
}

Unwound stack_of(pid_t thread) {
  return unwind(static_cast<pid_t>(status_field(thread, "Tgid", 10)), thread);
}

StackTrace without_innermost(const StackTrace& whole, std::size_t count) {
  StackTrace trace = whole;
  trace.frames.erase(trace.frames.begin(), trace.frames.begin() + static_cast<long>(count));
  return trace;
}

StackTrace before_handler(const Unwound& unwound) {
  return without_innermost(unwound.trace, unwound.handler_frames);
}

// Ranks that wait in the same call spin at different places inside it, and would never merge.
StackTrace down_to_library(const Unwound& unwound) {
  return without_innermost(unwound.trace, unwound.library_frames);
}

bool has_message_passing(pid_t process) {
  const std::string maps = os::read_file(compose("/proc/{}/maps", process)).value_or("");
  return std::ranges::any_of(split(maps, '\n'), [](std::string_view line) {
    const std::string_view name = line.substr(line.rfind('/') + 1);
    return passes_messages(name) && !name.starts_with("librota");  // That one is in every process.
  });
}

void await_signal(int signal, Duration patience) {
  sigset_t wanted;
  ::sigemptyset(&wanted);
  ::sigaddset(&wanted, signal);
  const timespec limit{.tv_sec = std::chrono::ceil<std::chrono::seconds>(patience).count()};
  ::sigtimedwait(&wanted, nullptr, &limit);
}

}  // namespace

Result<Tracer> Tracer::seize(pid_t program, Report report) {
  constexpr long kFollowed = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                             PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
  if (::ptrace(PTRACE_SEIZE, program, nullptr, kFollowed) == 0) {
    return Tracer{program, std::move(report)};
  }
  const Failure failure = fail_errno("--debug cannot trace the program");
  const std::string scope = os::read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0");
  return fail("{}; {}", failure.value().message,
              parse_unsigned(trim(scope)) > 1U
                  ? "ask an admin to set kernel.yama.ptrace_scope to 1"
                  : "another debugger has it, or this node forbids ptrace; run it without --debug");
}

void Tracer::request_trace() {
  const std::vector<pid_t> family = os::with_descendants({program_});
  if (family.empty()) return;
  const auto found = std::ranges::find_if(family, has_message_passing);
  wanted_ = found != family.end() ? *found : family.back();
  if (::ptrace(PTRACE_INTERRUPT, wanted_, nullptr, nullptr) == 0) return;
  wanted_ = 0;
  report_({.failure = "its process is ending"});
}

void Tracer::on_change(pid_t thread, int status) {
  if (thread == wanted_) {
    wanted_ = 0;
    report_(WIFSTOPPED(status) ? down_to_library(stack_of(thread))
                               : StackTrace{.failure = "its process ended"});
  }
  if (!WIFSTOPPED(status)) {
    faults_.erase(thread);
    return;
  }
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  if (event == PTRACE_EVENT_STOP && is_stop(signal)) {
    ::ptrace(PTRACE_LISTEN, thread, nullptr, nullptr);
    return;
  }
  if (event == PTRACE_EVENT_EXIT) on_exiting(thread);
  if (event == 0 && is_fault(signal)) on_signal(thread, signal);
  ::ptrace(PTRACE_CONT, thread, nullptr, long{event == 0 ? signal : 0});
}

void Tracer::on_signal(pid_t thread, int signal) {
  const std::uint64_t survived =
      status_field(thread, "SigCgt", 16) | status_field(thread, "SigIgn", 16);
  if ((survived >> (signal - 1) & 1U) != 0) {
    faults_[thread] = signal;
    return;
  }
  Unwound unwound = stack_of(thread);
  // A handler that prints something and then aborts is not the cause.
  const auto first = faults_.extract(thread);
  if (!first) return report_crash(std::move(unwound.trace), signal);
  const int cause = unwound.handler_frames > 0 ? first.mapped() : signal;
  report_crash(before_handler(unwound), cause);
}

void Tracer::on_exiting(pid_t thread) {
  const auto fault = faults_.extract(thread);
  unsigned long status = 0;
  if (!fault || ::ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &status) != 0 || status == 0) return;
  const Unwound unwound = stack_of(thread);
  if (unwound.handler_frames > 0) report_crash(before_handler(unwound), fault.mapped());
}

void Tracer::report_crash(StackTrace trace, int signal) {
  trace.crash_signal = signal;
  await_signal(kLetGoSignal, Duration::zero());
  report_(trace);
  await_signal(kLetGoSignal, kLongestHold);
  await_signal(kTraceSignal, Duration::zero());  // That request has had its answer.
}

}  // namespace rota::launch::probe

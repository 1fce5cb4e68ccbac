// What rota-probe, which wraps each rank under --debug and --profile, tells `rota run`: one packed
// Report on each line of the task's third output.
//
// The other way go only signals, of two kinds that a program ignores unless it asks for them.
#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/fields.h"
#include "model/time.h"

namespace rota::launch {

inline constexpr int kTraceSignal = SIGURG;
// A rank that has crashed is held until this comes, so that its peers can be traced undisturbed.
inline constexpr int kLetGoSignal = SIGCONT;
inline constexpr Duration kLongestHold = std::chrono::seconds{20};

// The program is about to start.
struct Probing {
  ROTA_FIELDS()
};

struct StackFrame {
  std::string function;  // Empty if it has no symbol.
  std::string place;     // FILE:LINE, else the library, with an offset if there is no symbol.
  auto operator<=>(const StackFrame&) const = default;
  ROTA_FIELDS(function, place)
};

struct StackTrace {
  std::int32_t crash_signal = 0;
  std::vector<StackFrame> frames;  // Innermost first.
  std::string failure;             // Why there are none.
  ROTA_FIELDS(crash_signal, frames, failure)
};

// librota-traffic counts into this, in memory that it shares with rota-probe.
struct MpiTraffic {
  std::uint64_t calls = 0;
  std::uint64_t nanoseconds = 0;
  std::uint64_t messages = 0;  // Sent to one other rank.
  std::uint64_t message_bytes = 0;
  std::uint64_t collectives = 0;
  std::uint64_t collective_bytes = 0;
  ROTA_FIELDS(calls, nanoseconds, messages, message_bytes, collectives, collective_bytes)
};
inline constexpr const char* kTrafficVariable = "ROTA_TRAFFIC_FILE";

struct RankProfile {
  Duration elapsed{};
  Duration user_cpu{};
  Duration system_cpu{};
  std::uint64_t peak_memory_kib = 0;
  MpiTraffic traffic;  // Not seen if there are no calls.
  ROTA_FIELDS(elapsed, user_cpu, system_cpu, peak_memory_kib, traffic)
};

using ProbeReport = std::variant<Probing, StackTrace, RankProfile>;

}  // namespace rota::launch

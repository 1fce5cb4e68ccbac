// The keeper: one process on each host of a LAM or PVM step, below which that host's daemon runs.
//
// Every rank stays an ordinary task, with its input, output, binding and exit status. The host's
// first task starts the keeper, and all of its tasks connect to it. The keeper of rank 0 also
// starts the leader (leader.h), which boots the daemons through the other keepers. What LAM then
// starts for a rank is only a stand-in, which hands LAM's variables to the task and waits for its
// end.
//
// Invariants:
//  - It has a session of its own, so it survives the killing of the tasks.
//  - When the last task has gone, however that came about, it kills all that is below it and
//  removes
//    the step's folder. It holds the first task's output until then, so the step waits for that.
#pragma once

#include <variant>

#include "launch/wrapping/brief_command.h"
#include "launch/wrapping/daemon_plan.h"
#include "wire/frame_socket.h"

namespace rota::launch::daemons {

inline constexpr Duration kDaemonPatience = std::chrono::minutes{1};
// Links in the step's folder to rota-daemons, for LAM and PVM to run.
inline constexpr std::string_view kRemoteShellLink = "remote-shell";
inline constexpr std::string_view kStandInLink = "stand-in";

struct Joined {
  std::uint32_t rank = 0;
  ROTA_FIELDS(rank)
};

// From a stand-in, for its task. If the stand-in goes before the task's Finished, the task is told
// to Abandon its program.
struct Begin {
  std::uint32_t rank = 0;
  std::vector<std::string> variables;
  ROTA_FIELDS(rank, variables)
};

// The program has succeeded. A task whose program fails just goes, which ends the step.
struct Finished {
  ROTA_FIELDS()
};

struct Abandon {
  ROTA_FIELDS()
};

// The daemons are needed no longer, so tasks that run no program may go.
struct Release {
  ROTA_FIELDS()
};

// A line for the shell, which starts a daemon. Answered by Ran.
struct RunHere {
  std::string line;
  ROTA_FIELDS(line)
};

using KeeperMessage = std::variant<Joined, Begin, Finished, Abandon, Release, RunHere, Ran>;

Result<void> tell(wire::FrameSocket& socket, const KeeperMessage& message);
Result<KeeperMessage> hear(wire::FrameSocket& socket, std::optional<Duration> timeout = {});

// Returns the line to the new keeper. `program` is the path of the step's.
Result<wire::FrameSocket> start_keeper(const DaemonPlan& plan, std::uint32_t rank,
                                       const std::string& program);
// Waits for it to come.
Result<wire::FrameSocket> reach_keeper(const std::string& folder);

}  // namespace rota::launch::daemons

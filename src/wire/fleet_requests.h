// The requests behind `rota exec` and `rota sync`, and their answers. All are for admins.
//
// The client drives a command in turns. The controller passes each turn on to the hosts, gathers
// their news and keeps nothing, so it may restart at any time. An agent runs only a key that it has
// opened, and forgets its keys when it restarts: no repeated turn can run a command twice, and a
// host that was sent no more than Open has surely run nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

namespace rota::wire {

// They bound the controller's work for one turn.
inline constexpr std::size_t kMostHostsInTurn = 512;
inline constexpr std::size_t kMostTurnBytes = std::size_t{4} << 20U;  // For all of its hosts.
inline constexpr Duration kLongestTurnWait = std::chrono::seconds{1};

inline constexpr std::size_t kMostCommandBytes = std::size_t{128} << 10U;
inline constexpr std::size_t kMostCommandOutput = std::size_t{64} << 20U;  // Of one host.

// Answered by a FleetHostList.
struct FleetHostsRequest {
  ROTA_FIELDS()
};

struct FleetHost {
  std::string name;
  bool compute = false;
  bool login = false;
  bool head = false;
  bool connected = false;
  std::string address;  // From which its agent last reached the controller, without a port.
  std::optional<Time> connected_since;  // Of its agent's present connection.
  ROTA_FIELDS(name, compute, login, head, connected, address, connected_since)
};

struct FleetHostList {
  std::vector<FleetHost> hosts;  // In natural order.
  ROTA_FIELDS(hosts)
};

enum class FleetStep : std::uint8_t {
  Open,     // Is written to the audit log, and runs nothing.
  Advance,  // Starts the command if it has not started, feeds it, and asks for news.
  Close,    // Kills the command if it runs, and forgets it. Has no news.
};

// What a turn says to each of its hosts.
struct FleetOrder {
  std::string key;
  FleetStep step{};
  std::vector<std::string> words;  // This and the next are for Open.
  Duration timeout{};
  std::uint64_t input_at = 0;  // Where in the command's input `input` belongs.
  std::string input;
  bool input_ends = false;
  Duration wait{};  // How long news may be held back, for room for the input or for the end.
  ROTA_FIELDS(key, step, words, timeout, input_at, input, input_ends, wait)
};

struct FleetTarget {
  std::string host;
  std::uint64_t output_at = 0;  // So much of its output has reached the client.
  ROTA_FIELDS(host, output_at)
};

// Answered by a FleetReport.
struct FleetTurn {
  FleetOrder order;
  std::vector<FleetTarget> targets;
  ROTA_FIELDS(order, targets)
};

struct CommandEnd {
  std::optional<Error> error;  // It did not run, or not to its end.
  bool timed_out = false;
  ExitStatus exit;
  std::uint64_t out_bytes = 0;
  std::uint64_t err_bytes = 0;
  ROTA_FIELDS(error, timed_out, exit, out_bytes, err_bytes)
};

struct FleetNews {
  std::optional<Error> error;  // Unavailable if the agent is away; else it refuses the order.
  std::uint64_t input_taken = 0;
  bool input_closed = false;  // It has all of its input, or reads no more.
  std::optional<CommandEnd> end;
  std::string output;  // After the end: the next part of stdout followed by stderr.
  ROTA_FIELDS(error, input_taken, input_closed, end, output)
};

struct FleetReport {
  std::vector<FleetNews> news;  // In the order of the targets.
  bool personal = false;        // The hosts are no machines, so ssh cannot reach them.
  ROTA_FIELDS(news, personal)
};

// From the controller to an agent. Answered by a CommandNews, except for Close.
struct CommandOrder {
  std::uint64_t turn = 0;
  FleetOrder order;
  std::uint64_t output_at = 0;
  std::uint64_t most_output = 0;
  ROTA_FIELDS(turn, order, output_at, most_output)
};

struct CommandNews {
  std::uint64_t turn = 0;
  FleetNews news;
  ROTA_FIELDS(turn, news)
};

}  // namespace rota::wire

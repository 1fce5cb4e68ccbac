// What a command's machine and its keeper on the cluster say to each other.
//
// The two may be of different releases: a message of a kind that the reader lacks is passed over.
#pragma once

#include <variant>

#include "client/remote/carried.h"
#include "launch/step_messages.h"

namespace rota::cli::remote {

// The most input that may be on its way, so that a signal never waits behind unread input.
inline constexpr std::size_t kInputWindow = std::size_t{1} << 20U;

enum class Outlet : std::uint8_t { Output, Errors };

struct Begin {
  std::string name;
  bool link = false;  // The name is a program's, such as sbatch.
  std::vector<std::string> arguments;
  client::Carried carried;            // Its environment has only what --export names, and $TERM.
  std::vector<std::string> settings;  // Variables for the command, but not for its job.
  std::string zone;                   // Europe/Paris.
  std::string zone_rule;              // As $TZ takes it, for a cluster that lacks that name.
  bool reads_input = false;
  bool output_is_terminal = false;
  bool errors_are_terminal = false;
  bool one_outlet = false;  // Stdout and stderr are one file, and keep their order.
  launch::WindowSize window;
  std::optional<launch::TerminalSetup> keyboard;  // Stdin is a terminal that passes every key on.
  ROTA_FIELDS(name, link, arguments, carried, settings, zone, zone_rule, reads_input,
              output_is_terminal, errors_are_terminal, one_outlet, window, keyboard)
};

struct Typed {
  std::string bytes;  // Empty is the end.
  ROTA_FIELDS(bytes)
};

struct Signalled {
  int signal = 0;
  ROTA_FIELDS(signal)
};

using ToKeeper = std::variant<Begin, Typed, Signalled, launch::WindowSize>;

struct Printed {
  Outlet outlet = Outlet::Output;
  std::string bytes;
  ROTA_FIELDS(outlet, bytes)
};

struct Taken {
  std::uint64_t bytes = 0;  // Of the input, in all.
  ROTA_FIELDS(bytes)
};

struct Ended {
  ExitStatus exit;
  ROTA_FIELDS(exit)
};

using FromKeeper = std::variant<Printed, Taken, Ended>;

std::string framed(const ToKeeper& message);
std::string framed(const FromKeeper& message);

// Removes the first message from `stream`. Empty until one is whole.
template <typename Message>
Result<std::optional<Message>> take_message(std::string& stream);

}  // namespace rota::cli::remote

// Folder: where a personal cluster keeps things, and the lock that says it is up.
//
// The keeper holds a POSIX write lock on keeper.lock for as long as it lives. The kernel names the
// holder, so a stale .pid file never gets another process signalled.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace rota::cli::personal {

inline constexpr std::string_view kController = "controller";
inline constexpr std::string_view kKeeper = "keeper";
// These two run only where the nodes come from Slurm.
inline constexpr std::string_view kGateway = "gateway";  // An agent that runs no jobs.
inline constexpr std::string_view kBroker = "slurm";

struct Folder {
  std::string path;  // Absolute, without links.

  std::string home_of(std::string_view daemon) const { return compose("{}/{}", path, daemon); }
  std::string pid_file(std::string_view daemon) const { return home_of(daemon) + ".pid"; }
  std::string logs() const { return path + "/log"; }
  std::string log_file(std::string_view daemon) const {
    return compose("{}/{}.log", logs(), daemon);
  }
  std::string address_file() const { return home_of(kController) + "/address"; }
  std::string offer_file() const { return home_of(kController) + "/offer"; }
  std::string config_file() const { return path + "/running.toml"; }
  std::string lock_file() const { return path + "/keeper.lock"; }
  std::string socket() const;  // The first node's or the gateway's, which clients use.

  // Removes the socket and the .pid files, which say that daemons run.
  void remove_signs_of_life() const;
  // The same but for the socket, whose absence tells `rota run` that its job is gone.
  void forget_daemons() const;
};

// On a local disk.
Result<std::string> make_temporary_directory();

// Resolves a folder that exists, and checks that it is the caller's.
Result<Folder> open_folder(const std::string& path);

// WrongState if the cluster is up.
Result<os::Descriptor> take_lock(const Folder& folder);

// Asks the keeper to stop, if there is one, and waits until it has. No other can start while the
// result is kept. NotFound if no cluster was ever here.
struct Takeover {
  os::Descriptor lock;
  bool was_up = false;
};
Result<Takeover> stop_keeper(const Folder& folder);

}  // namespace rota::cli::personal

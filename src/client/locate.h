// Where things are: the agent's socket, the personal cluster, and Rota's own programs.
//
// A personal cluster lives in the personal folder unless `rota up --dir` names another. Then the
// link `current` in the personal folder leads there for as long as that cluster is up.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::client {

inline constexpr std::string_view kSystemSocket = "/run/rota/socket";
inline constexpr std::string_view kSocketName = "socket";    // In a cluster's folder.
inline constexpr std::string_view kCurrentLink = "current";  // In the personal folder.

// The usual cluster's: $ROTA_SOCKET, else $ROTA_DIR/socket, else the personal cluster's, else
// kSystemSocket. The file need not exist. client/clusters.h knows if the user has chosen another.
std::string agent_socket();

// The folder of the personal cluster that has a socket, if there is one. Makes nothing.
std::optional<std::string> find_personal_cluster();

// Where the personal folder may be. They need not exist.
std::vector<std::string> personal_directories();

// Makes $XDG_STATE_HOME/rota or ~/.local/state/rota. Where that is unwritable or on a network file
// system, makes /var/tmp/rota-UID or /tmp/rota-UID, and checks that only the user can enter it.
Result<std::string> make_personal_directory();

// Where in the personal folder the cluster of a Slurm job lives. Commands in that job prefer it.
std::string slurm_job_directory(const std::string& personal, const std::string& job);

// Makes `path` and its missing parents with mode 0700.
Result<void> make_private_directories(const std::string& path);

// The folder of the running program, which also holds rota, rota-tools, rotad and rota-supervisor.
Result<std::string> program_directory();
// The folder of links named after Slurm's commands.
Result<std::string> compat_directory();

}  // namespace rota::client

// The several clusters that one host belongs to: which has which place and ports, and the rule that
// only one of them runs jobs here.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/installed.h"

namespace rota::cli::installed {

// The cluster whose authority is this PEM certificate, or has this fingerprint.
std::optional<client::Installation> find_by_authority(std::string_view certificate);
std::optional<client::Installation> find_by_fingerprint(const std::string& fingerprint);
std::optional<client::Installation> find_by_name(const std::string& name);

bool is_first_place_free();
// That of the cluster with this name, else the first if it is free, else a new one beside it.
Result<client::Installation> place_for(const std::string& name);

// The rest is about here().

// Fails if another cluster runs jobs on this host. `cure` says how to belong without doing so.
Result<void> check_may_compute(std::string_view cure);

std::uint16_t join_port_for(std::uint16_t controller_port);
// For a new cluster: the usual one in the first place, and otherwise the first free one above it.
Result<std::uint16_t> choose_controller_port();
// Fails if a running program or another cluster has it, or the port for joining that goes with it.
Result<void> check_controller_port(std::uint16_t port);
Result<void> keep_controller_port(std::uint16_t port);

// Makes the agent's folder, gives it a port, and notes what users' commands and logins look up.
Result<void> move_in(const std::string& name, bool computes);

}  // namespace rota::cli::installed

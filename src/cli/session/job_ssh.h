// OpenSSH between the nodes of a job in cluster compatibility mode.
//
//   ssh ──ProxyCommand──> carry_ssh_connection ──a login's streams──> exec_sshd ──> sshd -i
//
// Each connection has a server of its own, which runs as the owner inside the job and listens on no
// port. Both keys are those of the calling node, and travel with the login, which only the owner
// can open. node/ccm/ccm_setup.h describes the folder that they lie in.
//
// The functions return an exit status; those named exec return only on failure.
#pragma once

#include "cli/session/job_hosts.h"
#include "cli/session/ssh_line.h"

namespace rota::cli {

// The first arguments by which rota-rsh reaches the last two functions.
inline constexpr std::string_view kAsProxy = "--as=proxy";
inline constexpr std::string_view kAsServer = "--as=sshd";

// The caller says itself how to get there, as for another site's n1.
bool names_own_route(const SshLine& line);

int exec_real_program(const std::string& name, const std::vector<std::string>& arguments);
int exec_ssh_to_node(const std::string& node, const std::vector<std::string>& arguments);
int carry_ssh_connection(const std::string& node);
int exec_sshd(const std::string& origin);

}  // namespace rota::cli

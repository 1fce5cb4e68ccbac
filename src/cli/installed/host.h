// This host as a part of an installed cluster: its folders, and its daemons, which run under
// systemd where that runs and are otherwise detached.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/installed.h"
#include "os/descriptor.h"
#include "wire/requests.h"

namespace rota::cli::installed {

inline constexpr std::string_view kController = "controller";
inline constexpr std::string_view kAgent = "agent";
inline constexpr std::string_view kBoot = "boot";

// The cluster that this command works on, and that all below is about. At first, the host's first.
const client::Installation& here();
void work_on(client::Installation installation);
// That which --cluster or the user's default names.
Result<void> work_on_chosen();

bool exists(const std::string& path);
bool is_head(const client::Installation& installation = here());
bool has_joined(const client::Installation& installation = here());
std::string unit_of(std::string_view daemon);
bool systemd_runs();
// 0 if the daemon does not run.
pid_t running_process(std::string_view daemon);
// A failure is in the program's own words.
Result<void> run_program(const std::vector<std::string>& words);

// Refuses anyone but root. While the result is kept, no other command can set the host up.
Result<os::Descriptor> begin_setup(std::string_view command);

// Fails if something else has the port.
Result<void> check_port_is_free(std::uint16_t port);

// A name or a numeric address, without a port.
Result<std::string> parse_head_host(std::string_view text);
// Tells the head's own agent where its controller is. It dials `host`, and so learns the address to
// give its peers, unless that does not lead to this machine: a router may translate it.
Result<void> dial_head_at(const std::string& host);

// Under systemd it also installs the unit if there is none, and enables it.
Result<void> start_daemon(std::string_view daemon);
// Jobs go on. It is no failure if the daemon does not run.
Result<void> stop_daemon(std::string_view daemon);
// Stops it, and keeps systemd from starting it at the next boot.
Result<void> disable_daemon(std::string_view daemon);
// The same for all of a head's daemons.
Result<void> disable_head();

// One try, through the agent at `socket`.
Result<wire::Response> call_controller(const std::string& socket, const wire::Request& request);
Result<void> ask_controller(const std::string& socket, const wire::Request& request);
// Until the controller answers through this host's agent.
Result<void> await_service();
// Starts both daemons, and waits for that.
Result<void> start_head();

}  // namespace rota::cli::installed

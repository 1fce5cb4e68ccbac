// Site: the machines and the configuration, as the controller had them at one moment; and the
// steps of a boot, which the controller keeps track of. All of it is for admins.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"
#include "model/machine.h"
#include "model/settings.h"

namespace rota::provision {

struct Site {
  std::vector<Machine> machines;  // In natural order.
  std::vector<Sighting> sightings;
  Settings settings;

  // By name, IPv4 address, or MAC address in any usual form. Null if there is none.
  const Machine* find(std::string_view word) const;
  // Each word is a host list, an IPv4 address or a MAC address, or several between commas. In the
  // order given, without repeats. NotFound names one that no machine has.
  Result<std::vector<Machine>> select(const std::vector<std::string>& words) const;
};

Result<Site> read_site(client::Connection& cluster);

std::vector<std::string> names_of(const std::vector<Machine>& machines);

inline constexpr Duration kUsualArming = std::chrono::minutes{30};

// Lets the next boot of each machine, within `period`, fetch a token. All of them, or none.
Result<void> arm(client::Connection& cluster, const std::vector<std::string>& names,
                 Duration period = kUsualArming);
Result<void> disarm(client::Connection& cluster, const std::vector<std::string>& names);
// Uses up the arming, and gives a `rota join ...` line that works once, within `lifetime`.
// Denied if the machine is not armed.
Result<std::string> claim(client::Connection& cluster, const std::string& name,
                          Duration lifetime = kUsualArming);
// Lists a MAC address for adoption, unless a machine has it.
Result<void> note_sighting(client::Connection& cluster, const std::string& mac);
// `booted` is NAME@VERSION, or the machine's payload, which is then cleared.
Result<void> note_boot(client::Connection& cluster, const std::string& name,
                       const std::string& booted);

// False, and at once, if `stop` is asked for: `while (sleep_for(stop, 2s)) ...`.
bool sleep_for(const std::stop_token& stop, Duration time);

}  // namespace rota::provision

#include "cli/installed/neighbours.h"

#include <unistd.h>

#include "cli/installed/host.h"
#include "os/files.h"
#include "wire/net/certificate.h"
#include "wire/net/joining.h"
#include "wire/net/roster.h"
#include "wire/private_file.h"

namespace rota::cli::installed {
namespace {

using client::Installation;

constexpr std::uint16_t kPortsOfCluster = 10;
constexpr std::uint16_t kMostClusters = 100;

bool is_taken(const Installation& place) { return is_head(place) || has_joined(place); }

// A head counts even if it has lost its agent's folder.
std::vector<Installation> taken_places() {
  std::vector<Installation> places(1);
  const std::string later = places.front().state_directory() + "/clusters";
  for (std::string& name : os::list_directory(later).value_or(std::vector<std::string>{})) {
    places.push_back({std::move(name)});
  }
  std::erase_if(places, [](const Installation& place) { return !is_taken(place); });
  return places;
}

std::string fingerprint_of(std::string_view pem) {
  const wire::Certificate certificate = wire::parse_certificate(pem);
  return certificate ? wire::fingerprint(X509_get0_pubkey(certificate.get())) : "";
}

// Another cluster's daemons may be stopped for now.
Result<void> check_unclaimed(std::uint16_t port) {
  for (const Installation& other : taken_places()) {
    if (other.instance == here().instance) continue;
    const bool heads = is_head(other) || exists(other.port_file(kController));
    const std::uint16_t controller = other.port(kController);
    if (port == other.port(kAgent) ||
        (heads && (port == controller || port == join_port_for(controller)))) {
      return fail(ErrorKind::WrongState,
                  "the cluster {} has port {} on this host; use another host, or stop that "
                  "cluster's daemons and move {} and {} away",
                  other.name(), port, other.controller_directory(), other.agent_directory());
    }
  }
  return check_port_is_free(port);
}

Result<std::uint16_t> first_free_above(std::uint16_t usual,
                                       Result<void> (*check)(std::uint16_t port)) {
  for (int step = 1; step < kMostClusters; ++step) {
    const auto port = static_cast<std::uint16_t>(usual + step * kPortsOfCluster);
    if (check(port)) return port;
  }
  return fail(ErrorKind::WrongState,
              "no port is left, as a host can belong to at most {} clusters; use another host",
              kMostClusters);
}

Result<void> keep_port(std::string_view daemon, std::uint16_t port) {
  if (port == here().port(daemon)) return {};
  return os::replace_file(here().port_file(daemon), compose("{}\n", port), 0644);
}

}  // namespace

std::optional<Installation> find_by_authority(std::string_view certificate) {
  return find_by_fingerprint(fingerprint_of(certificate));
}

std::optional<Installation> find_by_fingerprint(const std::string& fingerprint) {
  for (const Installation& place : taken_places()) {
    for (const std::string& folder : {place.agent_directory() + "/tls",
                                      place.controller_directory() + wire::kAuthorityFolder}) {
      const Result<std::string> pem = os::read_file(folder + "/authority.pem");
      if (pem && !fingerprint.empty() && fingerprint_of(*pem) == fingerprint) return place;
    }
  }
  return std::nullopt;
}

std::optional<Installation> find_by_name(const std::string& name) {
  for (const Installation& place : taken_places()) {
    if (place.name() == name) return place;
  }
  return std::nullopt;
}

bool is_first_place_free() { return !is_taken(Installation{}); }

Result<Installation> place_for(const std::string& name) {
  if (std::optional<Installation> known = find_by_name(name)) return std::move(*known);
  if (is_first_place_free()) return Installation{};
  return client::check_cluster_name(name).map([&name] { return Installation{name}; });
}

Result<void> check_may_compute(std::string_view cure) {
  for (const Installation& other : taken_places()) {
    if (other.instance == here().instance || !other.computes()) continue;
    return fail(ErrorKind::WrongState,
                "this host runs the jobs of {0}, and a host computes for one cluster only; {1}, "
                "or leave {0}: stop its agent and move {2} away",
                other.name(), cure, other.agent_directory());
  }
  return {};
}

std::uint16_t join_port_for(std::uint16_t controller_port) {
  return static_cast<std::uint16_t>(controller_port + wire::kJoinPort - client::kControllerPort);
}

Result<std::uint16_t> choose_controller_port() {
  if (here().instance.empty()) return client::kControllerPort;
  return first_free_above(client::kControllerPort, check_controller_port);
}

Result<void> check_controller_port(std::uint16_t port) {
  return check_unclaimed(port).and_then([port] { return check_unclaimed(join_port_for(port)); });
}

Result<void> keep_controller_port(std::uint16_t port) {
  return os::make_directories(here().state_directory())
      .and_then([] { return wire::make_private_folder(here().controller_directory()); })
      .and_then([port] { return keep_port(kController, port); });
}

Result<void> move_in(const std::string& name, bool computes) {
  if (Result<void> made = os::make_directories(here().agent_directory()); !made) return made;
  if (!here().instance.empty() && !exists(here().port_file(kAgent))) {
    const auto is_apart = [](std::uint16_t port) -> Result<void> {
      const std::uint16_t own = here().port(kController);
      if (port == own || port == join_port_for(own)) return fail("the controller has it");
      return check_unclaimed(port);
    };
    Result<void> kept = first_free_above(client::kAgentPort, is_apart).and_then([](auto port) {
      return keep_port(kAgent, port);
    });
    if (!kept) return kept;
  }
  if (!computes) ::unlink(here().compute_file().c_str());
  return (computes ? os::replace_file(here().compute_file(), "", 0644) : Result<void>{})
      .and_then([&name] { return os::replace_file(here().name_file(), name + '\n', 0644); });
}

}  // namespace rota::cli::installed

// Machine: the stored record of a host's hardware, by which Rota boots it and switches it.
// It has the name that the host has everywhere else, and may be older than the host's first join.
#pragma once

#include <optional>
#include <string>

#include "model/fields.h"
#include "model/time.h"

namespace rota {

enum class BmcProtocol : std::uint8_t { None, Ipmi, Redfish };

// The password is in a file on the head, never in the store.
struct Bmc {
  BmcProtocol protocol = BmcProtocol::None;
  std::string host;        // A name, or an IPv4 or IPv6 address.
  std::uint16_t port = 0;  // 0 is the protocol's own.
  std::string path;        // Redfish's system, where one service has several.
  std::string user;        // Empty is the site's.
  bool operator==(const Bmc&) const = default;
  ROTA_FIELDS(protocol, host, port, path, user)
};

struct Machine {
  std::string name;
  std::string mac;         // Of the port that boots, as 52:54:00:ab:cd:ef. May be empty.
  std::string address;     // That port's IPv4 address. May be empty.
  std::string node_class;  // Chooses a layer of files.
  std::string image;       // NAME for its version in service, or NAME@VERSION. Empty is the site's.
  std::string disk;        // The device to install to. Empty runs diskless.
  std::string storage;     // The device whose contents outlast reprovisioning.
  std::string payload;     // What its next boot runs instead of the image, once.
  Bmc bmc;
  bool compute = true;  // The roles that it joins with.
  bool login = false;
  std::optional<Time> armed_until;  // Until then, one boot may fetch a token.
  std::string booted;               // What it was last given: NAME@VERSION, or a payload.
  std::optional<Time> booted_at;
  bool operator==(const Machine&) const = default;
  ROTA_FIELDS(name, mac, address, node_class, image, disk, storage, payload, bmc, compute, login,
              armed_until, booted, booted_at)
};

// A MAC address that asked to boot, and that no machine has.
struct Sighting {
  std::string mac;
  Time first{};
  Time last{};
  ROTA_FIELDS(mac, first, last)
};

}  // namespace rota

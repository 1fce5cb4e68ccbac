// The requests about machines, and their answers. All are for admins.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/machine.h"

namespace rota::wire {

// Answered by a MachineList.
struct MachinesRequest {
  ROTA_FIELDS()
};

struct MachineList {
  std::vector<Machine> machines;  // In natural order.
  std::vector<Sighting> sightings;
  std::string configuration;  // The file's text, as the controller last loaded it.
  ROTA_FIELDS(machines, sightings, configuration)
};

// The members that are set replace the machine's.
struct MachineEdit {
  std::string name;
  std::optional<std::string> mac;
  std::optional<std::string> address;
  std::optional<std::string> node_class;
  std::optional<std::string> image;
  std::optional<std::string> disk;
  std::optional<std::string> storage;
  std::optional<std::string> payload;
  std::optional<Bmc> bmc;
  std::optional<bool> compute;
  std::optional<bool> login;
  ROTA_FIELDS(name, mac, address, node_class, image, disk, storage, payload, bmc, compute, login)
};

// Applies wholly or not at all. Answered by Done.
struct EditMachines {
  std::vector<MachineEdit> edits;
  bool create = false;  // Else an unknown name is refused.
  bool dry_run = false;
  ROTA_FIELDS(edits, create, dry_run)
};

enum class BootStep : std::uint8_t {
  Sighted,  // `subjects` are MAC addresses; a known one is ignored. Answered by Done.
  Arm,      // `subjects` are names, here and below. Answered by Done.
  Disarm,   // Answered by Done.
  Claim,    // Of one armed machine, which then no longer is. A NodeReport holds its join line.
  Booted,   // One machine was given `booted`. If that is its payload, the payload is cleared.
  Off,      // Their BMCs say so: they are disarmed, and their runs given up. Answered by Done.
};

struct BootEvent {
  std::string key;  // The same on a retry, which then gets the same answer.
  BootStep step{};
  std::vector<std::string> subjects;
  Duration armed_for = std::chrono::minutes{30};  // For a Claim, how long the token is good.
  std::string booted;
  ROTA_FIELDS(key, step, subjects, armed_for, booted)
};

}  // namespace rota::wire

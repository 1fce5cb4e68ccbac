// [power]: how Rota reaches the machines' BMCs, and what it does about their sensors.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/time.h"

namespace rota {

// What a machine is told to boot from when it is switched on or reset.
enum class BootRequest : std::uint8_t {
  Network,  // In the firmware's present mode, where the protocol can say so.
  Uefi,
  None,  // The firmware's own order stands.
};

enum class SensorKind : std::uint8_t { Temperature, Fan, Supply, Room };
enum class SensorAction : std::uint8_t { Drain, Shutdown };

// With neither bound, it holds for a sensor that its source calls critical.
struct Threshold {
  std::string name;
  std::optional<SensorKind> kind;
  std::string sensor = "*";        // A pattern, as for file names, in any case.
  std::vector<std::string> nodes;  // Empty is all.
  std::optional<double> above;
  std::optional<double> below;
  SensorAction action = SensorAction::Drain;
};

// Stages start in their order, and stop in the reverse.
struct PowerStage {
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> start;  // Commands on the head, for equipment that has no BMC.
  std::vector<std::string> stop;
  std::vector<std::string> ready;  // Tried until it succeeds.
};

struct PowerSettings {
  std::string passwords = "/etc/rota/bmc-passwords";
  std::string user = "admin";
  Duration timeout = std::chrono::seconds{20};  // For one exchange with a BMC.
  std::int32_t parallel = 64;
  std::optional<std::int32_t> cipher_suite;  // If empty: 17, or 3 if that is refused.
  BootRequest boot = BootRequest::Network;
  Duration shutdown_time = std::chrono::minutes{5};

  std::string authority;  // A file of the certificates that sign Redfish's. Empty is the system's.
  std::map<std::string, std::string> pins;  // By machine: SHA-256 of its certificate, in hex.
  bool check_certificates = true;

  bool keep_consoles = true;
  std::string console_folder = "/var/log/rota/consoles";
  std::int64_t console_bytes = std::int64_t{4} << 20U;  // At which a log is rotated.

  Duration sensor_interval = std::chrono::minutes{1};
  std::int32_t readings = 3;  // In a row, before a threshold acts.
  std::vector<std::string> room_script;
  std::vector<Threshold> thresholds;

  std::vector<PowerStage> stages;
  std::int32_t batch = 8;  // So many machines are switched on together, `stagger` apart.
  Duration stagger = std::chrono::seconds{5};
  Duration stage_time = std::chrono::minutes{15};
};

}  // namespace rota

// What a node's record says of the time that it spends out of work by plan: switched off to save
// power, or booting a new image.
#pragma once

#include <string>

#include "model/time.h"

namespace rota {

enum class AbsenceKind : std::uint8_t { Asleep, Waking, Reimaging };

// How far the head has got with switching the machine.
enum class Switching : std::uint8_t { Due, Begun, Done };

struct Absence {
  AbsenceKind kind{};
  Time since{};        // Of this kind.
  Time until{};        // The plan counts on the node from then. kNever once it is late.
  Duration allowed{};  // For it to come back.
  Switching switching = Switching::Due;
  bool off = false;         // Its BMC has confirmed that it went to sleep.
  std::string incarnation;  // That which it left with.
  ROTA_FIELDS(kind, since, until, allowed, switching, off, incarnation)
};

// What all nodes of one rolling reimage share.
struct RolloutTerms {
  std::string key;    // The client's, so that a repeated request starts no second one.
  std::string image;  // Empty leaves each machine the one that it names.
  std::uint32_t at_once = 1;
  Duration time = std::chrono::minutes{15};  // For each node.
  ROTA_FIELDS(key, image, at_once, time)
};

enum class TurnState : std::uint8_t { Waiting, UnderWay, Done, Failed, Skipped };

// A node's part in the latest rolling reimage.
struct Turn {
  RolloutTerms terms;
  TurnState state = TurnState::Waiting;
  Time at{};         // When it came into that state.
  std::string note;  // The image that it booted, or why it did not.
  ROTA_FIELDS(terms, state, at, note)
};

}  // namespace rota

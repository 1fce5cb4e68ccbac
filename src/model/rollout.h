// What admins and the head's daemon say to the controller about planned absences, and its answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/absence.h"

namespace rota {

// Answered by a RolloutView.
struct ReimageOrder {
  RolloutTerms terms;
  std::vector<std::string> nodes;
  bool dry_run = false;  // Only check it. The answer is then empty.
  ROTA_FIELDS(terms, nodes, dry_run)
};

// Likewise.
struct RolloutRequest {
  bool cancel = false;
  ROTA_FIELDS(cancel)
};

struct TurnView {
  std::string node;
  TurnState state{};
  std::optional<Time> at;  // Of a waiting one: its place in the plan, if it has one.
  std::string note;
  ROTA_FIELDS(node, state, at, note)
};

struct RolloutView {
  RolloutTerms terms;
  std::vector<TurnView> turns;  // In natural order. Empty if there has been no rollout.
  bool attended = false;        // The head's daemon has asked for errands of late.
  ROTA_FIELDS(terms, turns, attended)
};

enum class Chore : std::uint8_t {
  SwitchOff,
  SwitchOn,
  Restart,  // To wake one that may not be off yet.
  Reimage,
  CheckImage,  // It is back: did it boot the right one?
};

// Something for the head's daemon to do. It is handed out until its outcome is known.
struct Errand {
  std::string node;
  Chore chore{};
  Time since{};  // The absence's, so that an outcome which comes too late is known.
  std::string image;
  bool operator==(const Errand&) const = default;
  ROTA_FIELDS(node, chore, since, image)
};

struct ErrandOutcome {
  Errand errand;
  bool failed = false;
  std::string note;  // Why, or the image that it booted.
  ROTA_FIELDS(errand, failed, note)
};

// Answered by an ErrandList. Nodes go to sleep only in answer to one.
struct ErrandsRequest {
  std::vector<std::string> switchable;  // The nodes that it could switch off and on again.
  std::vector<ErrandOutcome> outcomes;
  ROTA_FIELDS(switchable, outcomes)
};

struct ErrandList {
  std::vector<Errand> errands;
  ROTA_FIELDS(errands)
};

}  // namespace rota

#include "cli/rollout/rollout_text.h"

#include <algorithm>

#include "cli/job_text.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/table.h"
#include "model/text.h"

namespace rota::cli {
namespace {

std::int64_t turns_in(const RolloutView& view, TurnState state) {
  return std::ranges::count(view.turns, state, &TurnView::state);
}

std::string_view turn_state_name(TurnState state) {
  switch (state) {
    case TurnState::Waiting: return "waiting";
    case TurnState::UnderWay: return "reimaging";
    case TurnState::Done: return "done";
    case TurnState::Failed: return "failed";
    case TurnState::Skipped: return "skipped";
  }
  return "unknown";
}

std::string_view rollout_state_name(const RolloutView& view) {
  if (view.turns.empty()) return "none";
  if (is_under_way(view)) return "running";
  if (is_complete(view)) return "done";
  return turns_in(view, TurnState::Failed) > 0 ? "failed" : "cancelled";
}

}  // namespace

bool is_under_way(const RolloutView& view) {
  return turns_in(view, TurnState::Waiting) + turns_in(view, TurnState::UnderWay) > 0;
}

bool is_complete(const RolloutView& view) {
  return turns_in(view, TurnState::Done) == std::ssize(view.turns);
}

std::string turn_sentence(const TurnView& turn) {
  switch (turn.state) {
    case TurnState::UnderWay: return compose("{} is being reimaged.", turn.node);
    case TurnState::Done: return compose("{} is back with {}.", turn.node, turn.note);
    case TurnState::Failed: return compose("{} failed: {}.", turn.node, turn.note);
    case TurnState::Waiting:
    case TurnState::Skipped: break;
  }
  return {};
}

std::string rollout_sentence(const RolloutView& view) {
  if (view.turns.empty()) return "There has been no reimage. `rota reimage n[1-4]` starts one.";
  const std::string progress = compose("{} of {} done", turns_in(view, TurnState::Done),
                                       counted(std::ssize(view.turns), "node"));
  const auto failed = std::ranges::find(view.turns, TurnState::Failed, &TurnView::state);
  if (failed != view.turns.end())
    return compose("The reimage stopped at {}, with {}.", failed->node, progress);
  if (turns_in(view, TurnState::Skipped) > 0)
    return compose("The reimage was cancelled, with {}.", progress);
  return compose("The reimage is {}, with {}.", is_complete(view) ? "over" : "under way", progress);
}

void print_rollout(const RolloutView& view) {
  Table table{{{"NODE"}, {"STATE"}, {"WHEN"}, {"NOTE"}}};
  const Time now = wall_clock();
  for (const TurnView& turn : view.turns)
    table.add_row({turn.node, turn_state_name(turn.state), time_cell(turn.at, now), turn.note});
  if (!table.empty()) table.print();
}

std::string rollout_json(const RolloutView& view) {
  Json json;
  json["state"] = rollout_state_name(view);
  json["image"] = text_or_null(view.terms.image);
  json["at_once"] = view.terms.at_once;
  json["time"] = seconds(view.terms.time);
  json["attended"] = view.attended;
  json["nodes"] = Json::array();
  for (const TurnView& turn : view.turns) {
    json["nodes"].push_back({{"name", turn.node},
                             {"state", turn_state_name(turn.state)},
                             {"at", time_or_null(turn.at)},
                             {"note", text_or_null(turn.note)}});
  }
  return text_of(json);
}

}  // namespace rota::cli

// A rolling reimage as `rota reimage` shows it.
#pragma once

#include <string>

#include "model/rollout.h"

namespace rota::cli {

bool is_under_way(const RolloutView& view);
// Every node of it was reimaged.
bool is_complete(const RolloutView& view);
// "n3 is being reimaged.", or nothing for one that waits.
std::string turn_sentence(const TurnView& turn);
// "The reimage is under way, with 2 of 16 nodes done."
std::string rollout_sentence(const RolloutView& view);
void print_rollout(const RolloutView& view);
std::string rollout_json(const RolloutView& view);

}  // namespace rota::cli

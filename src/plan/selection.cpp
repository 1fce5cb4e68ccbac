#include "plan/selection.h"

#include <algorithm>
#include <functional>
#include <optional>

namespace rota::plan {
namespace {

std::int64_t divide_up(std::int64_t total, std::int64_t each) { return (total + each - 1) / each; }

// Nodes taken so far. Until the tasks are dealt, a piece's `tasks` is the most that it can take.
struct Choice {
  std::vector<Piece> pieces;
  std::int64_t nodes = 0;
  std::int64_t capacity = 0;

  void take(Offer& offer, std::int64_t wanted) {
    const auto count = static_cast<std::int32_t>(std::min<std::int64_t>(wanted, offer.nodes));
    if (count <= 0) return;
    pieces.push_back({offer.node_class, offer.lane, count, offer.tasks});
    offer.nodes -= count;
    nodes += count;
    capacity += std::int64_t{count} * offer.tasks;
  }

  // Goes through `offers` in order until it has `goal` nodes.
  void take_until(std::vector<Offer>& offers, std::int64_t goal, std::int64_t least_tasks) {
    for (Offer& offer : offers) {
      if (offer.tasks >= least_tasks) take(offer, goal - nodes);
    }
  }
};

void sort_roomiest_first(std::vector<Offer>& offers) {
  std::ranges::stable_sort(offers, std::greater{}, &Offer::tasks);
}

void sort_tightest_first(std::vector<Offer>& offers) {
  std::ranges::stable_sort(offers, {}, [](const Offer& offer) {
    return offer.lane == kWholeNodes ? std::numeric_limits<std::int32_t>::max() : offer.tasks;
  });
}

// How many nodes the job needs at least, given those it has already.
std::optional<std::int64_t> fewest_nodes(const Demand& demand, std::vector<Offer> offers,
                                         Choice choice) {
  sort_roomiest_first(offers);
  for (Offer& offer : offers) {
    choice.take(offer, std::max(demand.min_nodes - choice.nodes,
                                divide_up(demand.tasks - choice.capacity, offer.tasks)));
  }
  const bool enough = choice.capacity >= demand.tasks && choice.nodes >= demand.min_nodes;
  return enough && choice.nodes <= demand.max_nodes ? std::optional{choice.nodes} : std::nullopt;
}

// Adds nodes up to `goal`, which the roomiest offers are known to reach.
void complete(const Demand& demand, std::vector<Offer>& offers, std::int64_t goal, Choice& choice) {
  sort_tightest_first(offers);
  if (demand.spread) {
    const std::int64_t even = divide_up(demand.tasks - choice.capacity, goal - choice.nodes);
    std::int64_t able = 0;
    for (const Offer& offer : offers) able += offer.tasks >= even ? offer.nodes : 0;
    if (choice.nodes + able >= goal) return choice.take_until(offers, goal, even);
  }
  if (choice.nodes < goal - 1) {
    sort_roomiest_first(offers);
    choice.take_until(offers, goal - 1, 1);
    sort_tightest_first(offers);
  }
  choice.take_until(offers, goal, demand.tasks - choice.capacity);
}

void append(std::vector<Piece>& pieces, Piece piece, std::int64_t nodes, std::int64_t tasks) {
  piece.nodes = static_cast<std::int32_t>(nodes);
  piece.tasks = static_cast<std::int32_t>(tasks);
  if (nodes > 0) pieces.push_back(piece);
}

// As evenly as the nodes' room allows.
std::vector<Piece> deal_evenly(Choice choice, std::int64_t tasks) {
  std::ranges::stable_sort(choice.pieces, {}, &Piece::tasks);
  std::vector<Piece> dealt;
  for (const Piece& piece : choice.pieces) {
    const std::int64_t level = std::min<std::int64_t>(piece.tasks, tasks / choice.nodes);
    const std::int64_t with_one_more =
        level < piece.tasks ? std::min<std::int64_t>(piece.nodes, tasks % choice.nodes) : 0;
    append(dealt, piece, with_one_more, level + 1);
    append(dealt, piece, piece.nodes - with_one_more, level);
    tasks -= level * piece.nodes + with_one_more;
    choice.nodes -= piece.nodes;
  }
  return dealt;
}

// One task for every node; the rest fill one node after another.
std::vector<Piece> deal_in_blocks(const Choice& choice, std::int64_t tasks) {
  std::int64_t rest = tasks - choice.nodes;
  std::vector<Piece> dealt;
  for (const Piece& piece : choice.pieces) {
    const std::int64_t room = piece.tasks - 1;
    const std::int64_t full =
        room == 0 ? piece.nodes : std::min<std::int64_t>(piece.nodes, rest / room);
    rest -= full * room;
    append(dealt, piece, full, piece.tasks);
    if (full == piece.nodes) continue;
    append(dealt, piece, 1, 1 + rest);
    append(dealt, piece, piece.nodes - full - 1, 1);
    rest = 0;
  }
  return dealt;
}

}  // namespace

std::vector<Piece> select(const Demand& demand, std::vector<Offer> offers) {
  Choice choice;
  for (Offer& offer : offers) {
    if (offer.required) choice.take(offer, 1);
  }
  const std::optional<std::int64_t> goal = fewest_nodes(demand, offers, choice);
  if (!goal) return {};
  if (choice.nodes < *goal) complete(demand, offers, *goal, choice);
  return demand.spread ? deal_evenly(std::move(choice), demand.tasks)
                       : deal_in_blocks(choice, demand.tasks);
}

}  // namespace rota::plan

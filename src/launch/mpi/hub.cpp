#include "launch/mpi/hub.h"

#include <algorithm>

#include "model/overloaded.h"

namespace rota::launch::mpi {

Hub::Hub(const StepLayout& layout, Handlers handlers)
    : handlers_(std::move(handlers)), rank_nodes_(layout.rank_nodes()), ranks_(rank_nodes_.size()) {
  for (std::uint32_t node = 0; node < layout.tasks.size(); ++node) {
    if (layout.tasks[node] > 0) nodes_.push_back(node);
  }
}

bool Hub::is_valid(const Note& note) const {
  const auto in_step = [this](std::uint32_t other) {
    return std::binary_search(nodes_.begin(), nodes_.end(), other);
  };
  return std::visit(Overloaded{[&](const Letter& letter) { return in_step(letter.to); },
                               [](const Gathered&) { return false; },
                               [&](const auto& other) {
                                 if constexpr (requires { other.rank; }) {
                                   return other.rank < ranks_.size();
                                 } else {
                                   return true;
                                 }
                               }},
                    note);
}

void Hub::on_note(std::size_t node, const MpiNote& note) {
  Result<Note> decoded = decode_note(note.bytes);
  if (!decoded || !is_valid(*decoded)) {
    return handlers_.on_broken(node, "rota-mpi is not understood; install the same release there");
  }
  std::visit(Overloaded{[&](Calling& calling) {
                          handlers_.on_call(node, calling.protocol);
                          begin_run(1);
                        },
                        [&](Joined& joined) {
                          ranks_[joined.rank].inside = true;
                          begin_run(++ranks_[joined.rank].runs);
                        },
                        [&](Left& left) { ranks_[left.rank].inside = false; },
                        [&](Aborted& aborted) { handlers_.on_abort(aborted); },
                        [&](Unsupported& refused) {
                          if (refused_calls_.insert(refused.call).second)
                            handlers_.on_unsupported(refused);
                        },
                        [&](Broken& broken) { handlers_.on_broken(node, broken.reason); },
                        [&](Contribution& part) {
                          add(static_cast<std::uint32_t>(node), std::move(part));
                        },
                        [&](Letter& letter) { handlers_.send(letter.to, note); }, [](Gathered&) {}},
             *decoded);
}

void Hub::begin_run(std::uint32_t run) {
  if (run <= runs_) return;
  runs_ = run;
  if (first_to_end_) handlers_.on_desertion(*first_to_end_, "MPI_Init");
}

void Hub::on_task_succeeded(std::uint32_t rank) {
  if (rank >= ranks_.size() || ranks_.size() == 1) return;
  if (ranks_[rank].inside) return handlers_.on_desertion(rank, "MPI_Finalize");
  if (ranks_[rank].runs < runs_) return handlers_.on_desertion(rank, "MPI_Init");
  if (!first_to_end_) first_to_end_ = rank;
}

void Hub::add(std::uint32_t node, Contribution part) {
  if (halted_) return;
  Rounds& rounds = rounds_[part.topic];
  rounds[node].push_back(std::move(part.bytes));
  if (rounds.size() < (part.nodes.empty() ? nodes_ : part.nodes).size()) return;
  complete(part.topic, rounds);
  if (rounds.empty()) rounds_.erase(part.topic);
}

void Hub::complete(const std::string& topic, Rounds& rounds) const {
  constexpr std::size_t kUsualNote = std::size_t{1} << 20U;
  Gathered gathered{.topic = topic};
  std::size_t size = 0;
  const auto send = [&](bool last) {
    gathered.last = last;
    const MpiNote note{encode_note(gathered)};
    for (const auto& entry : rounds) handlers_.send(entry.first, note);
    gathered.parts.clear();
    size = 0;
  };
  for (auto& entry : rounds) {
    std::deque<std::string>& waiting = entry.second;
    if (size > 0 && size + waiting.front().size() > kUsualNote) send(false);
    size += waiting.front().size();
    gathered.parts.push_back(std::move(waiting.front()));
    waiting.pop_front();
  }
  send(true);
  std::erase_if(rounds, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace rota::launch::mpi

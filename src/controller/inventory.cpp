#include "controller/inventory.h"

#include <algorithm>

namespace rota::controller {

Inventory::Inventory(Journal& journal, std::vector<Kept<store::StoredMachine>> stored)
    : journal_(journal) {
  for (Kept<store::StoredMachine>& kept : stored) {
    last_id_ = std::max(last_id_, kept.id);
    const std::string name = kept.record->machine.name;
    entries_[name] = {kept.id, std::move(*kept.record)};
  }
}

Inventory::Entry* Inventory::find(const std::string& name) {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

void Inventory::save(const Entry& entry) { journal_.add_machine({entry.id, entry.stored}); }

void Inventory::put(Machine machine) {
  std::erase_if(sightings_, [&machine](const Sighting& seen) { return seen.mac == machine.mac; });
  Entry& entry = entries_[machine.name];
  if (entry.id == 0) entry.id = ++last_id_;
  entry.stored.machine = std::move(machine);
  save(entry);
}

bool Inventory::forget(const std::string& name) {
  const auto removed = entries_.extract(name);
  if (removed) journal_.add_machine({.id = removed.mapped().id});
  return !removed.empty();
}

void Inventory::sight(const std::string& mac, Time now) {
  const auto has_it = [&mac](const auto& entry) { return entry.second.stored.machine.mac == mac; };
  if (std::ranges::any_of(entries_, has_it)) return;
  if (const auto seen = std::ranges::find(sightings_, mac, &Sighting::mac);
      seen != sightings_.end()) {
    seen->last = now;
    return;
  }
  if (sightings_.size() >= kMaxSightings)
    sightings_.erase(std::ranges::min_element(sightings_, {}, &Sighting::last));
  sightings_.push_back({mac, now, now});
}

}  // namespace rota::controller

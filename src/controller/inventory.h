// Inventory: the machines, and the unknown MAC addresses that have asked to boot.
//
// Machines are in the store. Sightings are only in memory: anybody on the network can cause one,
// and a machine that waits for adoption asks again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/journal.h"
#include "store/stored_machine.h"

namespace rota::controller {

inline constexpr std::size_t kMaxSightings = 1000;

class Inventory {
 public:
  struct Entry {
    std::int64_t id = 0;
    store::StoredMachine stored;
    std::string join_line;  // What the last claim was told. Its secret never reaches the store.
  };

  Inventory(Journal& journal, std::vector<Kept<store::StoredMachine>> stored);

  const std::map<std::string, Entry>& entries() const { return entries_; }
  // Null if there is none. A change must be followed by save().
  Entry* find(const std::string& name);
  void save(const Entry& entry);
  // Replaces the machine of that name, or adds it.
  void put(Machine machine);
  // False if there was none.
  bool forget(const std::string& name);

  // When the list is full, the address that was seen longest ago makes room.
  void sight(const std::string& mac, Time now);
  // The first seen come first.
  const std::vector<Sighting>& sightings() const { return sightings_; }

 private:
  Journal& journal_;
  std::map<std::string, Entry> entries_;
  std::int64_t last_id_ = 0;
  std::vector<Sighting> sightings_;
};

}  // namespace rota::controller

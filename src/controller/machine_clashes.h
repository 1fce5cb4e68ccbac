// No two things on a cluster's network may have one name or one address.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/state.h"
#include "model/machine.h"

namespace rota::controller {

// Among all `machines`, as they would be after an edit. So one edit may swap two addresses.
Result<void> refuse_duplicates(const std::vector<const Machine*>& machines);

// What no machine's record tells of: the head, the subnet, and the hosts that joined by hand.
class Neighbours {
 public:
  Neighbours(const State& state, const Inventory& inventory);

  // Only what is new in `after` is looked at, so that a clash from before blocks no other change.
  Result<void> refuse_clash(const Machine& before, const Machine& after) const;

 private:
  Result<void> refuse_address(const std::string& address, const std::string& name) const;

  const Settings& settings_;
  std::map<std::string, std::string> by_address_;
  std::map<std::string, std::string> by_lower_case_;
};

}  // namespace rota::controller

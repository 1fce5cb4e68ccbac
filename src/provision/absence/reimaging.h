// What a reimage needs of a machine, and what it must leave. `image` is the rollout's, and empty
// for the machine's own. No error repeats the machine's name.
#pragma once

#include <string>

#include "provision/site.h"

namespace rota::provision {

// NAME@VERSION.
Result<std::string> check_reimageable(const Site& site, const Machine& machine,
                                      const std::string& image);
// Whether it has booted that image since then.
Result<void> check_booted(const Site& site, const Machine& machine, const std::string& image,
                          Time since);

}  // namespace rota::provision

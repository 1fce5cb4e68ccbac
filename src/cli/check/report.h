// How `rota check` prints what it found.
#pragma once

#include "check/inspection.h"

namespace rota::cli {

struct CheckReport {
  const check::Profile& profile;
  const check::Survey& survey;
  std::vector<const check::Outcome*> outcomes;
  bool wrote_icr = false;

  // No rule failed, and every host answered.
  bool passed() const;
};

void print_outcome(const check::Outcome& outcome, std::size_t number_width);
void print_check_summary(const CheckReport& report);
void print_check_json(const CheckReport& report);
void print_rule_list(const std::vector<const check::Rule*>& rules, bool json);

}  // namespace rota::cli

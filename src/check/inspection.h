// Inspection: runs a profile's rules on a survey, each at most once.
#pragma once

#include "check/survey.h"

namespace rota::check {

// From best to worst.
enum class Status : std::uint8_t { Pass, Warning, NeedsAPerson, Fail };
std::string_view status_name(Status status);

struct Outcome {
  const Rule* rule = nullptr;
  Status status{};
  Verdict verdict;
  std::string cure;  // Empty if it passed.
};

class Inspection {
 public:
  // Both must outlive it.
  Inspection(const Profile& profile, const Survey& survey) : profile_(profile), survey_(survey) {}

  const Outcome& outcome_of(const Rule& rule);
  // Writes the profile's version into /etc/intel/icr on every host, if no host is out of reach and
  // none of `rules` fails but for that file. Call it first, so that outcomes see the new file.
  Result<void> write_icr(const std::vector<const Rule*>& rules);

 private:
  Verdict run_test(const Rule& rule) const;
  Outcome sum_up(const Rule& whole);

  const Profile& profile_;
  const Survey& survey_;
  std::map<const Rule*, Outcome> outcomes_;
};

// The rules about `subject` that are under one of `numbers`, or all of them if there is none. Those
// about applications are among the cluster's too, where they wait for a person.
Result<std::vector<const Rule*>> choose_rules(const Profile& profile, Subject subject,
                                              const Words& numbers);

}  // namespace rota::check

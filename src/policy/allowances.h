// [[rights]]: how large and how long a person's jobs and reservations may be, and when.
//
// At each moment one entry is in force: the person's own, else that of their first group in the
// file, else the one for "*". Of one `who`, an entry with `during` comes before the one without.
// Where none is, jobs are not limited, and only admins may reserve.
#pragma once

#include <string>
#include <vector>

#include "policy/queues.h"

namespace rota::policy {

struct RightInForce {
  const Right* right = nullptr;  // Null where none is.
  WeekHours hours;
};

// They cover the week, and do not overlap.
std::vector<RightInForce> rights_of(const Settings& settings, const Person& person);
// For cite() and line_of().
std::string path_of(const Settings& settings, const Right& right);
// The first entry for the person that has this key, or null.
const Right* right_with(const Settings& settings, const Person& person,
                        std::optional<std::int32_t> Right::*key);

struct Wish {
  std::int64_t nodes = 0;
  Duration time{};
  // For the advice in a refusal.
  NodeOptions node_options;
  std::string_view time_option = "-t";
};

// The longest limit with which so many nodes may be had in all the hours that allow them at all.
Duration longest_everywhere(const std::vector<RightInForce>& rights, std::int64_t nodes);
// When, within `hours`, a job may run. A refusal lists what the rights allow.
Result<Terms> terms_for_job(const Settings& settings, const Person& person, const Wish& wish,
                            const WeekHours& hours);
// When a reservation may lie. Likewise.
Result<WeekHours> hours_for_reservation(const Settings& settings, const Person& person, bool admin,
                                        const Wish& wish);

}  // namespace rota::policy

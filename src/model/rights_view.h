// What `rota rights` shows: all that the site's rules allow one user.
#pragma once

#include <string>
#include <vector>

#include "model/resources.h"
#include "model/rules.h"

namespace rota {

// The part of the week in which one entry of [[rights]] holds, or none does.
struct RightView {
  std::string who;  // Empty where no entry does.
  std::string during;
  WeekHours hours;
  Allowance jobs;
  std::optional<Allowance> reserve;
  std::int32_t line = 0;

  ROTA_FIELDS(who, during, hours, jobs, reserve, line)
};

// A key of the configuration, with its value as the file would have it.
struct Stipulation {
  std::string key;
  std::string value;

  ROTA_FIELDS(key, value)
};

struct QueueView {
  std::string name;
  bool is_default = false;
  std::vector<Stipulation> terms;

  ROTA_FIELDS(name, is_default, terms)
};

struct RightsView {
  std::string cluster;
  std::string user;
  bool admin = false;
  std::vector<std::string> groups;
  std::vector<RightView> rights;
  std::vector<Stipulation> limits;  // On how many at once.
  std::vector<QueueView> queues;    // Those that the user may use.
  std::vector<std::string> projects;

  ROTA_FIELDS(cluster, user, admin, groups, rights, limits, queues, projects)
};

}  // namespace rota

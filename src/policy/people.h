// Who is meant by a list of people: users' names, names from [groups], @UNIX-GROUP and "*".
#pragma once

#include <string>
#include <vector>

#include "model/job.h"
#include "model/settings.h"

namespace rota::policy {

// It refers to what it is made from.
struct Person {
  const std::string& name;
  const std::vector<std::string>& groups;  // The Unix groups.
};

inline Person owner_of(const Job& job) { return {job.owner.name, job.owner_groups}; }

const UserGroup* find_group(const Settings& settings, const std::string& name);
bool is_meant(const Settings& settings, const std::string& who, const Person& person);
bool among(const Settings& settings, const std::vector<std::string>& people, const Person& person);
// Those of `groups` that some rule names. A job keeps only these.
std::vector<std::string> named_groups(const Settings& settings, std::vector<std::string> groups);

}  // namespace rota::policy

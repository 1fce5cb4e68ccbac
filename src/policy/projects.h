// Which project a job is charged to.
#pragma once

#include "policy/people.h"

namespace rota::policy {

const Project* find_project(const Settings& settings, const std::string& name);
// In the order of the file.
std::vector<std::string> projects_of(const Settings& settings, const Person& person);
// Fills in the person's first project, or checks the one that is named. On a site with no projects
// any name will do, as a label for reports.
Result<void> choose_project(const Settings& settings, const Person& person, JobSpec& spec);

}  // namespace rota::policy

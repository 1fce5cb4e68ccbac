#include "policy/projects.h"

#include <algorithm>

#include "model/text.h"

namespace rota::policy {

const Project* find_project(const Settings& settings, const std::string& name) {
  const auto project = std::ranges::find(settings.projects, name, &Project::name);
  return project == settings.projects.end() ? nullptr : &*project;
}

std::vector<std::string> projects_of(const Settings& settings, const Person& person) {
  std::vector<std::string> names;
  for (const Project& project : settings.projects) {
    if (among(settings, project.members, person)) names.push_back(project.name);
  }
  return names;
}

Result<void> choose_project(const Settings& settings, const Person& person, JobSpec& spec) {
  if (settings.projects.empty()) return {};
  const std::vector<std::string> own = projects_of(settings, person);
  if (spec.project.empty() && !own.empty()) spec.project = own.front();
  if (std::ranges::count(own, spec.project) > 0) return {};
  const bool required = settings.accounting.require_project;
  if (spec.project.empty()) {
    if (!required) return {};
    return fail(ErrorKind::Denied,
                "require_project{} charges every job to a project, and {} is a member of none; ask "
                "an admin",
                cite(settings, "accounting.require_project"), printable(person.name));
  }
  std::string cure = required ? "ask an admin" : "leave -A out, or ask an admin";
  if (!own.empty()) cure = "use -A " + join(own, " or -A ");
  if (find_project(settings, spec.project) == nullptr) {
    return fail(ErrorKind::NotFound, "there is no project {}; {}", in_quotes(spec.project), cure);
  }
  return fail(ErrorKind::Denied, "{} is not among the members of the project {}{}; {}",
              printable(person.name), spec.project,
              cite(settings, compose("projects.{}.members", spec.project)), cure);
}

}  // namespace rota::policy

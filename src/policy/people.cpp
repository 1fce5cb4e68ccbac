#include "policy/people.h"

#include <algorithm>
#include <set>

namespace rota::policy {
namespace {

bool is_account(const std::string& who, const Person& person) {
  if (!who.starts_with('@')) return who == person.name;
  return std::ranges::count(person.groups, std::string_view{who}.substr(1)) > 0;
}

}  // namespace

const UserGroup* find_group(const Settings& settings, const std::string& name) {
  const auto group = std::ranges::find(settings.groups, name, &UserGroup::name);
  return group == settings.groups.end() ? nullptr : &*group;
}

bool is_meant(const Settings& settings, const std::string& who, const Person& person) {
  if (who == "*") return true;
  const UserGroup* group = find_group(settings, who);
  if (group == nullptr) return is_account(who, person);
  return std::ranges::any_of(
      group->members, [&person](const std::string& member) { return is_account(member, person); });
}

bool among(const Settings& settings, const std::vector<std::string>& people, const Person& person) {
  return std::ranges::any_of(
      people, [&](const std::string& who) { return is_meant(settings, who, person); });
}

std::vector<std::string> named_groups(const Settings& settings, std::vector<std::string> groups) {
  std::set<std::string_view> named;
  const auto note = [&named](std::string_view who) {
    if (who.starts_with('@')) named.insert(who.substr(1));
  };
  for (const UserGroup& group : settings.groups) std::ranges::for_each(group.members, note);
  for (const QueueSettings& queue : settings.queues) std::ranges::for_each(queue.who, note);
  for (const Project& project : settings.projects) std::ranges::for_each(project.members, note);
  std::ranges::for_each(settings.rights, note, &Right::who);
  std::ranges::for_each(settings.priority.groups, note, &Points::name);
  std::erase_if(groups, [&named](const std::string& group) { return !named.contains(group); });
  return groups;
}

}  // namespace rota::policy

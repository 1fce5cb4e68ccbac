#include "compat/accounting/associations.h"

#include <pwd.h>

#include <algorithm>
#include <utility>

#include "cli/project_text.h"
#include "os/groups.h"

namespace rota::compat::accounting {
namespace {

// How long a label counts as an account after its last job.
constexpr std::chrono::days kLabelLife{7};

class Gathering {
 public:
  Gathering(client::Connection& cluster, const AssociationQuery& query)
      : cluster_(cluster), query_(query) {}

  Result<Associations> run() {
    Result<RightsView> own = cluster_.call<RightsView>(wire::RightsRequest{});
    if (!own) return pass_on(own);
    found_.caller = own->user;
    is_admin_ = own->admin;
    add_rights(std::move(*own));
    const Result<wire::ProjectList> projects = cluster_.call<wire::ProjectList>(
        wire::ProjectsRequest{.by_member = query_.with_usage, .with_shares = query_.with_usage});
    if (!projects) return pass_on(projects);
    found_.shares = projects->shares;
    for (const wire::ProjectView& project : projects->projects) add_project(project);
    if (projects->on_site == 0) {
      if (const Result<void> added = add_labels(); !added) return pass_on(added);
    }
    if (const Result<void> added = add_others_rights(); !added) return pass_on(added);
    add_those_without_account();
    bool is_counted = false;  // Of the account, which comes before its users.
    for (auto& [name, row] : by_name_) {
      if (row.user.empty()) is_counted = row.used.has_value();
      if (is_counted && !row.used) row.used = Duration{};
      found_.list.push_back(std::move(row));
    }
    return std::move(found_);
  }

 private:
  Association& association(const std::string& account, const std::string& user) {
    return by_name_.try_emplace({account, user}, Association{account, user}).first->second;
  }

  // The controller knows of every way to be a member: by "*", or by the user's main Unix group.
  void add_rights(RightsView rights) {
    for (const std::string& project : rights.projects) association(project, rights.user);
    const std::string user = rights.user;
    found_.rights[user] = std::move(rights);
  }

  void add_project(const wire::ProjectView& project) {
    Association& account = association(project.name, "");
    account.description = project.description;
    if (project.redacted) return;
    account.used = project.used;
    account.allowed = project.hard_quota ? project.hard_quota : project.grant;
    for (const auto& [user, used] : cli::usage_by_member(project)) {
      association(project.name, user).used = used;
    }
  }

  Result<void> add_labels() {
    const JobQuery recent{.filter = {.users = query_.users},
                          .ended = true,
                          .ended_since = wall_clock() - kLabelLife,
                          .without_tasks = true};
    return cluster_.scan(recent, [this](const JobView& view) {
      const std::string& label = view.job.spec->project;
      if (label.empty()) return;
      association(label, "");
      association(label, view.job.owner.name);
    });
  }

  Result<void> add_others_rights() {
    if (!is_admin_) return {};
    std::vector<std::string> users = query_.users;
    if (users.empty() && query_.with_all_rights) {
      for (const auto& entry : by_name_) users.push_back(entry.second.user);
    }
    for (const std::string& user : users) {
      if (user.empty() || found_.rights.contains(user)) continue;
      wire::RightsRequest request{user};
      if (const passwd* account = ::getpwnam(user.c_str())) {
        request.groups = os::groups_of(user, account->pw_gid);
      } else if (!is_listed(user)) {
        continue;
      }
      Result<RightsView> rights = cluster_.call<RightsView>(request);
      if (!rights) return pass_on(rights);
      add_rights(std::move(*rights));
    }
    return {};
  }

  bool is_listed(const std::string& user) const {
    return std::ranges::any_of(by_name_,
                               [&user](const auto& entry) { return entry.second.user == user; });
  }

  void add_those_without_account() {
    std::vector<std::string> users;
    for (const auto& [user, rights] : found_.rights) {
      if (rights.projects.empty()) users.push_back(user);
    }
    if (found_.shares) {
      for (const wire::RecentUsage& usage : found_.shares->users) {
        if (const passwd* account = ::getpwuid(number(usage.user))) {
          users.emplace_back(account->pw_name);
        }
      }
    }
    for (const std::string& user : users) {
      if (!is_listed(user)) association("", user);
    }
  }

  client::Connection& cluster_;
  const AssociationQuery& query_;
  bool is_admin_ = false;
  std::map<std::pair<std::string, std::string>, Association> by_name_;
  Associations found_;
};

}  // namespace

Result<Associations> read_associations(client::Connection& cluster, const AssociationQuery& query) {
  return Gathering{cluster, query}.run();
}

std::string cpu_minutes_text(std::optional<Duration> time) {
  return time ? compose("cpu={}", std::chrono::floor<std::chrono::minutes>(*time).count()) : "";
}

}  // namespace rota::compat::accounting

#include <algorithm>
#include <set>

#include "cli/output.h"
#include "client/clusters.h"
#include "compat/accounting/commands.h"
#include "compat/accounting/manager_request.h"
#include "compat/each_cluster.h"
#include "compat/job_facts.h"
#include "compat/slurm_line.h"
#include "model/text.h"
#include "model/wanted.h"

namespace rota::compat::accounting {
namespace {

bool is_wanted(const ManagerRequest& request, const ManagerRow& row) {
  const Association& association = row.association;
  if (request.entity == Entity::Users ? association.user.empty() : association.account.empty()) {
    return false;
  }
  return admits(request.users, association.user) && admits(request.accounts, association.account) &&
         admits(request.default_accounts, default_account(row)) &&
         (!request.only_defaults || association.account == default_account(row));
}

// Gathers the rows of each cluster, and prints them once all have answered.
class ManagerList {
 public:
  ManagerList(const ManagerRequest& request, const Report<ManagerRow>& report)
      : request_(request), report_(report) {}

  Result<void> add_cluster(client::Connection& cluster, const std::string& name) {
    if (!admits(request_.qualities, std::string{kOnlyQos})) return {};
    if (request_.entity != Entity::Clusters && request_.entity != Entity::Qualities) {
      return read_associations(cluster, {.users = request_.users, .with_all_rights = true})
          .map([&](const Associations& found) { add_associations(found, name); });
    }
    return cluster.call<ClusterView>(wire::ClusterRequest{}).map([&](const ClusterView& /*up*/) {
      const bool is_cluster = request_.entity == Entity::Clusters;
      if (!is_cluster && !listed_.emplace(kOnlyQos).second) return;
      report_.append({.entity = request_.entity, .cluster = name, .associated = is_cluster}, text_);
    });
  }

  void print() const {
    report_.print_header();
    cli::print(text_);
  }

 private:
  void add_associations(const Associations& found, const std::string& cluster) {
    const bool by_user = request_.entity == Entity::Users;
    const bool all = request_.with_associations || request_.entity == Entity::Associations;
    std::vector<Association> list = found.list;
    if (by_user) std::ranges::stable_sort(list, {}, &Association::user);
    std::string description;
    for (Association& association : list) {
      if (association.user.empty()) description = association.description;
      if (!by_user) association.description = description;
      const auto rights = found.rights.find(association.user);
      ManagerRow row{request_.entity, cluster, association,
                     rights == found.rights.end() ? nullptr : &rights->second,
                     all && !association.account.empty()};
      if (!is_wanted(request_, row)) continue;
      if (!all) {
        if (!listed_.insert(by_user ? association.user : association.account).second) continue;
        (by_user ? row.association.account : row.association.user).clear();
      }
      report_.append(row, text_);
    }
  }

  const ManagerRequest& request_;
  const Report<ManagerRow>& report_;
  std::set<std::string> listed_;  // Without associations, each user or account has one row.
  std::string text_;
};

// Slurm's database holds all of a site's clusters. False if the request names none that exists.
bool choose_clusters(const ManagerRequest& request) {
  if (request.clusters.empty()) {
    if (request.entity == Entity::Clusters) client::cluster_wish().names = "all";
    return true;
  }
  std::vector<std::string> names;
  for (const std::string& name : request.clusters) {
    if (client::find_clusters(name)) names.push_back(name);
  }
  client::cluster_wish().names = join(names, ",");
  return !names.empty();
}

int print_list(const ManagerRequest& request, const TableStyle& style) {
  const auto report = Report<ManagerRow>::choose(
      request.fields.empty() ? default_fields(request.entity, request.with_associations)
                             : request.fields,
      manager_fields(), style);
  if (!report) return report_as("sacctmgr", report.error().message);
  ManagerList list{request, *report};
  const auto visit = [&list](client::Connection& cluster, const std::string& name,
                             bool /*several*/) {
    const Result<void> added = list.add_cluster(cluster, name);
    return added ? 0 : report_as("sacctmgr", added.error().message);
  };
  client::cluster_wish().no_defaults = true;
  const int status = choose_clusters(request) ? on_each_cluster("sacctmgr", visit) : 0;
  if (status == 0) list.print();
  return status;
}

}  // namespace

int sacctmgr(const std::vector<std::string>& arguments) {
  using client::ignored_option;
  TableStyle style;
  bool with_associations = false;
  bool lists_fields = false;
  constexpr std::string_view kUseJson = "use --parsable2, or `rota project --json`";
  const client::Command command{
      .name = "sacctmgr",
      .usage = "[OPTIONS] show account|association|cluster|qos|user [NAME] [KEY=VALUES]...",
      .summary =
          "Lists Rota's projects and their members as Slurm's accounts and associations. The keys\n"
          "are account, cluster, defaultaccount, format, qos and user. It changes nothing.",
      .options = with_common_options(with_style_options(
          {{"associations", 's', "", "a row for each association, as with the word withassoc",
            client::set_flag(with_associations)},
           {"helpformat", 0, "", "list the fields", client::set_flag(lists_fields)},
           ignored_option("immediate", 'i'),
           ignored_option("oneliner", 'o'),
           ignored_option("quiet", 'Q'),
           ignored_option("readonly", 'r'),
           ignored_option("verbose", 'v'),
           client::refused_option("json", 0, "[=PARSER]", kUseJson),
           client::refused_option("yaml", 0, "[=PARSER]", kUseJson)},
          style)),
      .foreign = true};
  const auto line = read_slurm_line(command, arguments, 1);
  if (!line) return line.error();
  const std::string verb = line->operands.empty() ? "" : lower_case(line->operands.front());
  if (verb == "help" || verb == "version") {
    cli::print(verb == "help" ? client::help_text(command) : version_text());
    return 0;
  }
  if (lists_fields) {
    print_field_names(headings_of(manager_fields()), 23);
    return 0;
  }
  Result<ManagerRequest> request = parse_manager_request(line->operands);
  if (!request) return report_as("sacctmgr", request.error().message);
  request->with_associations = request->with_associations || with_associations;
  return print_list(*request, style);
}

}  // namespace rota::compat::accounting

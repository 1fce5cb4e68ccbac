#include <pwd.h>

#include <algorithm>
#include <cmath>

#include "cli/output.h"
#include "client/job_defaults.h"
#include "compat/accounting/amounts.h"
#include "compat/accounting/associations.h"
#include "compat/accounting/commands.h"
#include "compat/accounting/report.h"
#include "compat/each_cluster.h"
#include "compat/slurm_line.h"
#include "model/wanted.h"

namespace rota::compat::accounting {
namespace {

constexpr std::string_view kShareFields =
    "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare";
constexpr std::string_view kLongShareFields =
    "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,"
    "GrpTRESMins,TRESRunMins";

struct ShareOptions {
  TableStyle style;
  std::vector<std::string> fields;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  bool all_users = false;
  bool only_users = false;
  bool long_form = false;
  bool partitions = false;
  bool lists_fields = false;
};

// Fair share belongs to a user, whatever the project.
struct UserShare {
  double due = 0;  // Each is a part of the whole.
  double used = 0;
};

struct ShareRow {
  std::string cluster;
  std::size_t depth = 0;
  Association association;
  std::optional<UserShare> share;
};

bool has_share(const ShareRow& row) { return row.share.has_value(); }
UserShare share_of(const ShareRow& row) { return row.share.value_or(UserShare{}); }
std::string fraction_text(double value) { return compose("{:.6f}", value); }
std::string used_part(const ShareRow& row) { return fraction_text(share_of(row).used); }

std::string raw_usage(const ShareRow& row) {
  return row.association.used ? std::to_string(seconds_in(*row.association.used)) : "";
}

std::vector<Field<ShareRow>> share_fields() {
  return {
      {{"Account", -20},
       [](const ShareRow& row) { return std::string(row.depth, ' ') + row.association.account; }},
      {{"Cluster", 10}, [](const ShareRow& row) { return row.cluster; }},
      {{"EffectvUsage", 13}, used_part, has_share},
      {{"FairShare", 10},
       [](const ShareRow& row) {
         return fraction_text(std::exp2(-share_of(row).used / share_of(row).due));
       },
       has_share},
      {{"GrpTRESMins", 30},
       [](const ShareRow& row) { return cpu_minutes_text(row.association.allowed); }},
      {{"GrpTRESRaw", 30},
       [](const ShareRow& row) { return cpu_minutes_text(row.association.used); }},
      {{"ID", 6}},
      {{"LevelFS", 10},
       [](const ShareRow& row) {
         const UserShare share = share_of(row);
         return share.used == 0 ? std::string{"inf"} : fraction_text(share.due / share.used);
       },
       has_share},
      {{"NormShares", 11},
       [](const ShareRow& row) { return fraction_text(share_of(row).due); },
       has_share},
      {{"NormUsage", 11}, used_part, has_share},
      {{"Partition", 12}},
      {{"RawShares", 10}, [](const ShareRow& /*row*/) { return std::string{"1"}; }},
      {{"RawUsage", 11, Fit::Whole}, raw_usage},
      {{"TRESRunMins", 30}},
      {{"User", 10}, [](const ShareRow& row) { return row.association.user; }}};
}

void add_share(const Associations& found, ShareRow& row) {
  const std::string& user = row.association.user;
  if (!found.shares || user.empty()) return;
  const wire::FairShares& shares = *found.shares;
  const passwd* account = ::getpwnam(user.c_str());
  if (account == nullptr) return;
  const auto own =
      std::ranges::find(shares.users, UserId{account->pw_uid}, &wire::RecentUsage::user);
  const bool is_known = own != shares.users.end();
  // Of someone who is not listed, it cannot be told whether they are idle or hidden.
  if (!is_known && user != found.caller && shares.users.size() < shares.sharers) return;
  row.share = UserShare{1.0 / std::max(1U, shares.sharers)};
  if (is_known) row.share->used = std::chrono::duration<double>{own->used} / shares.total;
  if (!row.association.used) row.association.used = is_known ? own->used : Duration{};
}

std::string share_rows(const Associations& found, const std::string& cluster,
                       const ShareOptions& options, const Report<ShareRow>& report) {
  const std::vector<std::string> users =
      options.users.empty() && !options.all_users ? std::vector{found.caller} : options.users;
  std::string text;
  if (!options.only_users && options.accounts.empty()) {
    report.append({cluster, 0, {.account = "root"}}, text);
  }
  for (const Association& association : found.list) {
    const bool is_account = association.user.empty();
    if (is_account ? options.only_users : !admits(users, association.user)) continue;
    if (!admits(options.accounts, association.account)) continue;
    ShareRow row{cluster, is_account ? 1U : 2U, association};
    if (!options.accounts.empty()) --row.depth;
    if (options.only_users || association.account.empty()) row.depth = 0;
    add_share(found, row);
    report.append(row, text);
  }
  return text;
}

client::Command sshare_command(ShareOptions& options) {
  using client::add_words;
  using client::set_flag;
  constexpr std::string_view kUseJson = "use --parsable2, or `rota usage --json`";
  std::vector<client::Option> own{
      {"accounts", 'A', "PROJECTS", "these projects", add_words(options.accounts)},
      {"users", 'u', "USERS", "these users, not only you", add_words(options.users)},
      {"all", 'a', "", "all users", set_flag(options.all_users)},
      {"Users", 'U', "", "only the users' rows", set_flag(options.only_users)},
      {"format", 'o', "FIELDS", "these fields", add_words(options.fields)},
      {"helpformat", 'e', "", "list the fields", set_flag(options.lists_fields)},
      {"long", 'l', "", "more fields", set_flag(options.long_form)},
      {"partition", 'm', "", "", set_flag(options.partitions)},
      {"", 'h', "", "", set_flag(options.style.no_header)},
      client::ignored_option("verbose", 'v'),
      client::refused_option("json", 0, "[=PARSER]", kUseJson),
      client::refused_option("yaml", 0, "[=PARSER]", kUseJson)};
  return {.name = "sshare",
          .usage = "[OPTIONS]",
          .summary = "Shows what projects have used, and their members' fair shares.",
          .options = with_common_options(client::with_cluster_options(
              with_style_options(std::move(own), options.style), client::ClusterUse::Slurm)),
          .operands = client::Operands::None,
          .foreign = true};
}

}  // namespace

int sshare(const std::vector<std::string>& arguments) {
  ShareOptions options;
  const client::Command command = sshare_command(options);
  if (const auto line = read_slurm_line(command, arguments, 1); !line) return line.error();
  if (options.lists_fields) {
    print_field_names(headings_of(share_fields()), 17);
    return 0;
  }
  if (options.fields.empty()) {
    options.fields = words_of(options.long_form ? kLongShareFields : kShareFields);
    if (options.partitions) options.fields.insert(options.fields.begin() + 2, "Partition");
  }
  const auto report = Report<ShareRow>::choose(options.fields, share_fields(), options.style);
  if (!report) return report_as("sshare", report.error().message);
  const bool named = !client::cluster_wish().names.empty();
  const auto visit = [&](client::Connection& cluster, const std::string& name, bool several) {
    const auto found = read_associations(cluster, {.users = options.users, .with_usage = true});
    if (!found) return report_as("sshare", found.error().message);
    if (several || named) cli::print_line("CLUSTER: " + name);
    report->print_header();
    cli::print(share_rows(*found, name, options, *report));
    return 0;
  };
  return on_each_cluster("sshare", visit);
}

}  // namespace rota::compat::accounting

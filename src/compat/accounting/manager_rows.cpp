#include "compat/accounting/manager_rows.h"

#include <algorithm>

#include "compat/job_facts.h"
#include "compat/slurm_words.h"

namespace rota::compat::accounting {
namespace {

using ManagerFields = std::vector<Field<ManagerRow>>;

bool is_associated(const ManagerRow& row) { return row.associated; }
bool has_rights(const ManagerRow& row) { return row.rights != nullptr; }
bool has_limits(const ManagerRow& row) { return row.associated && has_rights(row); }
bool is_qos(const ManagerRow& row) { return row.entity == Entity::Qualities; }

std::string account_text(const ManagerRow& row) { return row.association.account; }
std::string qos_text(const ManagerRow& /*row*/) { return std::string{kOnlyQos}; }

std::string limit_text(const ManagerRow& row, std::string_view key) {
  const auto found = std::ranges::find(row.rights->limits, key, &Stipulation::key);
  return found == row.rights->limits.end() ? "" : found->value;
}

// The most that any hour of the week allows. Empty is no limit.
template <typename T>
std::optional<T> most_allowed(const ManagerRow& row, std::optional<T> Allowance::*member) {
  std::optional<T> most;
  for (const RightView& right : row.rights->rights) {
    if (!(right.jobs.*member)) return std::nullopt;
    most = std::max(most, right.jobs.*member);
  }
  return most;
}

std::string max_nodes(const ManagerRow& row) {
  const std::optional<std::int32_t> nodes = most_allowed(row, &Allowance::max_nodes);
  return nodes ? std::to_string(*nodes) : "";
}

std::string max_tres(const ManagerRow& row) {
  const std::string nodes = max_nodes(row);
  return nodes.empty() ? "" : "node=" + nodes;
}

std::string max_wall(const ManagerRow& row) {
  const std::optional<Duration> time = most_allowed(row, &Allowance::max_time);
  return time ? slurm_clock(*time) : "";
}

std::string cpu_minutes(const ManagerRow& row) {
  const std::optional<Duration> time = row.association.allowed;
  return time ? std::to_string(std::chrono::floor<std::chrono::minutes>(*time).count()) : "";
}

std::string name_text(const ManagerRow& row) {
  if (is_qos(row)) return qos_text(row);
  if (row.entity == Entity::Clusters) return row.cluster;
  return row.entity == Entity::Accounts ? row.association.account : row.association.user;
}

std::string parent_text(const ManagerRow& row) {
  return row.association.user.empty() && !row.association.account.empty() ? "root" : "";
}

Heading titled(std::string_view name, int width, std::string_view title) {
  return {name, width, Fit::Marked, title};
}

ManagerFields known_fields() {
  return {{{"Account", 10}, account_text},
          {titled("Acct", 10, "Account"), account_text},
          {titled("AdminLevel", 9, "Admin"),
           [](const ManagerRow& row) -> std::string {
             return row.rights->admin ? "Administrator" : "None";
           },
           has_rights},
          {{"Cluster", 10}, [](const ManagerRow& row) { return row.cluster; }, is_associated},
          {titled("DefaultAccount", 10, "Def Acct"), default_account},
          {titled("Description", 20, "Descr"),
           [](const ManagerRow& row) { return row.association.description; }},
          {titled("FairShare", 9, "Share"),
           [](const ManagerRow& /*row*/) { return std::string{"1"}; }, is_associated},
          {{"GrpCPUMins", 11, Fit::Whole}, cpu_minutes, is_associated},
          {{"GrpTRESMins", 13},
           [](const ManagerRow& row) { return cpu_minutes_text(row.association.allowed); },
           is_associated},
          {{"MaxJobs", 7, Fit::Whole},
           [](const ManagerRow& row) { return limit_text(row, "max_running"); },
           has_limits},
          {titled("MaxNodesPerJob", 8, "MaxNodes"), max_nodes, has_limits},
          {titled("MaxSubmitJobs", 9, "MaxSubmit"),
           [](const ManagerRow& row) { return limit_text(row, "max_queued"); }, has_limits},
          {titled("MaxTRESPerJob", 13, "MaxTRES"), max_tres, has_limits},
          {titled("MaxWallDurationPerJob", 11, "MaxWall"), max_wall, has_limits},
          {{"Name", 10}, name_text},
          {titled("Organization", 20, "Org"), account_text},
          {{"Partition", 10}},
          {{"ParentName", 10}, parent_text, is_associated},
          {titled("QOSLevel", 20, "QOS"), qos_text, is_associated},
          {{"User", 10}, [](const ManagerRow& row) { return row.association.user; }},
          // What Slurm's own default QOS has.
          {{"GraceTime", 10}, [](const ManagerRow& /*row*/) { return slurm_clock({}); }, is_qos},
          {{"PreemptMode", 11},
           [](const ManagerRow& /*row*/) { return std::string{"cluster"}; },
           is_qos},
          {{"Priority", 10}, [](const ManagerRow& /*row*/) { return std::string{"0"}; }, is_qos},
          {{"UsageFactor", 11},
           [](const ManagerRow& /*row*/) { return std::string{"1.000000"}; },
           is_qos}};
}

std::vector<Heading> unset_headings() {
  return {titled("Classification", 9, "Class"),
          titled("ClusterNodes", 20, "Cluster Nodes"),
          {"Comment", 20},
          {"ControlHost", 15},
          {"ControlPort", 12},
          titled("Coordinators", 20, "Coord Accounts"),
          titled("DefaultQOS", 9, "Def QOS"),
          titled("DefaultWCKey", 10, "Def WCKey"),
          {"Federation", 10},
          {"Flags", 20},
          {"GrpCPUs", 8},
          {"GrpJobs", 7},
          {"GrpJobsAccrue", 13},
          titled("GrpMemory", 7, "GrpMem"),
          {"GrpNodes", 8},
          titled("GrpSubmitJobs", 9, "GrpSubmit"),
          {"GrpTRES", 13},
          {"GrpTRESRunMins", 13},
          {"GrpWall", 11},
          {"ID", 6},
          {"LFT", 6},
          titled("MaxCPUMinsPerJob", 11, "MaxCPUMins"),
          titled("MaxCPUsPerJob", 8, "MaxCPUs"),
          titled("MaxCPUsPerUser", 9, "MaxCPUsPU"),
          {"MaxJobsAccrue", 13},
          titled("MaxJobsPerAccount", 9, "MaxJobsPA"),
          titled("MaxJobsPerUser", 9, "MaxJobsPU"),
          titled("MaxNodesPerUser", 10, "MaxNodesPU"),
          titled("MaxSubmitJobsPerAccount", 11, "MaxSubmitPA"),
          titled("MaxSubmitJobsPerUser", 11, "MaxSubmitPU"),
          titled("MaxTRESMinsPerJob", 13, "MaxTRESMins"),
          titled("MaxTRESPerAccount", 13, "MaxTRESPA"),
          {"MaxTRESPerNode", 14},
          titled("MaxTRESPerUser", 13, "MaxTRESPU"),
          titled("MinTRESPerJob", 13, "MinTRES"),
          {"NodeCount", 9},
          {"ParentID", 8},
          {"Preempt", 10},
          {"PreemptExemptTime", 19},
          {"RGT", 6},
          {"RPC", 5},
          {"TRES", 20},
          titled("UsageThreshold", 10, "UsageThres")};
}

}  // namespace

std::vector<Field<ManagerRow>> manager_fields() {
  ManagerFields fields = known_fields();
  for (const Heading& heading : unset_headings()) fields.push_back({heading});
  return fields;
}

std::vector<std::string> default_fields(Entity entity, bool with_associations) {
  const std::string limits = "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS";
  switch (entity) {
    case Entity::Accounts:
      if (!with_associations) return words_of("Account,Descr,Org");
      return words_of(
          "Account,Descr,Org,Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,"
          "GrpMem,GrpSubmit,GrpWall,GrpCPUMins," +
          limits);
    case Entity::Users:
      if (!with_associations) return words_of("User,DefaultAccount,Admin");
      return words_of("User,DefaultAccount,Admin,Cluster,Account,Partition,Share,Priority," +
                      limits);
    case Entity::Associations:
      return words_of(
          "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,"
          "GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,"
          "GrpTRESRunMins");
    case Entity::Clusters:
      return words_of(
          "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,"
          "MaxSubmit,MaxWall,QOS,DefaultQOS");
    case Entity::Qualities: break;
  }
  return words_of(
      "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThres,"
      "UsageFactor,"
      "GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,"
      "MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,"
      "MinTRES");
}

std::string default_account(const ManagerRow& row) {
  return has_rights(row) && !row.rights->projects.empty() ? row.rights->projects.front() : "";
}

}  // namespace rota::compat::accounting

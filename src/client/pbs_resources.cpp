// translate_pbs_resources(): the resources of -l that each stand alone.
#include <algorithm>
#include <array>

#include "client/pbs_job.h"
#include "client/pbs_values.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::client {
namespace {

Result<void> set_pbs_limit(const PbsJob& job, Duration limit) {
  return job.set("time", format_duration(std::chrono::ceil<std::chrono::seconds>(limit)));
}

Result<void> read_walltime(PbsJob& job, const PbsItem& item) {
  const Result<Duration> limit = parse_pbs_duration(item.value);
  if (!limit) return pass_on(limit);
  // On a command line such limits are everyday tests.
  const std::vector<std::string_view> parts = split(item.value, ':');
  const std::uint64_t first = parse_unsigned(parts[0]).value_or(0);
  if (!item.place.empty() && first >= 1 && parts.size() <= 2 &&
      first <= (parts.size() == 1 ? 59 : 2)) {
    job.warn(item, compose("{0} is {1}; for hours write walltime={0}:00{2}", item.value,
                           format_duration(*limit), parts.size() == 1 ? ":00" : ""));
  }
  return set_pbs_limit(job, *limit);
}

// Each process is held to it. Every job needs a time limit, so it is that too if nothing else is.
Result<void> read_cpu_time(PbsJob& job, const PbsItem& item) {
  if (job.use == PbsUse::Alter) return fail("it is fixed at submission; alter walltime instead");
  const Result<Duration> limit = parse_pbs_duration(item.value);
  if (!limit) return pass_on(limit);
  job.extras.cpu_time = std::min(*limit, job.extras.cpu_time.value_or(*limit));
  const bool stands_in = item.name == "-l cput" && !job.asked.has("-l walltime");
  return stands_in ? set_pbs_limit(job, *limit) : Result<void>{};
}

Result<void> read_disk(PbsJob& job, const PbsItem& item) {
  return parse_pbs_size(item.value).and_then([&job](Mebibytes size) {
    return job.set("tmp", compose("{}M", size));
  });
}

Result<void> read_access_policy(PbsJob& job, const PbsItem& item) {
  const std::string policy = lower_case(item.value);
  if (policy == "shared") return {};
  if (policy == "singlejob" || policy == "singleuser") return job.set("exclusive");
  return fail("Rota does not support {}; write singlejob or shared", in_quotes(item.value));
}

Result<void> read_idle_resource(PbsJob& job, const PbsItem& item) {
  job.warn(item, "it has no effect");
  return {};
}

Result<void> read_system(PbsJob& /*job*/, const PbsItem& item) {
  if (lower_case(item.value) == "linux") return {};
  return fail("nodes differ by their features; write: -l feature={}", printable(item.value));
}

Result<void> refuse_hook(PbsJob& /*job*/, const PbsItem& /*item*/) {
  return fail("Rota does not support this; use `#ROTA --before-job` or `#ROTA --after-job`");
}

Result<void> refuse_lone_ppn(PbsJob& /*job*/, const PbsItem& item) {
  return fail("it belongs to nodes, after a colon; write: -l nodes=1:ppn={}",
              printable(item.value));
}

struct PbsResource {
  std::string_view name;
  Result<void> (*read)(PbsJob&, const PbsItem&) = nullptr;
  std::string_view option;  // In place of `read`: the job option that takes the same value.
};

constexpr auto kPbsResources = std::to_array<PbsResource>({
    {"walltime", read_walltime},
    {"cput", read_cpu_time},
    {"pcput", read_cpu_time},
    {"file", read_disk},
    {"naccesspolicy", read_access_policy},
    {"advres", nullptr, "reservation"},
    {"qos", nullptr, "qos"},
    {"mppwidth", nullptr, "ntasks"},
    {"mppnppn", nullptr, "ntasks-per-node"},
    {"mppdepth", nullptr, "cpus-per-task"},
    {"nice", read_idle_resource},
    {"arch", read_system},
    {"opsys", read_system},
    {"prologue", refuse_hook},
    {"epilogue", refuse_hook},
    {"ppn", refuse_lone_ppn},
});

// Those of `software` and `gres`, and PBS Pro's way of naming a licence as a resource.
std::string licenses_in(const PbsJob& job, const PbsItem& item) {
  const std::string name = item.name.substr(3);
  if (name == "software" || name == "gres") return licenses_from_pbs(item.value);
  for (const Counted& license : job.cluster.licenses) {
    if (lower_case(license.name) == name) return compose("{}:{}", license.name, item.value);
  }
  return {};
}

void warn_of_bare_size(const PbsJob& job, const PbsItem& item) {
  constexpr std::uint64_t kSuspiciouslySmall = 64U << 20U;
  const std::size_t inner = item.value.find("mem=");
  if (!item.name.ends_with("mem") && item.name != "-l file" && inner == std::string::npos) return;
  const std::string rest = item.value.substr(inner == std::string::npos ? 0 : inner + 4);
  const std::uint64_t bytes = parse_unsigned(rest.substr(0, rest.find_first_of(":+"))).value_or(0);
  if (bytes == 0 || bytes > kSuspiciouslySmall) return;
  job.warn(item, compose("a size of {0} is {0} bytes; write {0}mb or {0}gb", bytes));
}

Result<void> read_resource(PbsJob& job, const PbsItem& item, std::vector<std::string>& licenses) {
  const std::string name = item.name.substr(3);
  if (item.value.empty()) return fail("the value is empty; give one, or leave the resource out");
  warn_of_bare_size(job, item);
  // qstat takes the time limit from the job, where every command can change it.
  if (name != "walltime") job.annotate("Resource_List." + name, item.value);
  std::vector<std::string> known = pbs_layout_resources();
  if (std::ranges::count(known, name) > 0) return {};
  for (const PbsResource& resource : kPbsResources) {
    if (resource.name != name) continue;
    return resource.read != nullptr ? resource.read(job, item)
                                    : job.set(resource.option, item.value);
  }
  if (std::string list = licenses_in(job, item); !list.empty()) {
    licenses.push_back(std::move(list));
    return job.set("licenses", join(licenses, ","));
  }
  known.insert(known.end(),
               {"walltime", "cput", "file", "software", "gres", "naccesspolicy", "advres"});
  return unknown_pbs_name(item, known);
}

}  // namespace

Result<void> translate_pbs_resources(PbsJob& job) {
  std::vector<std::string> licenses;
  for (const PbsItem& item : job.asked.items()) {
    if (!item.name.starts_with("-l ")) continue;
    if (auto read = blame(item, read_resource(job, item, licenses)); !read) return read;
  }
  return {};
}

}  // namespace rota::client

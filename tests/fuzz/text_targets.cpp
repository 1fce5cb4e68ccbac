// The parsers of what people type and of their files. Where a value has a text form, that must
// read back as the same value.
#include <unistd.h>

#include "client/directives.h"
#include "client/job_sizes.h"
#include "client/option_values.h"
#include "client/pbs_translation.h"
#include "config/config.h"
#include "config/findings.h"
#include "config/zones.h"
#include "launch/cpu_binding.h"
#include "launch/mpi/pmi_text.h"
#include "model/bind_text.h"
#include "model/file_pattern.h"
#include "model/host_list.h"
#include "model/job_ref.h"
#include "model/limits.h"
#include "model/slurm_dates.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "sim/trace.h"
#include "targets.h"

namespace rota::fuzz {
namespace {

constexpr Time kNow{std::chrono::days{20'000}};

template <typename Parse, typename Format>
void round_trip(std::string_view input, Parse parse, Format format) {
  const auto value = parse(input);
  if (!value) return;
  const std::string text = format(*value);
  const auto again = parse(text);
  ROTA_ASSERT(again && format(*again) == text);
}

void quantities(std::string_view input) {
  for (const BareNumber bare : {BareNumber::Minutes, BareNumber::Seconds, BareNumber::Refused}) {
    round_trip(
        input, [bare](std::string_view text) { return parse_duration(text, bare); },
        format_duration);
  }
  round_trip(input, parse_memory, format_memory);
  if (const Result<Time> time = parse_time(input, kNow)) {
    ROTA_ASSERT(!format_rfc3339(*time).empty() && !format_local(*time, kNow).empty());
  }
  (void)parse_written_time(input);
  if (const auto date = with_year_first(input, kNow, Looking::Ahead)) (void)parse_time(*date, kNow);
}

void host_lists(std::string_view input) {
  const Result<std::vector<std::string>> names = parse_host_list(input);
  if (names && !names->empty()) ROTA_ASSERT(parse_host_list(format_host_list(*names)) == *names);
}

void job_names(std::string_view input) {
  if (const Result<IndexSet> set = IndexSet::parse(input)) {
    const Result<IndexSet> again = IndexSet::parse(set->text());
    ROTA_ASSERT(set->well_formed() && again && again->size() == set->size());
  }
  if (const Result<ArraySpec> array = client::parse_array(input)) {
    ROTA_ASSERT(array->indices.well_formed() && !array->indices.empty());
  }
  round_trip(input, parse_job_ref, format_job_ref);
  round_trip(input, parse_dependency, format_dependency);
}

void paths(std::string_view input) {
  Job job;
  job.spec = std::make_shared<const JobSpec>(JobSpec{.name = std::string{input}});
  expand_file_pattern(input, job, {.node = "n1", .task = 3});
  round_trip(input, parse_bind, format_bind);
}

// As a script, and as a command line with a word on each line.
void options(std::string_view input) {
  client::JobRequest request;
  const client::Command command{.name = "rota submit",
                                .options = client::with_job_options({}, request)};
  client::PbsDirectives pbs{.rule = client::PbsRule::AfterSlurm};
  if (client::apply_directives(input, "job.sh", command, request, pbs) && pbs.found) {
    const ClusterView cluster{.name = "head",
                              .pbs = input.size() % 2 == 0 ? Dialect::Torque : Dialect::PbsPro};
    (void)client::translate_pbs(pbs.request, {command, request, cluster});
  }
  request = {};
  const std::vector<std::string_view> words = split(input, '\n');
  if (!client::apply_arguments(command, {words.begin(), words.end()})) return;
  JobSpec spec = request.spec;
  const Shape& shape = spec.shape;
  if (client::settle_sizes(request, spec)) {
    ROTA_ASSERT(shape.min_nodes != 0U && shape.tasks != 0U && shape.cpus_per_task != 0U);
  }
}

void traces(std::string_view input) {
  const os::Descriptor file = os::memory_file("trace").value();
  ROTA_ASSERT(os::write_all(file.get(), input));
  const auto nodes = input.size() % 2 == 0 ? std::optional<std::uint32_t>{8} : std::nullopt;
  const Result<sim::Trace> trace = sim::read_trace(compose("/proc/self/fd/{}", file.get()), nodes);
  ROTA_ASSERT(!trace || !trace->jobs.empty());
}

void configuration(std::string_view input) {
  const Result<Settings> settings = config::parse_settings(input, "rota.toml");
  if (!settings) return;
  for (const config::Finding& finding : config::review(*settings)) ROTA_ASSERT(finding.line > 0);
}

void week_hours(std::string_view input) {
  const Result<WeekHours> hours = parse_week_hours(input);
  if (!hours) return;
  ROTA_ASSERT(well_formed(*hours));
  const std::string text = format_week_hours(*hours);
  ROTA_ASSERT(text.size() > kMaxNameBytes || parse_week_hours(text) == hours.value());
}

void zones(std::string_view input) {
  for (const Result<Zone>& zone :
       {config::parse_zone_file(input), config::parse_zone_rule(input)}) {
    if (zone) ROTA_ASSERT(zone->instant(zone->face(kNow)) <= kNow);
  }
}

constexpr const char* kRules = R"([groups]
students = ["lisa", "@unix"]
[periods]
off_peak = ["Mon-Fri 00:00-08:00", "Sat-Sun"]
[queues.night]
hours = "off_peak"
who = "students"
[[rights]]
who = "students"
during = "off_peak"
max_time = "3h"
reserve = { max_nodes = 8 }
[priority]
users = { lisa = -5 }
[projects.p]
grant = { cpu_hours = 1.5, per = "week" }
quota = { soft = 2, hard = 3 }
)";

constexpr const char* kSite = R"([access]
admins = ["ada", "@operators"]
[containment]
reserved_memory = "2G"
binds = ["/data:/mnt:ro"]
[health]
interval = "1m"
min_free = {"/tmp" = "1G"}
[operations.ps]
command = ["ps", "-u"]
[networks.fast]
subnet = "fd00:1::/64"
)";

constexpr const char* kHardware = R"([boot]
interface = "eth1"
address = "10.1.0.1"
subnet = "10.1.0.0/16"
[power.thresholds.hot]
above = 85
action = "drain"
[power.stages.storage]
nodes = "nfs[1-2]"
[power_saving]
stay_on = 2
[switches.rack]
nodes = "n[1-4]"
[switches.spine]
switches = "rack"
)";

constexpr const char* kPlan = R"([cluster]
name = "amazonia"
[[nodes]]
names = "n[1-16]"
share = 4
[queues.batch]
default = true
max_time = "2d"
)";

constexpr const char* kScript = R"(#!/bin/sh
#SBATCH -N 2 --time=1:30 -J 'two words' # remark
#ROTA --mem 4G -a 1-9%2 --gres=gpu:2 -d afterok:7
#SBATCH --signal=B:USR1@60 --export=ALL,A=b -C "a&b" -L tool:2
echo
#SBATCH -c 2
)";

constexpr const char* kSacct =
    "JobID|User|Submit|Start|End|Elapsed|Timelimit|NNodes|State\n"
    "7|ann|2026-03-01T10:00:00|2026-03-01T10:01:00|2026-03-01T10:11:00|00:10:00|01:00:00|2|"
    "COMPLETED\n";

void task_starts(std::string_view input) {
  using namespace launch::mpi;
  for (const PmiVersion version : {PmiVersion::One, PmiVersion::Two}) {
    std::string rest{input};
    for (std::size_t size = rest.size(); take_pmi_message(rest, version).value_or(std::nullopt);)
      ROTA_ASSERT(rest.size() < std::exchange(size, rest.size()));
  }
  if (const Result<launch::CpuBinding> binding = launch::parse_cpu_binding(input))
    (void)launch::bind_tasks(*binding, {{0, 1}, {2, 3}}, 3, 1, {});
}

}  // namespace

std::vector<Target> text_targets() {
  return {
      {"quantities",
       quantities,
       {"1h30m", "1.5h", "2-03:04:05", "90", "1.5GiB", "512K", "2027-01-03T09:00:00.250+01:00",
        "now+2d", "16:40", "tomorrow", "01/09/27-10:00"}},
      {"host-lists", host_lists, {"n[01-04,07],gpu1", "rack[1-2]n[1-8]"}},
      {"job-names",
       job_names,
       {"0-99:10", "[1-9]%2", "1,3,5-8", "812_[1-5,9]", "812_3", "afterok:1:2,afterany:3_4",
        "after:1+10?singleton"}},
      {"paths", paths, {"out/%x-%4j.%A_%a.%u.%N.%n.%t.%s%b%r%%", "/data:/mnt:ro"}},
      {"options",
       options,
       {kScript, "-N2-4\n--ntasks-per-node\n4\n-t10\n--begin=now+1h\n--tmp=1G\n--\njob.sh",
        "#PBS -l nodes=2:ppn=4:gpus=1:big,walltime=1:30:00,mem=4gb -t 1-9%2 -j oe -o $HOME/x\n",
        "#PBS -l select=2:ncpus=4:mpiprocs=2:mem=1gb+1:host=n1 -l place=pack:excl -v A='b,c',D\n",
        "#PBS -W depend=afterok:7.head:8[],umask=022 -a 12310900 -m abe -F \"a 'b c'\" -k oe\n",
        "-Ga100:4\n-N2,4\n-n4\n--cpus-per-gpu=2\n--mem-per-gpu=1G\n--mincpus=9\n-mplane=2",
        "--tres-per-task=cpu=2,gres/gpu=1\n--ntasks-per-gpu=1\n--time-min=5\n--cpu-bind=v,cores",
        "-wn[1-2]\n--bind=/a:/b\n--exclusive\n--stage-out=a,b"}},
      {"task-starts",
       task_starts,
       {"cmd=put kvsname=k key=a value=b c\n", "23    cmd=kvs-put;value=a;;b;",
        "verbose,mask_cpu:0x3*2,c", "map_cpu:0,2"}},
      {"traces",
       traces,
       {"; MaxNodes: 8\n; UnixStartTime: 9\n; RotaUser: 3 ann\n1 0 5 60 2 -1 -1 2 120 -1 1 3 1 -1 "
        "1 -1 -1 -1\n",
        "id,user,submit,runtime,limit,nodes\n1,\"ann\",0,60,2m,2\n", kSacct}},
      {"configuration", configuration, {kSite, kPlan, kRules, kHardware}},
      {"week-hours", week_hours, {"Mon-Fri 00:00-08:00; Sat-Sun", "Mon,Wed 9:00-12:00,22-06"}},
      {"zones",
       zones,
       {"CET-1CEST,M3.5.0,M10.5.0/3", "<-03>3<-02>,J60/-2,300/25:30",
        os::read_file("/usr/share/zoneinfo/Europe/Stockholm").value_or("TZif")}},
  };
}

}  // namespace rota::fuzz

#include <cstdlib>

#include "client/job_defaults.h"
#include "compat/accounting/commands.h"
#include "compat/accounting/job_listing.h"
#include "compat/each_cluster.h"
#include "compat/slurm_line.h"

namespace rota::compat::accounting {
namespace {

constexpr std::string_view kSacctFields =
    "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
constexpr std::string_view kBriefFields = "JobID,State,ExitCode";
constexpr std::string_view kLongFields =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,"
    "MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,"
    "MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,"
    "ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,"
    "AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,ReqTRES,AllocTRES,"
    "TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,"
    "TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,"
    "TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot";

struct SacctOptions {
  Circumstances circumstances{.now = wall_clock()};
  Selection selection;
  ListingWishes wishes;
  TableStyle style;
  std::vector<std::string> fields;
  bool brief = false;
  bool long_form = false;
  bool lists_fields = false;
};

std::vector<client::Option> sacct_options(SacctOptions& options) {
  using client::ignored_option;
  using client::refused_option;
  using client::set_flag;
  Units& units = options.circumstances.units;
  const auto all_clusters = [](std::string_view /*value*/) {
    client::cluster_wish().names = "all";
    return Result<void>{};
  };
  constexpr std::string_view kUseJson = "use --parsable2, or `rota history --json`";
  std::vector<client::Option> own{
      {"format", 'o', "FIELDS", "these fields, such as JobID,JobName%30,Elapsed",
       client::add_words(options.fields)},
      {"fields", 0, "FIELDS", "", client::add_words(options.fields)},
      {"helpformat", 'e', "", "list the fields", set_flag(options.lists_fields)},
      {"help-fields", 0, "", "", set_flag(options.lists_fields)},
      {"brief", 'b', "", "only the id, the state and the exit code", set_flag(options.brief)},
      {"long", 'l', "", "many fields", set_flag(options.long_form)},
      {"allocations", 'X', "", "leave out the steps", set_flag(options.wishes.without_steps)},
      {"duplicates", 'D', "", "add the earlier runs of requeued jobs",
       set_flag(options.wishes.earlier_runs)},
      {"array", 0, "", "a row for each waiting task", set_flag(options.wishes.each_task)},
      {"delimiter", 0, "TEXT", "in place of the | of -p and -P",
       client::set_text(options.style.delimiter)},
      {"units", 0, "K|M|G|T|P", "the unit of sizes", client::set_parsed(units.power, parse_unit)},
      {"noconvert", 0, "", "", set_flag(units.unconverted)},
      {"expand-patterns", 0, "", "", set_flag(options.circumstances.expand_patterns)},
      {"allclusters", 'L', "", "", all_clusters},
      ignored_option("completion", 'c'),
      ignored_option("federation", 0),
      ignored_option("local", 0),
      ignored_option("use-local-uid", 0),
      ignored_option("verbose", 'v'),
      ignored_option("whole-hetjob", 0, "[=yes|no]"),
      refused_option("associations", 'x', "IDS", "select by --accounts and --user"),
      refused_option("batch-script", 'B', "", "-o SubmitLine gives the script's path"),
      refused_option("env-vars", 0, "", "have the job print its environment"),
      refused_option("file", 'f', "FILE", "`rota history --from FILE` reads an archive"),
      refused_option("flags", 'F', "FLAGS", "one planner starts all jobs, so leave it out"),
      refused_option("json", 0, "[=PARSER]", kUseJson),
      refused_option("yaml", 0, "[=PARSER]", kUseJson)};
  own = options.selection.with_options(with_style_options(std::move(own), options.style),
                                       options.circumstances.now);
  return with_common_options(
      client::with_cluster_options(std::move(own), client::ClusterUse::Slurm));
}

std::vector<std::string> sacct_format(const SacctOptions& options) {
  std::vector<std::string> fields = options.fields;
  const auto add = [&fields](std::string_view list) {
    for (std::string& word : words_of(list)) fields.push_back(std::move(word));
  };
  if (options.long_form) add(kLongFields);
  if (options.brief) add(kBriefFields);
  if (const char* preferred = std::getenv("SACCT_FORMAT"); preferred != nullptr && fields.empty()) {
    add(preferred);
  }
  if (fields.empty()) add(kSacctFields);
  return fields;
}

}  // namespace

int sacct(const std::vector<std::string>& arguments) {
  SacctOptions options;
  const client::Command command{
      .name = "sacct",
      .usage = "[OPTIONS]",
      .summary = "Lists waiting, running and ended jobs and their steps, in Slurm's layout.",
      .options = sacct_options(options),
      .operands = client::Operands::None,
      .foreign = true};
  if (const auto line = read_slurm_line(command, arguments, 1); !line) return line.error();
  if (options.lists_fields) {
    print_field_names(headings_of(sacct_fields()));
    return 0;
  }
  if (const Result<void> settled = options.selection.settle(options.circumstances.now); !settled) {
    return report_as("sacct", settled.error().message);
  }
  const auto report = Report<Entry>::choose(sacct_format(options), sacct_fields(), options.style);
  if (!report) return report_as("sacct", report.error().message);

  JobListing listing{*report, options.selection, options.wishes};
  bool answered = false;
  const auto visit = [&](client::Connection& cluster, const std::string& name, bool /*several*/) {
    options.circumstances.cluster = name;
    const Result<void> added = listing.add_cluster(cluster, options.circumstances);
    answered = answered || added.has_value();
    if (added) return 0;
    if (added.error().kind == ErrorKind::Invalid) return report_as("sacct", added.error().message);
    return report_as("sacct", "Problem talking to the database: " + added.error().message);
  };
  const int status = on_each_cluster("sacct", visit);
  // Someone whose account is gone may still have jobs on record.
  if (answered && listing.empty()) {
    if (const std::optional<std::string> user = options.selection.unknown_user()) {
      return report_as("sacct", "Invalid user id: " + *user);
    }
  }
  if (answered) listing.print();
  return status;
}

}  // namespace rota::compat::accounting

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <tuple>

#include "cli/output.h"
#include "cli/selection.h"
#include "client/job_defaults.h"
#include "compat/each_cluster.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_words.h"
#include "compat/squeue_format.h"

namespace rota::compat {
namespace {

constexpr std::string_view kUsualFormat = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
constexpr std::string_view kLongFormat = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
constexpr std::string_view kStartFormat = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
// How long Slurm, by default, lists a job that has ended.
constexpr std::chrono::minutes kEndedJobsListed{5};

struct SqueueMode {
  std::vector<std::string> jobs;
  std::optional<std::string> format;
  bool no_header = false;
  bool long_form = false;
  bool start = false;
  bool each_task = false;
  bool by_state = false;
  bool several = false;  // Clusters. A job that one lacks may be on another.
};

// Rows are laid out as their views arrive, so that a long queue is never in memory as views.
class Listing {
 public:
  Listing(const QueueFormat& format, const SqueueMode& mode) : format_(format), mode_(mode) {}

  void add(const JobView& view) {
    if (!mode_.each_task || view.waiting_tasks.empty()) {
      add_row(view, std::nullopt);
      return;
    }
    view.waiting_tasks.for_each([&](std::uint32_t index) { add_row(view, index); });
  }

  bool empty() const { return lines_.empty(); }

  void print() {
    const auto before = [](const Line& one, const Line& other) { return one.order < other.order; };
    if (!std::is_sorted(lines_.begin(), lines_.end(), before))
      std::sort(lines_.begin(), lines_.end(), before);
    for (const Line& line : lines_)
      cli::print(std::string_view{text_}.substr(line.offset, line.size));
  }

 private:
  struct Line {
    // With --start the start; then the queue, the state's code, the job or array, and the task.
    std::tuple<Time, std::string, std::string_view, JobId, std::int64_t> order;
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  void add_row(const JobView& view, std::optional<std::uint32_t> task) {
    const Job& job = view.job;
    const std::size_t offset = text_.size();
    format_.append_row({&view, task, now_}, text_);
    std::int64_t index = job.task ? std::int64_t{job.task->index} : -1;
    if (task) index = *task;
    const Time start = mode_.start ? view.expected.value_or(kNever) : Time{};
    lines_.push_back(
        {{start, job.spec->queue, state_code(cli::row_state(view)), job.payload_id(), index},
         offset,
         text_.size() - offset});
  }

  const QueueFormat& format_;
  const SqueueMode& mode_;
  Time now_ = wall_clock();
  std::vector<Line> lines_;
  std::string text_;
};

std::string_view chosen_format(const SqueueMode& mode) {
  if (mode.format) return *mode.format;
  if (mode.start) return kStartFormat;
  if (mode.long_form) return kLongFormat;
  const char* preferred = std::getenv("SQUEUE_FORMAT");
  return preferred != nullptr && *preferred != '\0' ? preferred : kUsualFormat;
}

void print_date() {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 64> text{};
  const std::size_t size =
      std::strftime(text.data(), text.size(), "%a %b %d %H:%M:%S %Y", ::localtime_r(&now, &fields));
  cli::print_line({text.data(), size});
}

// Workflow tools match the first line, and take a job for finished only on "Invalid job id".
int report_failure(const Error& error) {
  if (error.kind == ErrorKind::NotFound) {
    cli::remark("slurm_load_jobs error: Invalid job id specified");
    return 1;
  }
  cli::remark("slurm_load_jobs error: Unable to contact slurm controller (connect failure)");
  return report_as("squeue", error.message);
}

int list(client::Connection& cluster, const std::string& name, JobQuery query,
         const SqueueMode& mode, const QueueFormat& format) {
  JobFilter& filter = query.filter;
  if (mode.start && !mode.by_state) filter.states = {JobState::Pending};
  query.ended = std::any_of(filter.states.begin(), filter.states.end(), has_ended);
  if (filter.refs.empty()) query.ended_since = wall_clock() - kEndedJobsListed;
  const bool selects_nothing = mode.by_state && filter.states.empty();

  Listing listing{format, mode};
  const auto visit = [&](const JobView& view) {
    if (!selects_nothing && cli::is_queue_row(view, filter)) listing.add(view);
  };
  if (auto scanned = cluster.scan(query, visit); !scanned) return report_failure(scanned.error());
  if (listing.empty() && filter.refs.size() == 1 && !mode.several) {
    if (auto known = cluster.find({filter.refs[0].id}); !known)
      return report_failure(known.error());
  }
  if (!mode.no_header) {
    if (!name.empty()) cli::print_line("CLUSTER: " + name);
    if (mode.long_form) print_date();
    cli::print(format.heading());
  }
  listing.print();
  return 0;
}

}  // namespace

int squeue(const std::vector<std::string>& arguments) {
  JobQuery query;
  SqueueMode mode;
  const auto states = [&](std::string_view list) {
    mode.by_state = true;
    return add_slurm_states(list, query.filter.states);
  };
  const auto jobs = [&mode](std::string_view list) {
    mode.jobs.emplace_back(list);
    return Result<void>{};
  };
  const client::Command command{
      .name = "squeue",
      .usage = "[OPTIONS]",
      .summary = "Lists Rota's jobs in Slurm's layout.",
      .options = cli::with_filter_options(
          with_common_options(client::with_cluster_options(
              {{"noheader", 'h', "", "print no headings", client::set_flag(mode.no_header)},
               {"long", 'l', "", "print the state in full, and the time limit",
                client::set_flag(mode.long_form)},
               {"format", 'o', "FORMAT", "the layout, such as '%.10i %9P %T'",
                client::set_text(mode.format)},
               {"start", 0, "", "list waiting jobs by their expected start",
                client::set_flag(mode.start)},
               {"array", 'r', "", "print a row for each task of an array",
                client::set_flag(mode.each_task)},
               {"jobs", 'j', "JOBS", "these jobs", jobs},
               {"states", 't', "STATES", "the jobs in these states, or all", states},
               {"state", 0, "STATES", "", states},
               {"users", 0, "USERS", "", client::add_words(query.filter.users)},
               {"partitions", 0, "QUEUES", "", client::add_words(query.filter.queues)},
               {"all", 'a', "", "", client::no_effect()},
               {"noconvert", 0, "", "", client::no_effect()}},
              client::ClusterUse::Slurm)),
          query.filter)};
  const auto line = read_slurm_line(command, arguments, 1);
  if (!line) return line.error();
  mode.jobs.insert(mode.jobs.end(), line->operands.begin(), line->operands.end());
  for (const std::string& word : mode.jobs) {
    const Result<std::vector<JobRef>> refs = cli::parse_job_refs({word});
    if (!refs) return report_as("squeue", compose("Invalid job id: {}", word));
    query.filter.refs.insert(query.filter.refs.end(), refs->begin(), refs->end());
  }
  const Result<QueueFormat> format = QueueFormat::parse(chosen_format(mode));
  if (!format) return report_as("squeue", format.error().message);
  const bool named = !client::cluster_wish().names.empty();
  return on_each_cluster("squeue",
                         [&](client::Connection& cluster, const std::string& name, bool several) {
                           mode.several = several;
                           return list(cluster, named || several ? name : "", query, mode, *format);
                         });
}

}  // namespace rota::compat

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cli/live_steps.h"
#include "cli/output.h"
#include "compat/job_facts.h"
#include "compat/listing/fields.h"
#include "compat/listing/job_values.h"
#include "compat/listing/queue_wishes.h"
#include "compat/listing/sorted_lines.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_line.h"
#include "model/job_filter.h"

namespace rota::compat {
namespace listing {
namespace {

Result<Layout> queue_layout(const QueueWishes& wishes, const Catalog& catalog) {
  Display display = wishes.display;
  std::string_view usual = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
  if (wishes.steps) {
    usual = "%.15i %.8j %.9P %.8u %.9M %N";
  } else if (wishes.start) {
    usual = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
  } else if (wishes.only_state) {
    usual = "%.18i %.2t";
  } else if (display.long_form) {
    usual = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
  } else if (!display.letters && !display.names) {
    display.letters = variable("SQUEUE_FORMAT");
    if (!display.letters) display.names = variable("SQUEUE_FORMAT2");
  }
  return chosen_layout(display, catalog, usual);
}

std::string_view usual_order(const QueueWishes& wishes) {
  if (wishes.steps) return "P,i";
  return wishes.start ? "S" : "P,t,-p";
}

// One listing of one cluster.
class QueueRound {
 public:
  QueueRound(client::Connection& cluster, const QueueWishes& wishes, const Layout& layout,
             const std::vector<SortTerm>& order)
      : cluster_(cluster),
        wishes_(wishes),
        layout_(layout),
        context_{.convert_units = !wishes.display.keep_units,
                 .expand_patterns = wishes.expand_patterns},
        lines_(layout, order) {}

  // A job that one of `several` clusters lacks may be on another. So may a node.
  int print(const std::string& title, bool several) {
    const Result<std::string> refusal = gather(several);
    if (!refusal) return report_unreachable("squeue", "slurm_load_jobs error:", refusal.error());
    if (!refusal->empty()) {
      cli::remark(*refusal);
      return 1;
    }
    cli::print(title);
    if (!wishes_.display.no_header) cli::print(layout_.heading());
    lines_.print();
    return 0;
  }

 private:
  // Waiting tasks of one array that were named, and that wait alike.
  struct NamedTasks {
    JobView first;
    IndexSet indices;
  };

  // These give the line that says why there is no listing, if the cluster answered but has none.
  Result<std::string> gather(bool several) {
    if (wishes_.nodes && !several) {
      if (Result<std::string> refusal = check_nodes(); !refusal || !refusal->empty())
        return refusal;
    }
    if (layout_.shows("Cluster")) {
      const Result<ClusterView> outline = cluster_.call<ClusterView>(wire::ClusterRequest{});
      if (!outline) return pass_on(outline);
      context_.cluster = outline->name;
    }
    return wishes_.steps ? gather_steps() : gather_jobs(several);
  }

  Result<std::string> gather_jobs(bool several) {
    const auto visit = [this](JobView& view) { add_job(view); };
    if (const Result<void> scanned = cluster_.scan(query(), visit); !scanned)
      return pass_on(scanned);
    for (const auto& [key, named] : named_) {
      add_row({.view = &named.first, .tasks = named.indices.size() > 1 ? &named.indices : nullptr});
    }
    const std::vector<JobRef>& refs = wishes_.filter.refs;
    if (!lines_.empty() || refs.size() != 1 || several) return "";
    const Result<JobView> known = cluster_.find({refs[0].id});
    if (known) return "";
    if (known.error().kind != ErrorKind::NotFound) return pass_on(known);
    // Workflow tools take a job for finished on these words.
    return "slurm_load_jobs error: Invalid job id specified";
  }

  JobQuery query() const {
    JobQuery query{.filter = wishes_.filter};
    query.ended = std::ranges::any_of(query.filter.states, has_ended);
    if (query.filter.refs.empty()) query.ended_since = context_.now - kEndedJobsShown;
    // Only a task's own view has its own place in the plan.
    query.fold_arrays = !wishes_.each_task ||
                        !(layout_.shows("StartTime") || layout_.shows("EndTime") || wishes_.start);
    return query;
  }

  Result<std::string> check_nodes() {
    const Result<std::vector<NodeView>> nodes = cluster_.nodes();
    if (!nodes) return pass_on(nodes);
    std::set<std::string_view> known;
    for (const NodeView& node : *nodes) known.insert(node.name);
    for (const std::string& name : *wishes_.nodes) {
      if (!known.contains(name))
        return compose("squeue: error: Invalid node name {} (sinfo -N lists them)", name);
    }
    return "";
  }

  void add_job(JobView& view) {
    if (!selects(wishes_, view, context_.now)) return;
    const Job& job = view.job;
    if (wishes_.each_task && job.array) {
      const IndexSet& tasks = view.waiting_tasks.empty() ? job.array->dropped : view.waiting_tasks;
      tasks.for_each([&](std::uint32_t index) { add_row({.view = &view, .task = index}); });
    } else if (!wishes_.each_task && job.task && job.state == JobState::Pending &&
               !wishes_.filter.refs.empty()) {
      const std::uint32_t index = job.task->index;
      const auto [entry, is_new] = named_.try_emplace({job.task->array, job.hold});
      entry->second.indices.insert(index);
      if (is_new) entry->second.first = std::move(view);
    } else {
      add_row({.view = &view});
    }
  }

  void add_row(JobRow row) {
    row.context = &context_;
    lines_.add(row, {job_fields::label_rank(row)}, row.view->redacted);
  }

  Result<std::string> gather_steps() {
    const Result<std::vector<JobView>> views = cluster_.list(query());
    if (!views) return pass_on(views);
    for (const JobView& view : *views) {
      if (view.job.array || !selects(wishes_, view, context_.now)) continue;
      if (!view.job.spec->interactive) add_step(view, nullptr);
      const Result<cli::LiveSteps> live = cli::live_steps(cluster_, view);
      if (!live && live.error().kind == ErrorKind::Denied) continue;
      if (!live)
        return compose("squeue: error: no steps for job {}: {}", job_label(view.job),
                       live.error().message);
      for (const StepRecord& step : live->steps) {
        if (!step.end) add_step(view, &step);
      }
    }
    return "";
  }

  void add_step(const JobView& view, const StepRecord* step) {
    const std::uint32_t number = step == nullptr ? kBatchStep : step->number;
    const auto names_it = [&](const JobOrStep& ref) {
      return ref.step == number && covers(ref.job, view.job);
    };
    if (wishes_.named_steps.empty() || std::ranges::any_of(wishes_.named_steps, names_it)) {
      lines_.add(StepRow{&context_, &view, step});
    }
  }

  client::Connection& cluster_;
  const QueueWishes& wishes_;
  const Layout& layout_;
  RowContext context_;
  SortedLines lines_;
  std::map<std::pair<JobId, Hold>, NamedTasks> named_;
};

}  // namespace
}  // namespace listing

int squeue(const std::vector<std::string>& arguments) {
  const auto wishes = listing::read_queue_wishes(arguments);
  if (!wishes) return wishes.error();
  const listing::Display& display = wishes->display;
  const listing::Catalog catalog = wishes->steps ? listing::step_catalog() : listing::job_catalog();
  if (print_field_help(display, catalog,
                       "PENDING RUNNING COMPLETING COMPLETED FAILED CANCELLED TIMEOUT NODE_FAIL "
                       "OUT_OF_MEMORY")) {
    return 0;
  }
  const Result<listing::Layout> layout = listing::queue_layout(*wishes, catalog);
  if (!layout) return report_as("squeue", layout.error().message);
  const auto order =
      parse_order(display.sort ? *display.sort : listing::usual_order(*wishes), catalog);
  if (!order) return report_as("squeue", order.error().message);
  return print_rounds(
      "squeue", display, [&](client::Connection& cluster, const std::string& title, bool several) {
        return listing::QueueRound{cluster, *wishes, *layout, *order}.print(title, several);
      });
}

}  // namespace rota::compat

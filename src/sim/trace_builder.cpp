#include "sim/trace_builder.h"

#include <algorithm>

#include "model/text.h"
#include "model/time_text.h"

namespace rota::sim {
namespace {

// Even if the jobs ran one after another, with slack, no time would come near kNever.
constexpr Duration kMostTotalLimits = kNever.time_since_epoch() / 256;

std::string describe(SkipReason reason, std::uint32_t nodes) {
  switch (reason) {
    case SkipReason::NoRuntime: return "with no run time";
    case SkipReason::NoLimit: return "with no time limit";
    case SkipReason::NoSize: return "with no size";
    case SkipReason::TooWide: return compose("wider than the machine's {}", counted(nodes, "node"));
    case SkipReason::NeverRan: return "that never ran";
    case SkipReason::StillRunning: return "that had not ended";
    case SkipReason::Repeated: return "listed before";
  }
  return {};
}

}  // namespace

std::optional<SkipReason> TraceBuilder::reason_to_skip(const RecordedJob& job) const {
  if (job.runtime <= Duration::zero()) return SkipReason::NoRuntime;
  if (job.limit <= Duration::zero()) return SkipReason::NoLimit;
  if (job.nodes <= 0) return SkipReason::NoSize;
  if (job.nodes > nodes_.value_or(kMaxTraceNodes)) return SkipReason::TooWide;
  return std::nullopt;
}

std::uint32_t TraceBuilder::user_number(std::string_view name) {
  const auto next = static_cast<std::uint32_t>(trace_.users.size());
  // Spreadsheets capitalise what is typed.
  const std::string lower = lower_case(name);
  const std::uint32_t number = name.empty() ? next : users_.try_emplace(lower, next).first->second;
  if (number == next) trace_.users.emplace_back(name);
  if (name == lower) trace_.users[number] = lower;
  return number;
}

Label TraceBuilder::label_of(std::string_view text) {
  if (text.empty()) return 0;
  const auto [entry, is_new] =
      labels_.try_emplace(std::string{text}, static_cast<Label>(trace_.labels.size()));
  if (is_new) trace_.labels.emplace_back(text);
  return entry->second;
}

void TraceBuilder::guess_machine(std::uint32_t nodes, std::string_view why) {
  nodes_ = nodes;
  trace_.guess =
      compose("assuming {}, {}; give the machine's with --nodes N", counted(nodes, "node"), why);
  remark(trace_.guess);
}

Result<void> TraceBuilder::add(const RecordedJob& job) {
  if (const std::optional<SkipReason> reason = reason_to_skip(job)) {
    skip(*reason, job.line);
    return {};
  }
  total_limits_ += job.limit;
  if (trace_.jobs.size() == kMaxTraceJobs || total_limits_ > kMostTotalLimits) {
    return fail("the trace is too large after {} jobs; replay it in parts", trace_.jobs.size());
  }
  const std::size_t place = trace_.jobs.size() + trace_.skipped + 1;
  trace_.jobs.push_back({.id = job.id.empty() ? std::to_string(place) : std::string{job.id},
                         .user = user_number(job.user),
                         .submit = job.submit,
                         .runtime = std::min(job.runtime, job.limit),
                         .limit = job.limit,
                         .nodes = static_cast<std::uint32_t>(job.nodes),
                         .time_shared = job.time_shared,
                         .queue = label_of(job.queue),
                         .project = label_of(job.project),
                         .application = label_of(job.application),
                         .group = label_of(job.group)});
  return {};
}

void TraceBuilder::skip(SkipReason reason, std::size_t line) {
  Skipped& skipped = skipped_.at(static_cast<std::size_t>(reason));
  if (skipped.count++ == 0) skipped.first_line = line;
  ++trace_.skipped;
}

std::vector<std::string> TraceBuilder::skip_remarks() const {
  std::vector<std::string> remarks;
  for (std::size_t reason = 0; reason < skipped_.size(); ++reason) {
    const Skipped& skipped = skipped_.at(reason);
    if (skipped.count == 0) continue;
    remarks.push_back(compose(
        "skipped {} {} ({}line {})", counted(static_cast<std::int64_t>(skipped.count), "job"),
        describe(static_cast<SkipReason>(reason), nodes_.value_or(kMaxTraceNodes)),
        skipped.count == 1 ? "" : "the first on ", skipped.first_line));
  }
  return remarks;
}

Result<Trace> TraceBuilder::finish() && {
  std::vector<TraceJob>& jobs = trace_.jobs;
  if (jobs.empty()) {
    if (trace_.skipped == 0) return fail("holds no jobs, only a header or comments");
    return fail("holds no job that can be replayed: {}", join(skip_remarks(), "; "));
  }
  for (std::string& text : skip_remarks()) remark(std::move(text));
  std::stable_sort(jobs.begin(), jobs.end(), [](const TraceJob& left, const TraceJob& right) {
    return left.submit < right.submit;
  });
  if (dated_) {
    const Time origin = jobs.front().submit;
    set_origin(origin);
    for (TraceJob& job : jobs) job.submit -= origin.time_since_epoch();
    remark(
        compose("times count from the first submission, {}; dates with no zone are read as local",
                format_rfc3339(origin)));
  }
  for (const TraceJob& job : jobs) trace_.nodes = std::max(trace_.nodes, job.nodes);
  if (!nodes_) guess_machine(trace_.nodes, "the size of the widest job");
  trace_.nodes = nodes_.value_or(trace_.nodes);
  return std::move(trace_);
}

}  // namespace rota::sim

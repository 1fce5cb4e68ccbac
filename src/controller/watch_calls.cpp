#include "controller/watch_calls.h"

#include <algorithm>

#include "core/activity.h"
#include "core/plan_views.h"
#include "store/recent_runs.h"

namespace rota::controller {
namespace {

// A promise is in the job's record, which takes ten times as long to read as its runs.
constexpr std::size_t kMostPastPromises = 2000;
// With the seats, this leaves an answer well within a message.
constexpr std::size_t kMostPastTextBytes = std::size_t{6} << 20U;

// Made on the loop, and then used on the reading thread alone.
class PastRuns {
 public:
  PastRuns(core::Onlooker onlooker, Interval range)
      : onlooker_(std::move(onlooker)), range_(range) {}

  Result<bool> read(store::Database& database) {
    return store::visit_recent_runs(database, range_,
                                    [this](const LedgerEntry& entry) { return add(entry); })
        .and_then([&] { return add_promises(database); })
        .map([this] {
          encoded_ = encode_facts(std::exchange(facts_, {}));
          return true;
        });
  }
  wire::PlanPart take() { return {std::move(encoded_)}; }

 private:
  store::Next add(const LedgerEntry& entry) {
    const RunRecord& run = entry.record;
    if (facts_.stays.size() >= kMaxPlanJobs || seats_ >= kMaxPlanSeats ||
        text_bytes_ >= kMostPastTextBytes) {
      facts_.whole.begin = run.held.end;
      return store::Next::Stop;
    }
    facts_.stays.push_back({.id = run.run.job,
                            .tenure = Tenure::Ended,
                            .state = onlooker_.anonymous ? JobState::Completed : run.fate,
                            .time = run.held,
                            .slot_end = run.held.end,
                            .seats = seats_of(run.nodes)});
    seats_ += facts_.stays.back().seats.size();
    if (onlooker_.anonymous) return store::Next::Continue;
    if (newest_.size() < kMostPastPromises) newest_.push_back(run.run);
    facts_.names.push_back({run.run.job, job_label({.id = run.run.job, .task = run.task}), run.task,
                            entry.name, run.user_name, run.user, run.queue,
                            onlooker_.sees_requirements(run.user) ? run.project : "",
                            onlooker_.owns(run.user), run.submitted});
    text_bytes_ += entry.name.size() + run.user_name.size() + run.queue.size() + run.project.size();
    return store::Next::Continue;
  }

  Result<void> add_promises(store::Database& database) {
    for (std::size_t place = 0; place < newest_.size(); ++place) {
      const Result<std::optional<Time>> promise = store::promise_of_run(database, newest_[place]);
      if (!promise) return pass_on(promise);
      facts_.stays[place].promised = *promise;
    }
    return {};
  }

  core::Onlooker onlooker_;
  Interval range_;
  PlanFacts facts_;
  std::vector<RunKey> newest_;  // Those of the first stays.
  std::size_t seats_ = 0;
  std::size_t text_bytes_ = 0;
  std::string encoded_;
};

}  // namespace

Answer answer_plan(State& state, SlowReads& reads, const Origin& origin,
                   const wire::PlanRequest& request) {
  core::Cluster& cluster = state.cluster;
  cluster.advance(state.now());
  const core::Onlooker onlooker{origin.caller, cluster.settings.site.public_jobs,
                                request.anonymous};
  // A timetable cannot work out the weeks of any time that a message can hold.
  constexpr std::chrono::days kFarthest{36'500};
  const auto near = [&cluster, kFarthest](Time time) {
    return std::clamp<Time>(time, cluster.now - kFarthest, cluster.now + kFarthest);
  };
  const Interval range{near(request.range.begin), near(request.range.end)};
  switch (request.subject) {
    case wire::PlanSubject::Present:
      return wire::PlanPart{encode_facts(core::present_facts(cluster, onlooker, range))};
    case wire::PlanSubject::Names:
      if (request.jobs.size() > kMaxNamesAtOnce)
        return fail("at most {} jobs can be named at once", kMaxNamesAtOnce);
      return wire::PlanPart{
          encode_facts({.names = core::names_of_jobs(cluster, onlooker, request.jobs)})};
    case wire::PlanSubject::Past: {
      const auto past = std::make_shared<PastRuns>(onlooker, range);
      return reads.add(origin, {[past](store::Database& database) { return past->read(database); },
                                [past]() -> Answer { return past->take(); }});
    }
  }
  return fail("this controller does not know that part of the plan; upgrade it");
}

Answer handle_call(State& state, const Origin& /*origin*/, const wire::NewsRequest& request) {
  ClusterNews news = core::tell_news(state.cluster, state.epoch, request.since);
  if (request.figures) news.figures = core::figures_of(state.cluster);
  return news;
}

}  // namespace rota::controller

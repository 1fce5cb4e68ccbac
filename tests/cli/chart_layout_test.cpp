#include <doctest/doctest.h>

#include <algorithm>

#include "cli/chart/chart_text.h"
#include "cli/chart/layout.h"
#include "cli/table.h"
#include "core/dice.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "core/plan_views.h"
#include "core/reserving.h"
#include "core/runs.h"
#include "core/submit.h"
#include "core/tick.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using namespace std::chrono_literals;

constexpr Time kChartDawn{std::chrono::days{20'000}};

policy::Caller chart_admin() { return {.user = {.name = "root"}, .admin = true}; }

// Nodes of two sizes, which connect in the reverse of their names' order, and jobs of every kind.
class BusyCluster {
 public:
  explicit BusyCluster(unsigned seed) : dice_(seed), cluster_(settings()) {
    core::recover(cluster_, {}, now_);
    for (int node = 9; node >= 1; --node) {
      core::on_node_connected(
          cluster_, {compose("n{}", node), {.cpus = node % 3 == 0 ? 8 : 4, .memory = 64'000}},
          now_);
    }
    core::on_tick(cluster_, now_);
  }

  void step() {
    const Time until = now_ + dice_.seconds(120);
    // Jobs end within their limits, and deadlines are met, as on real nodes.
    while (now_ < until) {
      now_ = std::max(now_, std::min(until, core::next_deadline(cluster_)));
      for (const auto& entry : std::map{cluster_.run_clocks.begin(), cluster_.run_clocks.end()}) {
        const Job& job = cluster_.jobs.at(entry.first);
        if (run_deadline(job) > now_ + 120s && !dice_.one_in(6)) continue;
        core::on_run_ended(cluster_, std::vector{job.unreported},
                           {job.run(), {.exit = ExitStatus{}, .at = now_}}, now_);
      }
      core::on_tick(cluster_, now_);
    }
    for (std::uint32_t left = dice_.roll(0, 3); left > 0; --left) submit();
    const std::string node = compose("n{}", dice_.roll(1, 9));
    if (dice_.one_in(20)) (void)core::on_drain(cluster_, chart_admin(), node, "test", now_);
    if (dice_.one_in(4)) (void)core::on_resume(cluster_, chart_admin(), node, now_);
    if (dice_.one_in(15))
      (void)core::on_reserve(cluster_, chart_admin(), {.length = 20min, .node_count = 2}, now_);
    core::on_tick(cluster_, now_);
  }

  PlanFacts facts() const {
    PlanFacts all = core::present_facts(cluster_, {chart_admin()}, range());
    std::vector<Stay> past;
    past.reserve(cluster_.unsaved_runs.size());
    for (const RunRecord& run : cluster_.unsaved_runs)
      past.push_back({.id = run.run.job, .time = run.held, .seats = seats_of(run.nodes)});
    all.stays.insert(all.stays.begin(), past.begin(), past.end());
    all.names = core::names_of_jobs(cluster_, {chart_admin()}, cluster_.jobs.ids());
    return all;
  }
  static Interval range() { return {kChartDawn, kChartDawn + 240h}; }

 private:
  static Settings settings() {
    Settings all;
    all.site.reserved_memory = 0;
    all.nodes.push_back({.names = {"n1", "n2", "n3", "n4"}, .share = 3});
    return all;
  }

  void submit() {
    JobSpec spec{.name = "job", .limit = 3min + dice_.seconds(1800)};
    spec.shape.sharing = dice_.pick<Sharing>(
        {Sharing::PartNode, Sharing::PartNode, Sharing::Exclusive, Sharing::TimeShared});
    if (spec.shape.sharing == Sharing::PartNode) {
      spec.shape.tasks = dice_.roll(1, dice_.one_in(3) ? 20 : 3);
    } else {
      spec.shape.min_nodes = spec.shape.max_nodes = dice_.roll(1, 3);
    }
    if (dice_.one_in(10)) spec.shape.named_nodes = {compose("n{}", dice_.roll(1, 9))};
    if (dice_.one_in(10)) spec.array = ArraySpec{IndexSet::parse("1-4").value(), 0};
    (void)core::on_submit(cluster_, {{.user = {.uid = UserId{dice_.roll(1, 3)}}}, {}, spec}, now_);
  }

  core::Dice dice_;
  core::Cluster cluster_;
  Time now_ = kChartDawn;
};

bool share_any(std::int64_t first, std::int64_t size, std::int64_t other, std::int64_t other_size) {
  return std::max(first, other) < std::min(first + size, other + other_size);
}

bool collide(const ChartJob& one, const ChartJob& other) {
  if (std::max(one.time.begin, other.time.begin) >= std::min(one.time.end, other.time.end))
    return false;
  for (const ChartPlace& mine : one.places) {
    for (const ChartPlace& theirs : other.places) {
      if (share_any(mine.rows.first, mine.rows.count, theirs.rows.first, theirs.rows.count) &&
          share_any(mine.first_millicpu, mine.millicpus, theirs.first_millicpu, theirs.millicpus))
        return true;
    }
  }
  return false;
}

void check_size_and_bounds(const Chart& chart, const ChartJob& job, const Stay& stay) {
  std::int64_t missing = 0;
  for (const Seat& seat : stay.seats) missing += seat.count * seat.millicpus;
  for (const ChartPlace& place : job.places) {
    missing -= place.rows.count * place.millicpus;
    for (std::uint32_t row = place.rows.first; row < place.rows.first + place.rows.count; ++row) {
      REQUIRE(place.first_millicpu + place.millicpus <= chart.nodes.at(row).cpus * 1000L);
      if (job.tenure == Tenure::Planned) REQUIRE(chart.nodes[row].node_class != kNoClass);
    }
  }
  REQUIRE(missing == 0);
}

void check_picture(const PlanFacts& facts) {
  const Chart chart = lay_out(facts, BusyCluster::range());
  REQUIRE(chart.jobs.size() == facts.stays.size());
  REQUIRE(chart.later == 0);
  for (auto job = chart.jobs.begin(); job != chart.jobs.end(); ++job) {
    check_size_and_bounds(chart, *job, *std::ranges::find(facts.stays, job->name->id, &Stay::id));
    REQUIRE(std::none_of(chart.jobs.begin(), job,
                         [&job](const ChartJob& earlier) { return collide(earlier, *job); }));
  }
}

PlanFacts one_node_with(NodeFact node) { return {.now = kChartDawn, .nodes = {std::move(node)}}; }

TEST_CASE("every job of any plan is drawn at its size, and none overlaps another") {
  std::size_t planned = 0;
  for (unsigned seed = 1; seed <= 25; ++seed) {
    CAPTURE(seed);
    BusyCluster cluster{seed};
    for (int step = 1; step <= 40; ++step) {
      cluster.step();
      if (step % 8 == 0) check_picture(cluster.facts());
    }
    planned += cluster.facts().planned;
  }
  CHECK(planned > 100);
}

TEST_CASE("a terminal's chart fits any width") {
  BusyCluster cluster{7};
  for (int step = 0; step < 40; ++step) cluster.step();
  const Chart chart = lay_out(cluster.facts(), {kChartDawn, kChartDawn + 4h});
  for (std::size_t width = 40; width <= 160; width += 7) {
    const std::string text = chart_text(chart, {}, {width, 2 + width / 5, width % 2 == 0});
    for (const std::string_view line : split(text, '\n')) REQUIRE(text_width(line) <= width);
  }
}

TEST_CASE("a job waits in the picture for a sleeping node to wake") {
  const Interval sleep{kChartDawn - 1h, kChartDawn + 5min};
  PlanFacts facts =
      one_node_with({NodeId{0}, "n1", 2, NodeState::Asleep, "", 0, sleep.begin, sleep.end});
  const Stay job{.tenure = Tenure::Planned,
                 .time = {sleep.end, sleep.end + 1h},
                 .slot_end = sleep.end + 1h,
                 .seats = {{0, 1, 2000}}};
  Stay reimage = job;
  reimage.absence = true;
  reimage.time = {job.slot_end, reimage.slot_end = job.slot_end + 15min};
  facts.stays = {
      {JobId{}, Tenure::Running, {}, true, sleep, sleep.end, {}, {{0, 1, 2000}}}, job, reimage};
  const Chart chart = lay_out(facts, {kChartDawn - 2h, kChartDawn + 2h});
  REQUIRE(chart.jobs.size() == 1);
  REQUIRE(chart.outages.size() == 2);
  CHECK(chart.outages[0].time == sleep);
  CHECK(chart.outages[1].state == NodeState::Reimaging);
  CHECK(chart.outages[1].time == reimage.time);
}

TEST_CASE("a job for which the facts leave no node is counted and not drawn") {
  PlanFacts facts = one_node_with({NodeId{0}, "n1", 2, NodeState::Down});
  facts.stays = {{.tenure = Tenure::Planned, .time = {kChartDawn, kChartDawn + 1h}, .seats = {{}}}};
  const Chart chart = lay_out(facts, BusyCluster::range());
  CHECK(chart.jobs.empty());
  CHECK(chart.unplanned == 1);
}

TEST_CASE("a chart is truncated only if a limit has touched its own range") {
  PlanFacts facts = one_node_with({.name = "n1"});
  facts.whole.end = kChartDawn + 1h;
  CHECK_FALSE(lay_out(facts, {kChartDawn, kChartDawn + 1h}).truncated);
  CHECK(lay_out(facts, {kChartDawn, kChartDawn + 2h}).truncated);
}

}  // namespace
}  // namespace rota::cli

#include "model/tally.h"

#include "model/timetable.h"
#include "property.h"

namespace rota::test {
namespace {

using namespace std::chrono_literals;

// Summer time from 01:00 UTC on the third day to 01:00 UTC on the sixth.
UsageReport tally_of(const std::vector<RunRecord>& runs, Interval range, Grouping by) {
  const Zone zone{1h, {{Time{49h}, 2h}, {Time{121h}, 1h}}};
  Tally tally{
      range, by, std::make_shared<const Zone>(zone), {{"n10", 4}, {"n2", 4}, {"gone", 2, true}}};
  for (const RunRecord& run : runs) tally.add(run);
  return tally.finish();
}

TEST_CASE("the rows of every report add up to its runs, and so do adjoining ranges") {
  check_property([] {
    const auto below = [](std::int64_t end) { return any_between<std::int64_t>(0, end - 1); };
    const auto any_time = [&below] { return Time{Duration{below(Duration{200h}.count())}}; };
    std::vector<RunRecord> runs(static_cast<std::size_t>(below(20)));
    const Time one = any_time();
    const Time other = any_time();
    const Interval range{std::min(one, other), std::max(one, other)};
    Duration charged{};
    std::uint64_t count = 0;
    for (RunRecord& run : runs) {
      run = {.run = {JobId{++count / 2 + 1}},
             .user_name = std::to_string(below(3)),
             .project = std::to_string(below(3)),
             .nodes = {{NodeId{0}, below(4000)}, {NodeId{2}, below(2000)}}};
      run.held.begin = any_time();
      run.held.end = run.held.begin + any_time().time_since_epoch() / 3;
      charged += charge_for(millicpus_of(run.nodes), run.held, range);
    }
    for (const Grouping by : {Grouping::Project, Grouping::User, Grouping::Queue, Grouping::Node,
                              Grouping::Day, Grouping::Month}) {
      const UsageReport report = tally_of(runs, range, by);
      Duration sum{};
      for (const ReportRow& row : report.rows) sum += row.figures.charged;
      RC_ASSERT(sum == charged && report.total.charged == charged);
    }
    const auto starts_in = [&runs](Interval part) {
      return tally_of(runs, part, Grouping::User).total.starts;
    };
    RC_ASSERT(starts_in({Time{}, range.begin}) + starts_in(range) +
                  starts_in({range.end, Time{300h}}) ==
              runs.size());
  });
}

TEST_CASE("a run is cut at the range, and its CPU time with it") {
  const RunRecord ended{.run = {JobId{1}},
                        .eligible = Time{1h},
                        .held = {Time{3h}, Time{7h}},
                        .nodes = {{NodeId{1}, 2000}},
                        .usage = {.user_cpu = 3h, .system_cpu = 1h}};
  RunRecord again = ended;
  again.held = {Time{8h}, Time{9h}};
  again.eligible = Time{7h};
  again.fate = JobState::Running;
  const UsageReport report = tally_of({ended, again}, {Time{6h}, Time{10h}}, Grouping::Node);
  const Figures& total = report.total;
  CHECK((total.jobs == 1 && total.runs == 2 && total.starts == 1 && total.waited == 1h));
  CHECK((total.charged == 4h && total.measured == 2h && total.used == 1h && total.capacity == 32h));
  REQUIRE(report.rows.size() == 2);
  CHECK((report.rows[0].name == "n2" && report.rows[0].figures.charged == 4h));
  CHECK(tally_of({ended}, {kAllTime.begin, Time{10h}}, Grouping::User).range.begin == Time{3h});
}

}  // namespace
}  // namespace rota::test

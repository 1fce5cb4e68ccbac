#include "core/advice.h"

#include <algorithm>
#include <array>
#include <functional>

#include "core/acceptance.h"
#include "core/dimensions.h"
#include "core/feasibility.h"
#include "core/plan_request.h"
#include "model/time_text.h"

namespace rota::core {
namespace {

using namespace std::chrono_literals;

// Round limits are easy to type, and leave the advice true for a while.
constexpr std::array<Duration, 28> kRoundLimits{
    5s, 10s,   20s, 30s, 45s, 1min, 2min, 3min, 5min, 10min, 15min, 20min, 30min, 45min,
    1h, 90min, 2h,  3h,  4h,  6h,   8h,   12h,  18h,  24h,   48h,   72h,   120h,  168h};

// A gain that is not worth a sentence.
constexpr Duration kLeastGain = 5s;

class Adviser {
 public:
  Adviser(Cluster& cluster, const Job& draft, Time expected)
      : cluster_(cluster), draft_(draft), expected_(expected) {}

  std::optional<Alternative> shorter() {
    if (draft_.spec->quantum) return std::nullopt;
    const auto count =
        std::ranges::lower_bound(kRoundLimits, *draft_.spec->limit) - kRoundLimits.begin();
    const auto limit_at = [](std::int64_t i) {
      return kRoundLimits.at(static_cast<std::size_t>(i));
    };
    return search(
        0, count - 1, [&](JobSpec& spec, std::int64_t i) { spec.limit = limit_at(i); },
        [&](std::int64_t i) { return "-t " + format_duration(limit_at(i)); });
  }

  // The first of nodes, tasks, CPUs, GPUs and memory of which fewer would help.
  std::optional<Alternative> smaller() {
    for (const std::string_view option :
         {"-N", "-n", "--ntasks-per-node", "-c", "--gpus-per-node", "--mem", "--mem-per-cpu"}) {
      const Dimension& dimension = *std::ranges::find(dimensions(), option, &Dimension::option);
      const std::int64_t asked = dimension.get(draft_.spec->shape);
      auto found = search(
          dimension.is_memory ? std::max<std::int64_t>(1, asked / 4) : 1, asked - 1,
          [&](JobSpec& spec, std::int64_t value) { dimension.set(spec.shape, value); },
          [&](std::int64_t value) { return dimension.text(value); });
      if (found) return found;
    }
    return std::nullopt;
  }

 private:
  using Edit = std::function<void(JobSpec&, std::int64_t)>;

  Time start_with(const Edit& edit, std::int64_t value) {
    JobSpec spec = *draft_.spec;
    edit(spec, value);
    Job trial = draft_;
    trial.spec = std::make_shared<const JobSpec>(spec);
    // A smaller job may have other hours.
    if (!draft_.terms.hours.empty() &&
        !accept_spec(cluster_, std::move(spec), trial, Scrutiny::Whole))
      return kNever;
    return cluster_.planner.quote(plan_request(cluster_, trial), cluster_.now)
        .expected.value_or(kNever);
  }

  // The largest value that starts as soon as the least does.
  std::optional<Alternative> search(std::int64_t least, std::int64_t most, const Edit& edit,
                                    const std::function<std::string(std::int64_t)>& text) {
    if (most < least) return std::nullopt;
    const Time soonest = start_with(edit, least);
    const bool now = soonest <= cluster_.now;
    if (!now && soonest + kLeastGain > expected_) return std::nullopt;
    const std::int64_t value = largest_passing(
        least, most, [&](std::int64_t trial) { return start_with(edit, trial) <= soonest; });
    return Alternative{text(value), soonest, now};
  }

  Cluster& cluster_;
  const Job& draft_;
  Time expected_;
};

}  // namespace

std::vector<Alternative> find_alternatives(Cluster& cluster, const Job& draft, Time expected) {
  if (expected <= cluster.now) return {};
  Adviser adviser{cluster, draft, expected};
  std::vector<Alternative> alternatives;
  for (const std::optional<Alternative>& found : {adviser.shorter(), adviser.smaller()}) {
    if (found) alternatives.push_back(*found);
  }
  std::ranges::stable_sort(alternatives, {}, &Alternative::expected);
  return alternatives;
}

}  // namespace rota::core

#include "cli/chart/time_axis.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "model/local_time.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::array<Duration, 17> kMarkSteps{1s,    2s,    5s,    10s, 15s, 30s, 1min, 2min, 5min,
                                              10min, 15min, 30min, 1h,  2h,  3h,  6h,   12h};

std::string mark_label(Time time, Duration step) {
  const std::tm fields = local_fields(time);
  const char* format = step < 1min ? "%H:%M:%S" : "%H:%M";
  if (fields.tm_hour == 0 && fields.tm_min == 0 && fields.tm_sec == 0) format = "%b %d";
  if (step > std::chrono::days{30}) format = "%b %Y";
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace

std::vector<TimeMark> time_marks(Interval range, Duration least) {
  const auto round = std::ranges::lower_bound(kMarkSteps, least);
  const Duration step =
      round != kMarkSteps.end() ? *round : std::chrono::ceil<std::chrono::days>(least);
  Time face = range.begin + std::chrono::seconds{local_fields(range.begin).tm_gmtoff};
  std::vector<TimeMark> marks;
  for (face -= face.time_since_epoch() % step;; face += step) {
    const Time at = local_instants(face).front();
    if (at >= range.end) return marks;
    if (at >= range.begin) marks.push_back({at, mark_label(at, step)});
  }
}

}  // namespace rota::cli

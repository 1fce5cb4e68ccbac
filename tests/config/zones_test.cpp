#include "config/zones.h"

#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "config/config.h"
#include "refusal.h"

namespace rota::config {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kZoneFolder = "/usr/share/zoneinfo/";

class ZoneVariable {
 public:
  explicit ZoneVariable(const std::string& value) {
    if (const char* old = std::getenv("TZ")) old_ = old;
    ::setenv("TZ", value.c_str(), 1);
    ::tzset();
  }
  ZoneVariable(const ZoneVariable&) = delete;
  ZoneVariable& operator=(const ZoneVariable&) = delete;
  ~ZoneVariable() {
    old_ ? ::setenv("TZ", old_->c_str(), 1) : ::unsetenv("TZ");
    ::tzset();
  }

 private:
  std::optional<std::string> old_;
};

long libc_offset(std::time_t second) {
  std::tm parts{};
  ::localtime_r(&second, &parts);
  return parts.tm_gmtoff;
}

long offset_in(const Zone& zone, std::time_t second) {
  const Time time{std::chrono::seconds{second}};
  return (zone.face(time) - time) / 1s;
}

// Every two months up to 2100, and on both sides of each change that shows between two of those.
// Returns the first second at which they differ.
std::optional<std::time_t> difference_from_libc(const std::string& variable, std::time_t from) {
  constexpr std::time_t kStep = 61L * 86'400;
  constexpr std::time_t kYear2100 = 4'102'444'800;
  const ZoneVariable set{variable};
  const Zone zone = local_zone();
  for (std::time_t second = from; second < kYear2100; second += kStep) {
    std::time_t before = second;
    std::time_t after = second + kStep;
    while (after - before > 1 && offset_in(zone, before) != offset_in(zone, after)) {
      const std::time_t middle = before + (after - before) / 2;
      (offset_in(zone, middle) == offset_in(zone, before) ? before : after) = middle;
    }
    for (const std::time_t probe : {before, after}) {
      if (offset_in(zone, probe) != libc_offset(probe)) return probe;
    }
  }
  return std::nullopt;
}

TEST_CASE("every installed zone agrees with the C library, from 1900") {
  int zones = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{kZoneFolder}) {
    const std::string name = entry.path().string().substr(kZoneFolder.size());
    if (entry.is_symlink() || !entry.is_regular_file() || name.starts_with("right/") ||
        !read_settings_text(entry.path()).value().starts_with("TZif")) {
      continue;
    }
    CAPTURE(name);
    CHECK(named_zone(name));
    CHECK(difference_from_libc(name, -2'208'988'800).value_or(0) == 0);
    ++zones;
  }
  CHECK(zones > 300);
}

TEST_CASE("$TZ may be a rule or a path, and what it cannot be is UTC") {
  for (const std::string variable :
       {"CET-1CEST,M3.5.0,M10.5.0/3", "AEST-10AEDT,M10.1.0,M4.1.0/3", "<+0330>-3:30",
        "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "AAA3BBB1:30,J60/1:02:03,J300", "AAA3BBB,59,300/26",
        "IST-1GMT0,M10.5.0,M3.5.0/1", ":Asia/Tokyo", "/usr/share/zoneinfo/Europe/Dublin", "",
        "Mars/Olympus"}) {
    CAPTURE(variable);
    CHECK(difference_from_libc(variable, 86'400L * 366).value_or(0) == 0);
  }
}

TEST_CASE("summer time may last all year") {
  const Zone zone = parse_zone_rule("EST5EDT,0/0,J365/25").value();
  constexpr std::time_t kNewYear2030 = 1'893'456'000;
  for (std::time_t hour = -48; hour < 48; ++hour) {
    CHECK(offset_in(zone, kNewYear2030 + hour * 3600) == -4 * 3600);
  }
}

TEST_CASE("a file of the first version is read, and one that is cut short is refused") {
  std::string bytes = read_settings_text("/usr/share/zoneinfo/Europe/Stockholm").value();
  const std::size_t footer = bytes.rfind('\n', bytes.size() - 2);
  for (std::size_t size = 0; size < footer; ++size)
    CHECK_FALSE(parse_zone_file(bytes.substr(0, size)));
  bytes[4] = '\0';
  CHECK(offset_in(parse_zone_file(bytes).value(), 1'593'561'600) == 7200);
  CHECK_REFUSED(parse_zone_rule("CET-1CEST,M13.5.0,M10.5.0"), "is not a rule");
  CHECK_REFUSED(named_zone("leapseconds"), "is not a zone");
}

TEST_CASE("the settings have the file's zone, or else the host's") {
  const ZoneVariable set{"Asia/Tokyo"};
  CHECK(offset_in(*parse_settings("", "").value().zone, 0) == 9 * 3600);
  CHECK(offset_in(*parse_settings("cluster.timezone = 'Europe/Stockholm'", "").value().zone, 0) ==
        3600);
}

}  // namespace
}  // namespace rota::config

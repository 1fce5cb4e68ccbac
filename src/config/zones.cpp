#include "config/zones.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "config/config.h"
#include "model/text.h"

namespace rota::config {
namespace {

namespace chrono = std::chrono;
using ZoneChanges = std::vector<Zone::Change>;

constexpr int kFirstZoneYear = 1970;
constexpr Duration kGreatestOffset = chrono::hours{26};
constexpr std::int64_t kFurthestSecond = std::int64_t{1} << 37U;  // Some 4,000 years from 1970.
constexpr std::string_view kDigits = "0123456789";

// When the clocks change each year, by the clock as it was before.
struct YearlyDate {
  char form = 'M';  // 'M': by month, week and weekday. 'J': from 1, with no leap day. 'N': from 0.
  unsigned month = 0;
  unsigned week = 0;  // 5 is the last.
  unsigned day = 0;
  Duration time = chrono::hours{2};
};

struct ZoneRule {
  Duration standard{};
  std::optional<Duration> summer;
  YearlyDate begins{.month = 3, .week = 2};  // The United States' dates are the default.
  YearlyDate ends{.month = 11, .week = 1};
};

bool take_mark(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_number(std::string_view& text, unsigned least, unsigned most, unsigned& number) {
  const std::uint64_t value = parse_unsigned(take_while(text, kDigits)).value_or(most + 1);
  number = static_cast<unsigned>(value);
  return value >= least && value <= most;
}

bool take_abbreviation(std::string_view& text) {
  const bool bracketed = take_mark(text, '<');
  const std::size_t before = text.size();
  while (!text.empty() && (bracketed ? text.front() != '>' : is_letter(text.front()))) {
    text.remove_prefix(1);
  }
  return before - text.size() >= 3 && (!bracketed || take_mark(text, '>'));
}

// [+-]H[:M[:S]].
bool take_clock(std::string_view& text, unsigned most_hours, Duration& time) {
  const bool negative = !take_mark(text, '+') && take_mark(text, '-');
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  if (!take_number(text, 0, most_hours, hours) ||
      (take_mark(text, ':') && !take_number(text, 0, 59, minutes)) ||
      (take_mark(text, ':') && !take_number(text, 0, 59, seconds))) {
    return false;
  }
  time = chrono::seconds{(hours * 60 + minutes) * 60 + seconds} * (negative ? -1 : 1);
  return true;
}

// POSIX counts westward.
bool take_offset(std::string_view& text, Duration& offset) {
  const bool valid = take_clock(text, 24, offset);
  offset = -offset;
  return valid;
}

bool take_date(std::string_view& text, YearlyDate& date) {
  bool valid = take_mark(text, ',');
  if (take_mark(text, 'M')) {
    valid = valid && take_number(text, 1, 12, date.month) && take_mark(text, '.') &&
            take_number(text, 1, 5, date.week) && take_mark(text, '.') &&
            take_number(text, 0, 6, date.day);
  } else {
    date.form = take_mark(text, 'J') ? 'J' : 'N';
    valid = valid && take_number(text, date.form == 'J' ? 1 : 0, 365, date.day);
  }
  return valid && (!take_mark(text, '/') || take_clock(text, 167, date.time));
}

Result<ZoneRule> read_zone_rule(const std::string_view whole) {
  std::string_view text = whole;
  ZoneRule rule;
  bool valid = take_abbreviation(text) && take_offset(text, rule.standard);
  if (valid && !text.empty()) {
    Duration summer = rule.standard + chrono::hours{1};
    valid = take_abbreviation(text) &&
            (text.empty() || text.starts_with(',') || take_offset(text, summer)) &&
            (text.empty() || (take_date(text, rule.begins) && take_date(text, rule.ends)));
    rule.summer = summer;
  }
  if (valid && text.empty()) return rule;
  return fail("{} is not a rule such as CET-1CEST,M3.5.0,M10.5.0/3", in_quotes(whole));
}

Time face_in_year(const YearlyDate& date, chrono::year year) {
  chrono::sys_days day{year / chrono::January / 1};
  if (date.form == 'N') {
    day += chrono::days{date.day};
  } else if (date.form == 'J') {
    day += chrono::days{date.day - (year.is_leap() && date.day >= 60 ? 0 : 1)};
  } else if (const chrono::weekday weekday{date.day}; date.week == 5) {
    day = chrono::sys_days{year / chrono::month{date.month} / weekday[chrono::last]};
  } else {
    day = chrono::sys_days{year / chrono::month{date.month} / weekday[date.week]};
  }
  return day + date.time;
}

// Adds what the rule says of the time after the last of `changes`.
void continue_by_rule(const ZoneRule& rule, ZoneChanges& changes) {
  if (!rule.summer) return;
  int first_year = kFirstZoneYear - 1;
  if (!changes.empty()) {
    const chrono::year_month_day last{chrono::floor<chrono::days>(changes.back().at)};
    first_year = std::max(first_year, static_cast<int>(last.year()) - 1);
  }
  const std::size_t listed = changes.size();
  ZoneChanges yearly;
  for (int year = first_year; year <= kLastZoneYear; ++year) {
    yearly.push_back({face_in_year(rule.begins, chrono::year{year}) - rule.standard, *rule.summer});
    yearly.push_back({face_in_year(rule.ends, chrono::year{year}) - *rule.summer, rule.standard});
  }
  std::ranges::stable_sort(yearly, {}, &Zone::Change::at);
  for (const Zone::Change& change : yearly) {
    // Summer time that lasts all year ends at the instant at which it begins again.
    if (changes.size() > listed && changes.back().at == change.at) changes.pop_back();
    if (changes.empty() || changes.back().at < change.at) changes.push_back(change);
  }
}

// Signed, with the most significant byte first.
std::int64_t zone_integer(std::string_view bytes) {
  std::uint64_t value = (static_cast<unsigned char>(bytes.front()) & 0x80U) != 0 ? UINT64_MAX : 0;
  for (const char byte : bytes) value = value << 8U | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

// A header and its data. A file has one with times of 4 bytes and, from version 2, one with 8.
struct ZoneBlock {
  bool first_version = false;
  std::size_t time_bytes = 0;
  std::string_view times;
  std::string_view type_of_each;
  std::string_view types;
};
constexpr std::size_t kZoneTypeBytes = 6;

std::optional<ZoneBlock> take_block(std::string_view& bytes, std::size_t time_bytes) {
  constexpr std::size_t kHeaderBytes = 44;
  if (bytes.size() < kHeaderBytes || !bytes.starts_with("TZif")) return std::nullopt;
  const auto count = [bytes](std::size_t index) -> std::size_t {
    return static_cast<std::uint32_t>(zone_integer(bytes.substr(20 + 4 * index, 4)));
  };
  const std::size_t changes = count(3);
  const std::size_t types = count(4);
  const std::size_t size = kHeaderBytes + changes * (time_bytes + 1) + types * kZoneTypeBytes +
                           count(5) + count(2) * (time_bytes + 4) + count(1) + count(0);
  if (types == 0 || size > bytes.size()) return std::nullopt;
  const std::string_view data = bytes.substr(kHeaderBytes);
  const ZoneBlock block{bytes[4] == '\0', time_bytes, data.substr(0, changes * time_bytes),
                        data.substr(changes * time_bytes, changes),
                        data.substr(changes * (time_bytes + 1), types * kZoneTypeBytes)};
  bytes.remove_prefix(size);
  return block;
}

std::optional<Duration> offset_of_type(const ZoneBlock& block, std::size_t type) {
  if (type >= block.types.size() / kZoneTypeBytes) return std::nullopt;
  const Duration offset =
      chrono::seconds{zone_integer(block.types.substr(type * kZoneTypeBytes, 4))};
  return chrono::abs(offset) < kGreatestOffset ? std::optional{offset} : std::nullopt;
}

Result<Zone> zone_at_path(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return fail("it is no file");
  return read_settings_text(path).and_then(parse_zone_file);
}

std::string zone_folder() {
  const char* folder = std::getenv("TZDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo";
}

}  // namespace

Result<Zone> parse_zone_file(std::string_view bytes) {
  std::optional<ZoneBlock> block = take_block(bytes, 4);
  if (block && !block->first_version) block = take_block(bytes, 8);
  std::optional<Duration> first = block ? offset_of_type(*block, 0) : std::nullopt;
  if (!block || !first) return fail("it is not a whole TZif file");

  ZoneChanges changes;
  for (std::size_t index = 0; index < block->type_of_each.size(); ++index) {
    const std::int64_t second =
        zone_integer(block->times.substr(index * block->time_bytes, block->time_bytes));
    const std::optional<Duration> offset =
        offset_of_type(*block, static_cast<unsigned char>(block->type_of_each[index]));
    if (!offset) return fail("one of its changes has no valid offset");
    if (second < -kFurthestSecond) first = offset;
    if (second < -kFurthestSecond || second > kFurthestSecond) continue;
    const Time at{chrono::seconds{second}};
    if (!changes.empty() && at <= changes.back().at) return fail("its changes are out of order");
    changes.push_back({at, *offset});
  }
  if (const std::string_view footer = trim(bytes); !block->first_version && !footer.empty()) {
    const Result<ZoneRule> rule = read_zone_rule(footer.substr(0, footer.find('\n')));
    if (!rule) return pass_on(rule);
    continue_by_rule(*rule, changes);
  }
  return Zone{*first, std::move(changes)};
}

Result<Zone> parse_zone_rule(std::string_view text) {
  return read_zone_rule(text).map([](const ZoneRule& rule) {
    ZoneChanges changes;
    continue_by_rule(rule, changes);
    return Zone{rule.standard, std::move(changes)};
  });
}

Result<Zone> named_zone(const std::string& name) {
  if (name == "UTC") return Zone{};
  if (name.find('.') == std::string::npos) {
    if (Result<Zone> zone = zone_at_path(compose("{}/{}", zone_folder(), name))) return zone;
  }
  return fail("{} is not a zone in {}; write a name such as \"Europe/Stockholm\"", in_quotes(name),
              zone_folder());
}

Zone local_zone() {
  const char* variable = std::getenv("TZ");
  std::string name = variable != nullptr ? variable : "/etc/localtime";
  if (name.starts_with(':')) name.erase(0, 1);
  Result<Zone> zone = name.starts_with('/') ? zone_at_path(name) : named_zone(name);
  if (!zone) zone = parse_zone_rule(name);
  return std::move(zone).value_or(Zone{});
}

}  // namespace rota::config

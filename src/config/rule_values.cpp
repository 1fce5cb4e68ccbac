#include "config/rule_values.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>

#include "config/site_values.h"
#include "config/tables.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::config {
namespace {

constexpr std::int64_t kMostPoints = 1'000'000;
constexpr std::int64_t kMostCpuHours = 10'000'000'000;
constexpr std::size_t kLongestDomain = 253;
constexpr std::string_view kHoursExample = "Mon-Fri 08:00-17:00";

Result<WeekHours> hours_of_word(const std::string& word, const std::vector<Period>& periods) {
  const auto period = std::ranges::find(periods, word, &Period::name);
  if (period != periods.end()) return period->hours;
  Result<WeekHours> hours = parse_week_hours(word);
  if (hours || !check_name(word)) return hours;
  std::vector<std::string> names;
  names.reserve(periods.size());
  for (const Period& known : periods) names.push_back(known.name);
  if (const auto nearest = nearest_word(word, names)) {
    return fail("there is no period {}; did you mean {}?", in_quotes(word), *nearest);
  }
  if (word.find('-') != std::string::npos) return hours;
  return fail(R"(there is no period {}; add it under [periods], or write hours such as "{}")",
              in_quotes(word), kHoursExample);
}

}  // namespace

Result<std::vector<std::string>> read_people(const Value& value) {
  const Result<std::vector<std::string>> texts = read_texts(value, "ann");
  if (!texts) return pass_on(texts);
  std::vector<std::string> people;
  for (const std::string& text : *texts) {
    for (const std::string_view piece : split(text, ',')) {
      const std::string_view name = trim(piece);
      if (name != "*" && (name.starts_with('@') || !check_name(name))) {
        if (const auto valid = parse_account(name); !valid) return pass_on(valid);
      }
      people.emplace_back(name);
    }
  }
  return people;
}

Result<std::string> read_person(const Value& value) {
  const Result<std::vector<std::string>> people = read_people(value);
  if (!people) return pass_on(people);
  if (people->size() == 1) return people->front();
  return fail(R"(it must be one user, one group or "*"; for several, make a group in [groups])");
}

Result<std::vector<std::string>> read_names(const Value& value) {
  Result<std::vector<std::string>> names = read_features(value);
  if (!value.is_string() && !names)
    return fail(R"(it must be a name in quotes, or a list of them)");
  if (names && names->empty()) return fail("it is empty; name at least one, or remove the line");
  return names;
}

Result<std::int32_t> read_points(const Value& value) {
  const auto* points = value.as_integer();
  if (points == nullptr || points->get() < -kMostPoints || points->get() > kMostPoints) {
    return fail("it must be a whole number from -{0} to {0}{1}", kMostPoints,
                value.is_string() ? ", without quotes" : "");
  }
  return static_cast<std::int32_t>(points->get());
}

Result<std::vector<Points>> read_points_table(const Value& value) {
  const toml::table* table = value.as_table();
  if (table == nullptr) return fail("it must give each name its points: {{ NAME = 100 }}");
  std::vector<Points> all;
  for (const toml::key* key : in_file_order(*table)) {
    const std::string name{key->str()};
    if (name.empty() || name.size() > kMaxNameBytes || printable(name) != name) {
      return fail("{} cannot be a name; use 1 to {} bytes, and no control characters",
                  in_quotes(name), kMaxNameBytes);
    }
    const Value& entry = *table->get(name);
    if (entry.is_table())
      return fail("put the name that starts with {} in quotes", in_quotes(name));
    const Result<std::int32_t> points = read_points(entry);
    if (!points) return fail("for {}, {}", name, points.error().message);
    all.push_back({name, *points});
  }
  return all;
}

Result<Duration> read_cpu_hours(const Value& value) {
  const double hours = value.is_number() ? value.value_or(-1.0) : -1.0;
  if (hours >= 0 && hours <= static_cast<double>(kMostCpuHours)) {
    return std::chrono::round<Duration>(std::chrono::duration<double, std::ratio<3600>>{hours});
  }
  return fail("it must be a number of CPU-hours from 0 to {}{}", kMostCpuHours,
              value.is_string() ? ", without quotes or a unit" : "");
}

Result<GrantPeriod> read_grant_period(const Value& value) {
  const Result<std::string> text = read_text(value, "month");
  if (!text) return pass_on(text);
  const std::vector<std::string> names{kGrantPeriodNames.begin(), kGrantPeriodNames.end()};
  const auto found = std::ranges::find(names, lower_case(trim(*text)));
  if (found != names.end()) return static_cast<GrantPeriod>(found - names.begin());
  return fail("{} is not a period of a grant{}", in_quotes(*text), suggestion(*text, names));
}

Result<std::int32_t> read_signal(const Value& value) {
  std::string name = upper_case(trim(value.value_or(std::string_view{})));
  if (const auto* number = value.as_integer()) name = std::to_string(number->get());
  if (name.starts_with("SIG")) name.erase(0, 3);
  for (std::int32_t signal = 1; signal < NSIG; ++signal) {
    const char* known = ::sigabbrev_np(signal);
    if (name == std::to_string(signal) || (known != nullptr && name == known)) return signal;
  }
  return fail(R"(it must be a signal's name, such as "USR1", or a number from 1 to {})", NSIG - 1);
}

Result<std::string> read_mail_domain(const Value& value) {
  Result<std::string> domain = read_text(value, "example.org");
  if (!domain) return domain;
  if (domain->starts_with('@')) domain->erase(0, 1);
  const auto allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '-' || letter == '.';
  };
  if (domain->size() <= kLongestDomain && std::ranges::all_of(*domain, allowed)) return domain;
  return fail(R"({} is not a domain; write one such as "example.org")", in_quotes(*domain));
}

Result<std::vector<std::string>> read_hours_words(const Value& value) {
  const Result<std::vector<std::string>> texts = read_texts(value, kHoursExample);
  if (!texts) return pass_on(texts);
  std::vector<std::string> words;
  for (const std::string& text : *texts) {
    for (const std::string_view piece : split(text, ';')) {
      if (!trim(piece).empty()) words.emplace_back(trim(piece));
    }
  }
  if (words.empty()) return fail(R"(it is empty; write hours such as "{}")", kHoursExample);
  return words;
}

Result<WeekHours> read_hours(const Value& value, const std::vector<Period>& periods) {
  const Result<std::vector<std::string>> words = read_hours_words(value);
  if (!words) return pass_on(words);
  WeekHours all;
  for (const std::string& word : *words) {
    const Result<WeekHours> hours = hours_of_word(word, periods);
    if (!hours) return pass_on(hours);
    all.insert(all.end(), hours->begin(), hours->end());
  }
  return united(all, {});
}

}  // namespace rota::config

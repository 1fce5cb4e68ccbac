#include "client/pbs_values.h"

#include <algorithm>
#include <ctime>

#include "client/pbs_ids.h"
#include "model/limits.h"
#include "model/local_time.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::client {
namespace {

// `digits` is DDhhmm or MMDDhhmm. A day that a month lacks moves on too.
Result<std::string> next_pbs_date(std::string_view digits, std::string_view clock, Time now) {
  const std::tm today = local_fields(now);
  const bool has_month = digits.size() == 8;
  const std::string_view day = digits.substr(digits.size() - 6, 2);
  for (int later = 0; later <= 8; ++later) {
    const int year = today.tm_year + 1900;
    const int month = today.tm_mon + later;
    std::string text =
        has_month ? compose("{}-{}-{}T{}", year + later, digits.substr(0, 2), day, clock)
                  : compose("{}-{:02}-{}T{}", year + month / 12, month % 12 + 1, day, clock);
    const Result<Time> time = parse_time(text, now);
    if (time && *time >= now) return text;
  }
  return fail("{} is no day and time; write it as [[MM]DD]hhmm", in_quotes(digits));
}

Result<std::string> dependency_kind_from_pbs(std::string_view typed) {
  std::string kind = lower_case(trim(typed));
  if (kind.ends_with("array")) kind.resize(kind.size() - 5);
  if (kind == "afterstart") return "after";
  const std::vector<std::string> kinds = {"after", "afterok", "afternotok", "afterany"};
  if (std::ranges::count(kinds, kind) > 0) return kind;
  if (kind.starts_with("before") || kind.starts_with("sync") || kind == "on" || kind == "runone") {
    return fail("Rota does not support {}; give the later job afterok:ID, afterany:ID or the like",
                in_quotes(typed));
  }
  return fail("{} is not a kind of dependency{}", in_quotes(typed), suggestion(kind, kinds));
}

Result<std::string> dependency_target_from_pbs(std::string_view text, std::string_view server) {
  if (text.find("[][") != std::string_view::npos) {
    return fail("Rota does not count an array's tasks, as {} asks; name the array, or single tasks",
                in_quotes(text));
  }
  // Torque's manual puts the brackets after the server.
  if (text.ends_with("[]")) text.remove_suffix(2);
  const Result<PbsId> id = split_pbs_id(text);
  if (!id) return pass_on(id);
  if (!is_pbs_server(id->server, server)) {
    return fail("{} is a job of another server; this one is {}", in_quotes(text), server);
  }
  return format_job_ref(id->job);
}

}  // namespace

Result<Mebibytes> parse_pbs_size(std::string_view text) {
  std::string size = lower_case(trim(text));
  const bool words = size.ends_with('w');
  if (words) size.back() = 'b';
  if (!size.empty() && is_digit(size.back())) size += 'b';
  const Result<Mebibytes> parsed = parse_memory(size);
  if (!parsed) {
    return fail("{} is not a size up to {}; write it as 500mb or 4gb", in_quotes(text),
                format_memory(kMaxMemoryMib));
  }
  return *parsed * (words ? 8 : 1);
}

Result<Duration> parse_pbs_duration(std::string_view text) {
  std::string clock{trim(text)};
  if (std::ranges::count(clock, ':') == 3) clock[clock.find(':')] = '-';
  const std::size_t point = clock.rfind('.');
  if (point != std::string::npos && clock.find(':') < point &&
      parse_unsigned(std::string_view{clock}.substr(point + 1))) {
    clock.resize(point);
  }
  Result<Duration> length = parse_duration(clock, BareNumber::Seconds);
  if (length && *length > Duration::zero()) return length;
  return fail("{} is not a time from 1 second to {} days; write it as HH:MM:SS, or as 90m or 2h",
              in_quotes(text), kMaxDuration.count());
}

Result<bool> parse_pbs_switch(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "t" || word == "y" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "f" || word == "n" || word == "no" || word == "0") return false;
  return fail("{} is neither yes nor no; write y or n", in_quotes(text));
}

Result<std::string> begin_from_pbs(std::string_view text, Time now) {
  std::string_view rest = text;
  const std::string_view digits = take_while(rest, "0123456789");
  if (!rest.empty() && rest[0] != '.') return std::string{text};
  const std::size_t size = digits.size();
  if (size < 4 || size > 12 || size % 2 != 0 || (!rest.empty() && rest.size() != 3)) {
    return fail("{} is not a time; write it as [[[[CC]YY]MM]DD]hhmm[.SS]", in_quotes(text));
  }
  std::string clock = compose("{}:{}:{}", digits.substr(size - 4, 2), digits.substr(size - 2),
                              rest.empty() ? "00" : rest.substr(1));
  if (size == 4) return clock;
  if (size <= 8) return next_pbs_date(digits, clock, now);
  return compose("{}{}-{}-{}T{}", size == 10 ? "20" : "", digits.substr(0, size - 8),
                 digits.substr(size - 8, 2), digits.substr(size - 6, 2), clock);
}

Result<std::string> dependency_from_pbs(std::string_view text, std::string_view server) {
  std::vector<std::string> clauses;
  for (const std::string_view clause : split(text, ',')) {
    if (clause.empty()) continue;
    const std::vector<std::string_view> words = split(clause, ':');
    Result<std::string> made = dependency_kind_from_pbs(words.front());
    if (!made) return made;
    if (clause.find_first_of("0123456789") == std::string_view::npos) {
      return fail("{} names no job; write it as {}:812", in_quotes(clause), *made);
    }
    for (std::size_t at = 1; at < words.size(); ++at) {
      // Scripts build their lists with a colon before or after each id.
      if (words[at].empty()) continue;
      Result<std::string> target = dependency_target_from_pbs(words[at], server);
      if (!target) return target;
      *made += ':' + *target;
    }
    clauses.push_back(std::move(*made));
  }
  return join(clauses, ",");
}

Result<std::string> mail_types_from_pbs(std::string_view text) {
  if (text == "n" || text == "p") return "NONE";
  if (text.empty() || text.find_first_not_of("abefj,") != std::string_view::npos) {
    return fail("{} is not a list of events; write n, or some of a, b and e", in_quotes(text));
  }
  std::vector<std::string> types;
  if (text.find('b') != std::string_view::npos) types.emplace_back("BEGIN");
  if (text.find('e') != std::string_view::npos) types.emplace_back("END");
  if (text.find_first_of("af") != std::string_view::npos) types.emplace_back("FAIL");
  if (text.find('j') != std::string_view::npos) types.emplace_back("ARRAY_TASKS");
  return join(types, ",");
}

std::string licenses_from_pbs(std::string_view text) {
  std::string list;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool joins = std::string_view{"+:%"}.find(text[at]) != std::string_view::npos;
    const bool counts = at + 1 < text.size() && is_digit(text[at + 1]);
    const char mark = counts ? ':' : ',';
    list += joins ? mark : text[at];
  }
  return list;
}

}  // namespace rota::client

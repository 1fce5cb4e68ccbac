#include "model/host_list.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "model/limits.h"
#include "model/text.h"

namespace rota {
namespace {

constexpr std::size_t kLongestName = 255;
constexpr std::size_t kMostDigits = 18;
constexpr std::string_view kSeparators = ", \t\r\n";
constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

struct Range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t width = 1;  // Numbers are padded with zeros to this.
};

// Plain text, and then any one number of the ranges, if there are ranges.
struct Segment {
  std::string_view text;
  std::vector<Range> ranges;
};

// One name with its brackets, such as rack[1-2]n[1-8].
using Pattern = std::vector<Segment>;

std::string padded(std::uint64_t number, std::size_t width) {
  return compose("{:0{}}", number, width);
}

Result<Range> read_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  const std::string_view low = trim(text.substr(0, dash));
  const std::string_view high = dash == std::string_view::npos ? low : trim(text.substr(dash + 1));
  const auto first = parse_unsigned(low);
  const auto last = parse_unsigned(high);
  if (!first || !last || std::max(low.size(), high.size()) > kMostDigits) {
    return fail("{} is not a number or a range; write it as in n[1-4,7]", in_quotes(text));
  }
  if (*first > *last) return fail("{0}-{1} runs backwards; write {1}-{0}", low, high);
  return Range{*first, *last, low.size()};
}

Result<Pattern> take_pattern(std::string_view& text) {
  Pattern pattern;
  std::size_t length = 0;
  while (!text.empty() && kSeparators.find(text.front()) == std::string_view::npos) {
    Segment& segment = pattern.emplace_back(Segment{.text = take_while(text, kNameCharacters)});
    length += segment.text.size();
    if (text.starts_with('[')) {
      const std::size_t close = text.find(']');
      if (close == std::string_view::npos) return fail("a [ is not closed; add the ]");
      std::size_t widest = 0;
      for (const std::string_view piece : split(text.substr(1, close - 1), ',')) {
        const Result<Range> range = read_range(piece);
        if (!range) return pass_on(range);
        segment.ranges.push_back(*range);
        widest = std::max(widest, range->width);
      }
      length += widest;
      text.remove_prefix(close + 1);
    } else if (segment.text.empty()) {
      return fail("a name cannot go on with {}; use letters, digits, . - _ and ranges like [1-4]",
                  in_quotes(text));
    }
    if (length > kLongestName) return fail("a name has more than {} characters", kLongestName);
  }
  return pattern;
}

// Exact up to the limit, and past it merely past it.
std::uint64_t count_names(const Pattern& pattern) {
  constexpr std::uint64_t kTooMany = kMaxHostListNames + 1;
  std::uint64_t count = 1;
  for (const Segment& segment : pattern) {
    std::uint64_t choices = segment.ranges.empty() ? 1 : 0;
    for (const Range& range : segment.ranges) {
      choices = std::min(choices + range.last - range.first + 1, kTooMany);
    }
    count = std::min(count * choices, kTooMany);
  }
  return count;
}

std::vector<std::string> expand(const Pattern& pattern) {
  std::vector<std::string> names{""};
  for (const Segment& segment : pattern) {
    for (std::string& name : names) name += segment.text;
    if (segment.ranges.empty()) continue;
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const Range& range : segment.ranges) {
        for (std::uint64_t number = range.first; number <= range.last; ++number) {
          longer.push_back(name + padded(number, range.width));
        }
      }
    }
    names = std::move(longer);
  }
  return names;
}

// Consecutive names that differ only in their last number.
struct Group {
  std::string_view prefix;
  std::vector<Range> ranges;  // Empty for a name that ends in no number.
};

void add_name(std::vector<Group>& groups, std::string_view name) {
  const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
  const auto number = digits.size() <= kMostDigits ? parse_unsigned(digits) : std::nullopt;
  if (!number) {
    groups.push_back({.prefix = name});
    return;
  }
  const std::string_view prefix = name.substr(0, name.size() - digits.size());
  if (groups.empty() || groups.back().ranges.empty() || groups.back().prefix != prefix) {
    groups.push_back({.prefix = prefix});
  }
  std::vector<Range>& ranges = groups.back().ranges;
  if (!ranges.empty() && digits == padded(ranges.back().last + 1, ranges.back().width)) {
    ++ranges.back().last;
  } else {
    ranges.push_back({*number, *number, digits.size()});
  }
}

std::string group_text(const Group& group) {
  std::vector<std::string> pieces;
  for (const Range& range : group.ranges) {
    pieces.push_back(padded(range.first, range.width));
    if (range.last != range.first) pieces.back() += "-" + padded(range.last, range.width);
  }
  const std::string numbers = join(pieces, ",");
  if (numbers.find_first_of(",-") == std::string::npos) return std::string{group.prefix} + numbers;
  return compose("{}[{}]", group.prefix, numbers);
}

}  // namespace

Result<std::vector<std::string>> parse_host_list(std::string_view text) {
  std::vector<Pattern> patterns;
  std::uint64_t count = 0;
  std::string_view rest = text;
  for (take_while(rest, kSeparators); !rest.empty(); take_while(rest, kSeparators)) {
    Result<Pattern> pattern = take_pattern(rest);
    if (!pattern) return fail("in the host list {}, {}", in_quotes(text), pattern.error().message);
    count += count_names(*pattern);
    if (count > kMaxHostListNames) {
      return fail("the host list {} has more than {} names; check its ranges", in_quotes(text),
                  kMaxHostListNames);
    }
    patterns.push_back(std::move(*pattern));
  }
  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  for (const Pattern& pattern : patterns) {
    for (std::string& name : expand(pattern)) {
      if (seen.insert(name).second) names.push_back(std::move(name));
    }
  }
  return names;
}

std::string format_host_list(const std::vector<std::string>& names) {
  std::vector<Group> groups;
  for (const std::string& name : names) add_name(groups, name);
  std::vector<std::string> pieces;
  pieces.reserve(groups.size());
  for (const Group& group : groups) pieces.push_back(group_text(group));
  return join(pieces, ",");
}

}  // namespace rota

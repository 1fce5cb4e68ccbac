#include "config/values.h"

#include <algorithm>
#include <cctype>

#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr double kMostSlack = 10;

// A number that stands where a quantity should, with or without quotes.
std::optional<std::string> bare_number(const Value& value) {
  if (const auto* integer = value.as_integer()) return std::to_string(integer->get());
  if (const auto* real = value.as_floating_point()) return compose("{}", real->get());
  std::string text{trim(value.value_or(std::string_view{}))};
  if (text.empty() || text.find_first_not_of("0123456789.") != std::string::npos) return {};
  return text;
}

Result<std::string> read_list(const Value& value, std::string_view example) {
  const Result<std::vector<std::string>> words = read_texts(value, example);
  if (!words) return pass_on(words);
  return join(*words, ",");
}

}  // namespace

Result<std::string> read_text(const Value& value, std::string_view example) {
  const auto* text = value.as_string();
  if (text == nullptr) return fail("it must be text in quotes, such as \"{}\"", example);
  if (text->get().find('\0') != std::string::npos) return fail("it holds a NUL; remove it");
  return text->get();
}

Result<std::vector<std::string>> read_texts(const Value& value, std::string_view example) {
  std::vector<const Value*> elements = {&value};
  if (const toml::array* list = value.as_array()) {
    elements.clear();
    for (const Value& element : *list) elements.push_back(&element);
  }
  std::vector<std::string> texts;
  for (const Value* element : elements) {
    Result<std::string> text = read_text(*element, example);
    if (!text) return pass_on(text);
    texts.push_back(std::move(*text));
  }
  return texts;
}

Result<bool> read_flag(const Value& value) {
  if (const auto* flag = value.as_boolean()) return flag->get();
  return fail("it must be true or false, without quotes");
}

Result<std::int32_t> read_count(const Value& value, std::int32_t least, std::int32_t most) {
  const auto* count = value.as_integer();
  if (count == nullptr || count->get() < least || count->get() > most) {
    return fail("it must be a whole number from {} to {}{}", least, most,
                value.is_string() ? ", without quotes" : "");
  }
  return static_cast<std::int32_t>(count->get());
}

Result<std::size_t> read_choice(const Value& value, std::span<const std::string_view> words) {
  const Result<std::string> word = read_text(value, words.front());
  if (!word) return pass_on(word);
  const auto found = std::ranges::find(words, lower_case(*word));
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  const std::vector<std::string> choices{words.begin(), words.end()};
  return fail("{} is not a choice{}", in_quotes(*word), suggestion(*word, choices));
}

Result<double> read_slack(const Value& value) {
  const double slack = value.is_number() ? value.value_or(-1.0) : -1.0;
  if (slack >= 0 && slack <= kMostSlack) return slack;
  return fail("it must be a number from 0 to {}; a quarter of the wait is 0.25", kMostSlack);
}

Result<Duration> read_duration(const Value& value, Duration least) {
  if (const auto number = bare_number(value); number && *number != "0") {
    return fail(R"({0} has no unit; write "{0}s", "{0}m", "{0}h" or "{0}d")", *number);
  }
  Result<Duration> duration = Duration::zero();
  if (!bare_number(value)) {
    duration = read_text(value, "90m").and_then([](const std::string& text) {
      return parse_duration(text, BareNumber::Refused);
    });
  }
  if (duration && *duration < least) return fail("it must be at least {}", format_duration(least));
  return duration;
}

Result<std::optional<Duration>> read_limit(const Value& value) {
  const std::string word = lower_case(value.value_or(std::string_view{}));
  if (word == "unlimited" || word == "infinite") return std::nullopt;
  const Result<Duration> limit = read_duration(value, std::chrono::seconds{1});
  if (!limit) return pass_on(limit);
  return *limit;
}

Result<Mebibytes> read_size(const Value& value) {
  if (const auto number = bare_number(value)) {
    if (*number == "0") return 0;
    return fail(R"({0} has no unit; write "{0}M" or "{0}G")", *number);
  }
  return read_text(value, "4G").and_then(parse_memory);
}

Result<Mebibytes> read_memory(const Value& value) {
  Result<Mebibytes> memory = read_size(value);
  if (memory && *memory < 1) return fail("it must be at least 1M");
  return memory;
}

Result<Policy> read_policy(const Value& value) {
  return read_text(value, "promise").and_then(parse_policy);
}

Result<std::string> read_name(const Value& value) {
  Result<std::string> name = read_text(value, "amazonia");
  if (const auto valid = name.and_then(check_name); !valid) return pass_on(valid);
  return name;
}

Result<std::vector<std::string>> read_hosts(const Value& value) {
  auto hosts = read_list(value, "n[1-16]").and_then(parse_host_list);
  if (hosts && hosts->empty()) return fail("it names no node; write a list such as \"n[1-16]\"");
  return hosts;
}

Result<std::vector<std::string>> read_features(const Value& value) {
  const Result<std::string> list = read_list(value, "avx512");
  if (!list) return pass_on(list);
  std::vector<std::string> features;
  for (const std::string_view piece : split(*list, ',')) {
    const std::string_view feature = trim(piece);
    if (feature.empty()) continue;
    if (const auto valid = check_name(feature); !valid) return pass_on(valid);
    features.emplace_back(feature);
  }
  return features;
}

Result<void> check_name(std::string_view name) {
  const auto allowed = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view{"_-.@+"}.find(letter) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, allowed)) return {};
  return fail("{} cannot be a name; use 1 to {} letters, digits and _ - . @ +", in_quotes(name),
              kLongestName);
}

}  // namespace rota::config

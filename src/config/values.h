// One TOML value as one of the model's. An error says what to write, and leaves the place and the
// key to the caller. Only this folder's sources include this header.
#pragma once

#include <toml++/toml.h>

#include <span>
#include <string>
#include <vector>

#include "model/limits.h"
#include "model/settings.h"

namespace rota::config {

using Value = toml::node;

// `example` is for the error.
Result<std::string> read_text(const Value& value, std::string_view example);
// A list of texts, or a single one.
Result<std::vector<std::string>> read_texts(const Value& value, std::string_view example);
Result<bool> read_flag(const Value& value);
Result<std::int32_t> read_count(const Value& value, std::int32_t least,
                                std::int32_t most = kMaxCount);
// The place of a word among `words`, in any case.
Result<std::size_t> read_choice(const Value& value, std::span<const std::string_view> words);
// `words` are in the order of the enumerators.
template <typename Enum>
Result<Enum> read_enumerator(const Value& value, std::span<const std::string_view> words) {
  return read_choice(value, words).map([](std::size_t place) { return static_cast<Enum>(place); });
}
Result<double> read_slack(const Value& value);
Result<Duration> read_duration(const Value& value, Duration least);
// Empty for "unlimited".
Result<std::optional<Duration>> read_limit(const Value& value);
Result<Mebibytes> read_size(const Value& value);
// A size that is not zero.
Result<Mebibytes> read_memory(const Value& value);
Result<Policy> read_policy(const Value& value);
Result<std::string> read_name(const Value& value);
// These two take a string with commas, or a list of strings.
Result<std::vector<std::string>> read_hosts(const Value& value);
Result<std::vector<std::string>> read_features(const Value& value);

// Whether users could type `name` in an option's list.
Result<void> check_name(std::string_view name);

}  // namespace rota::config

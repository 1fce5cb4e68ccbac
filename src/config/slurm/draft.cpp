#include "config/slurm/draft.h"

#include <algorithm>
#include <array>

#include "config/site_values.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config::slurm {
namespace {

// Old names of keys, with today's.
constexpr auto kOldKeys = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"procs", "cpus"},
     {"feature", "features"},
     {"shared", "oversubscribe"},
     {"jobcontainertype", "namespacetype"}});

bool says_unlimited(const Setting* setting) {
  const std::string word = lower_case(setting->value);
  return word == "unlimited" || word == "infinite" || word == "-1";
}

}  // namespace

const Setting* Record::set(const Setting& setting) {
  std::string key = lower_case(setting.key);
  for (const auto& names : kOldKeys) {
    if (key == names.first) key = names.second;
  }
  return std::exchange(settings_[key], &setting);
}

const Setting* Record::find(std::string_view key) const {
  const auto found = settings_.find(key);
  return found == settings_.end() || found->second->value.empty() ? nullptr : found->second;
}

const Setting* Record::take(std::string_view key) {
  const Setting* setting = find(key);
  settings_.erase(std::string{key});
  return setting;
}

std::vector<const Setting*> Record::rest() const {
  std::vector<const Setting*> settings;
  settings.reserve(settings_.size());
  for (const auto& entry : settings_) settings.push_back(entry.second);
  return settings;
}

void Table::put(std::string_view key, const std::string& toml, std::string_view origin) {
  lines.push_back(
      compose("{} = {}{}{}", toml_key(key), toml, origin.empty() ? "" : "  # ", origin));
}

std::string toml_key(std::string_view name) {
  return name.find_first_of(".@+") == std::string_view::npos ? std::string{name} : toml_text(name);
}

std::string toml_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string toml_list(const std::vector<std::string>& texts) {
  std::vector<std::string> quoted;
  quoted.reserve(texts.size());
  for (const std::string& text : texts) quoted.push_back(toml_text(text));
  return compose("[{}]", join(quoted, ", "));
}

std::string toml_duration(Duration duration) { return toml_text(format_duration(duration)); }
std::string toml_memory(std::int64_t mebibytes) { return toml_text(format_memory(mebibytes)); }

std::vector<std::string> words_of(const Setting* setting) {
  std::vector<std::string> words;
  if (setting == nullptr) return words;
  for (const std::string_view word : split(setting->value, ',')) {
    if (!trim(word).empty()) words.push_back(lower_case(trim(word)));
  }
  return words;
}

bool has_word(const Setting* setting, std::string_view word) {
  // A plugin may be named with its kind or without: task/cgroup, or cgroup.
  return std::ranges::any_of(words_of(setting), [word](std::string_view written) {
    return written.substr(written.find('/') + 1) == word;
  });
}

void Draft::leave_out(const Setting* setting, std::string advice) {
  if (setting == nullptr) return;
  notes.push_back({setting->place, setting->key, setting->value, false, std::move(advice)});
}

void Draft::note_change(const Setting* setting, std::string advice) {
  if (setting == nullptr) return;
  notes.push_back({setting->place, setting->key, setting->value, true, std::move(advice)});
}

void Draft::do_without(const Setting* setting) {
  if (setting != nullptr) not_needed.emplace(lower_case(setting->key), setting->key);
}

void Draft::refuse(const Setting* setting, std::string_view cure) {
  if (setting == nullptr || error) return;
  error = Error{compose("{}: {}: {}", format_place(setting->place),
                        in_quotes(compose("{}={}", setting->key, setting->value)), cure)};
}

void Draft::note_default(std::string key, std::string advice) {
  notes.push_back({{file}, std::move(key), "", true, std::move(advice)});
}

std::optional<std::int64_t> Draft::number(const Setting* setting, std::int64_t most) {
  constexpr std::int64_t kKilo = 1024;
  if (setting == nullptr || says_unlimited(setting)) return {};
  std::string_view digits = setting->value;
  const std::int64_t scale = digits.ends_with('k') || digits.ends_with('K') ? kKilo : 1;
  if (scale != 1) digits.remove_suffix(1);
  const auto count = parse_unsigned(digits);
  if (count && *count <= static_cast<std::uint64_t>(most / scale)) {
    return static_cast<std::int64_t>(*count) * scale;
  }
  refuse(setting, compose("it must be a whole number up to {}, with no unit", most));
  return {};
}

std::optional<Duration> Draft::time(const Setting* setting) {
  if (setting == nullptr || says_unlimited(setting) || has_word(setting, "none")) return {};
  const std::string& text = setting->value;
  constexpr std::uint64_t kMostMinutes = std::chrono::minutes{kMaxDuration}.count();
  // Sites write a huge time for no limit.
  const std::size_t dash = text.find('-');
  const std::uint64_t most = dash == std::string::npos ? kMostMinutes : kMaxDuration.count() - 1;
  if (parse_unsigned(text.substr(0, dash)) > most) return {};
  const Result<Duration> duration = parse_duration(text, BareNumber::Minutes);
  if (duration) return std::chrono::ceil<std::chrono::minutes>(*duration);
  refuse(setting, "it must be minutes, HOURS:MM:SS, DAYS-HH:MM:SS or UNLIMITED");
  return {};
}

std::optional<bool> Draft::flag(const Setting* setting) {
  if (setting == nullptr) return {};
  const std::string word = lower_case(setting->value);
  if (word == "yes" || word == "up" || word == "true" || word == "1") return true;
  if (word == "no" || word == "down" || word == "false" || word == "0") return false;
  refuse(setting, "it must be YES or NO");
  return {};
}

std::optional<Duration> Draft::interval(const Setting* setting) {
  const auto count = number(setting, std::chrono::seconds{kMaxDuration}.count());
  if (!count) return {};
  return std::chrono::seconds{*count};
}

std::optional<std::int64_t> Draft::memory(const Setting* setting) {
  if (setting == nullptr) return {};
  // Slurm would read 64k as a count of megabytes, which nobody means.
  if (is_letter(setting->value.back()) && is_digit(setting->value.front())) {
    refuse(setting, "it must be a number of megabytes, with no unit");
  }
  const auto size = number(setting, kMaxMemoryMib);
  return size == 0 ? std::nullopt : size;
}

bool Draft::allows_name(const Setting* setting, std::string_view name) {
  const Result<void> valid = check_name(name);
  if (!valid) leave_out(setting, valid.error().message);
  return valid.has_value();
}

bool Draft::allows_group(const Setting* setting, std::string_view name) {
  if (parse_account(compose("@{}", name))) return true;
  leave_out(setting,
            compose("Rota cannot name the group {}; list its members in `who`", in_quotes(name)));
  return false;
}

bool Draft::allows_path(const Setting* setting) {
  const std::string& path = setting->value;
  const auto plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (path.starts_with('/') && path.size() < kMaxPathBytes / 2 &&
      std::ranges::all_of(path, plain)) {
    return true;
  }
  leave_out(setting, "it is not a plain, absolute path; correct it, and import again");
  return false;
}

}  // namespace rota::config::slurm

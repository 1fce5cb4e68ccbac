#include "client/option_values.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "client/option_parser.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::client {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

struct SignalName {
  std::string_view name;
  std::int32_t number = 0;
};

constexpr auto kSignals = std::to_array<SignalName>({
    {"HUP", SIGHUP},       {"INT", SIGINT},   {"QUIT", SIGQUIT},   {"ILL", SIGILL},
    {"TRAP", SIGTRAP},     {"ABRT", SIGABRT}, {"BUS", SIGBUS},     {"FPE", SIGFPE},
    {"KILL", SIGKILL},     {"USR1", SIGUSR1}, {"SEGV", SIGSEGV},   {"USR2", SIGUSR2},
    {"PIPE", SIGPIPE},     {"ALRM", SIGALRM}, {"TERM", SIGTERM},   {"CHLD", SIGCHLD},
    {"CONT", SIGCONT},     {"STOP", SIGSTOP}, {"TSTP", SIGTSTP},   {"TTIN", SIGTTIN},
    {"TTOU", SIGTTOU},     {"URG", SIGURG},   {"XCPU", SIGXCPU},   {"XFSZ", SIGXFSZ},
    {"VTALRM", SIGVTALRM}, {"PROF", SIGPROF}, {"WINCH", SIGWINCH}, {"IO", SIGIO},
    {"PWR", SIGPWR},       {"SYS", SIGSYS},
});

// a, a|b or (a|b). `alone` if the constraint has no other group.
Result<std::vector<std::string>> parse_feature_group(std::string_view group, bool alone) {
  if (group.starts_with('(') && group.ends_with(')')) {
    group = group.substr(1, group.size() - 2);
  } else if (!alone && group.find('|') != kNone && group.find_first_of("()") == kNone) {
    return fail("& and | are mixed; put the choice in parentheses, as in ({})", group);
  }
  std::vector<std::string> features;
  for (const std::string_view piece : split(group, '|')) {
    const std::string_view feature = trim(piece);
    if (feature.empty() || feature.find_first_of("()[]*! ") != kNone) {
      return fail("'{}' is not a feature; Rota takes a&b, a|b and (a|b)&c, without counts",
                  feature);
    }
    features.emplace_back(feature);
  }
  return features;
}

}  // namespace

Result<NodeRange> parse_node_range(std::string_view text) {
  if (text.find_first_of(",:") != kNone) {
    const Result<IndexSet> sizes = IndexSet::parse(text);
    if (!sizes || sizes->empty()) return fail("'{}' is not a list of sizes, such as 2,4,8", text);
    return parse_node_range(std::to_string(sizes->front()));
  }
  const std::size_t dash = text.find('-', 1);
  const Result<std::uint32_t> least = parse_count(text.substr(0, dash), 0);
  if (!least) return pass_on(least);
  const Result<std::uint32_t> most = dash == kNone ? least : parse_count(text.substr(dash + 1), 0);
  if (!most) return pass_on(most);
  if (*least == 0 || *most == 0) return fail("a job needs at least one node; write -N 1");
  if (*most < *least)
    return fail("the range {} runs backwards; write -N {}-{}", text, *most, *least);
  return NodeRange{*least, *most};
}

Result<Duration> parse_time_limit(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "unlimited" || word == "infinite" || word == "-1") return kMaxDuration;
  Result<Duration> limit = parse_duration(text, BareNumber::Minutes);
  if (limit && *limit == Duration{}) return kMaxDuration;
  return limit;
}

Result<ArraySpec> parse_array(std::string_view text) {
  const std::size_t percent = text.find('%');
  std::string_view indices = text.substr(0, percent);
  if (indices.starts_with('[') && indices.ends_with(']')) {
    indices = indices.substr(1, indices.size() - 2);
  }
  Result<IndexSet> set = IndexSet::parse(indices);
  if (!set) return pass_on(set);
  if (set->empty()) return fail("the array has no tasks; write indices such as 0-9");
  ArraySpec array{.indices = std::move(*set)};
  if (percent == kNone) return array;
  const Result<std::uint32_t> running = parse_count(text.substr(percent + 1), 0);
  if (!running) return fail("after %, {}", running.error().message);
  array.max_running = *running;
  return array;
}

Result<std::vector<std::vector<std::string>>> parse_constraint(std::string_view text) {
  std::vector<std::vector<std::string>> groups;
  std::string joined{trim(text)};
  if (joined.empty()) return groups;
  std::replace(joined.begin(), joined.end(), ',', '&');
  const std::vector<std::string_view> pieces = split(joined, '&');
  for (const std::string_view piece : pieces) {
    Result<std::vector<std::string>> group = parse_feature_group(trim(piece), pieces.size() == 1);
    if (!group) return pass_on(group);
    groups.push_back(std::move(*group));
  }
  return groups;
}

std::string format_constraint(const std::vector<std::vector<std::string>>& groups) {
  std::vector<std::string> pieces;
  for (const std::vector<std::string>& group : groups) {
    const std::string choice = join(group, "|");
    pieces.push_back(group.size() > 1 && groups.size() > 1 ? compose("({})", choice) : choice);
  }
  return join(pieces, "&");
}

Result<Devices> parse_gpus(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (text.find(',') != kNone) return fail("a job has GPUs of one type; keep one of '{}'", text);
  if (colon == 0) return fail("'{}' has no type before its colon; write [TYPE:]COUNT", text);
  const Result<std::uint32_t> count = parse_count(text.substr(colon == kNone ? 0 : colon + 1), 0);
  if (!count) return pass_on(count);
  return Devices{.type = std::string{colon == kNone ? "" : text.substr(0, colon)}, .count = *count};
}

Result<Devices> parse_gres(std::string_view text) {
  if (text.starts_with("gres:") || text.starts_with("gres/")) text.remove_prefix(5);
  const std::size_t colon = text.find(':');
  const std::string kind = lower_case(text.substr(0, colon));
  if (text.empty() || kind == "none") return Devices{};
  if (kind.empty() || !is_letter(kind.front()) || text.find(',') != kNone) {
    return fail("'{}' is not one generic resource; write gpu:COUNT, or another KIND:COUNT", text);
  }
  std::string rest{colon == kNone ? "1" : text.substr(colon + 1)};
  if (!rest.empty() && is_letter(rest.front()) && rest.find(':') == kNone) rest += ":1";
  Result<Devices> wanted = parse_gpus(rest);
  if (wanted && kind != "gpu") wanted->kind = kind;
  return wanted;
}

Result<std::vector<Counted>> parse_licenses(std::string_view text) {
  std::vector<Counted> licenses;
  if (text.empty()) return licenses;
  for (const std::string_view piece : split(text, ',')) {
    const std::size_t mark = piece.find_first_of(":*");
    const std::string_view name = piece.substr(0, mark);
    if (name.empty()) return fail("a licence has no name in '{}'; write NAME or NAME:COUNT", text);
    const Result<std::uint32_t> count = mark == kNone ? 1 : parse_count(piece.substr(mark + 1));
    if (!count) return pass_on(count);
    const auto same = [name](const Counted& license) { return license.name == name; };
    if (std::any_of(licenses.begin(), licenses.end(), same)) {
      return fail("{0} is named twice; write {0}:COUNT once", name);
    }
    licenses.push_back({std::string{name}, static_cast<std::int32_t>(*count)});
  }
  return licenses;
}

std::string format_licenses(const std::vector<Counted>& licenses) {
  std::string text;
  for (const Counted& license : licenses) {
    text += compose("{}{}:{}", text.empty() ? "" : ",", license.name, license.count);
  }
  return text;
}

Result<std::int32_t> parse_priority(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::optional<std::uint64_t> size =
      parse_unsigned(text.substr(negative || text.starts_with('+') ? 1 : 0));
  if (!size) return fail("{} is not a whole number, such as 10 or -10", in_quotes(text));
  const auto held = static_cast<std::int32_t>(std::min<std::uint64_t>(*size, kMaxPriority));
  return negative ? -held : held;
}

Result<std::int32_t> parse_signal(std::string_view text) {
  if (const std::optional<std::uint64_t> value = parse_unsigned(text)) {
    if (*value >= 1 && *value < NSIG) return static_cast<std::int32_t>(*value);
    return fail("there is no signal {}; signals run from 1 to {}", text, NSIG - 1);
  }
  std::string name = upper_case(text);
  if (name.starts_with("SIG")) name.erase(0, 3);
  std::vector<std::string> names;
  for (const SignalName& signal : kSignals) {
    if (signal.name == name) return signal.number;
    names.emplace_back(signal.name);
  }
  return fail("'{}' is not a signal; write a number or a name such as {}", text,
              nearest_word(name, names).value_or("USR1"));
}

std::string signal_name(std::int32_t signal) {
  for (const SignalName& known : kSignals) {
    if (known.number == signal) return std::string{known.name};
  }
  return std::to_string(signal);
}

Result<WarningSignal> parse_warning_signal(std::string_view text) {
  WarningSignal warning{.before_limit = std::chrono::seconds{60}, .scope = SignalScope::Steps};
  if (const std::size_t colon = text.substr(0, text.find('@')).find(':'); colon != kNone) {
    if (upper_case(text.substr(0, colon)) != "B") {
      return fail("'{}:' is not supported; write [B:]SIGNAL[@SECONDS]", text.substr(0, colon));
    }
    warning.scope = SignalScope::Script;
    text.remove_prefix(colon + 1);
  }
  const std::size_t at = text.find('@');
  const Result<std::int32_t> signal = parse_signal(text.substr(0, at));
  if (!signal) return pass_on(signal);
  warning.signal = *signal;
  if (at == kNone) return warning;
  const Result<Duration> before = parse_duration(text.substr(at + 1), BareNumber::Seconds);
  if (!before) return pass_on(before);
  warning.before_limit = *before;
  return warning;
}

}  // namespace rota::client

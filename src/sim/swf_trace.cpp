// The Standard Workload Format: a job is a line of 18 numbers, with -1 for what is not known.
#include <algorithm>
#include <cmath>
#include <map>

#include "model/limits.h"
#include "model/text.h"
#include "sim/trace_formats.h"

namespace rota::sim {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::size_t kFieldCount = 18;

struct Field {
  std::size_t number;  // From 1, as the format's definition has them.
  std::string_view name;
  double most;
};

constexpr double kLongest = std::chrono::seconds{kMaxDuration}.count();
constexpr Field kSubmit{2, "submit time", kLatestSubmit.count()};
constexpr Field kRuntime{4, "run time", kLongest};
constexpr Field kAllocated{5, "allocated processors", kMaxCount};
constexpr Field kRequested{8, "requested processors", kMaxCount};
constexpr Field kLimit{9, "requested time", kLongest};

// A field whose numbers stand for names. `rota history --swf` gives them: "; RotaUser: 3 ann".
struct NamedField {
  std::size_t number;
  std::string_view key;
  std::map<std::string, std::string, std::less<>> names;

  std::string_view in(const Words& words) const {
    const std::string_view word = words[number - 1];
    const auto found = names.find(word);
    if (found != names.end()) return found->second;
    return word == "-1" ? "" : word;
  }
};

// What the lines so far have told.
struct SwfState {
  std::size_t width = 0;  // How many fields the rows had, or 0 before the first.
  NamedField user{12, "rotauser"};
  NamedField project{13, "rotaproject"};
  NamedField application{14, "rotaapplication"};
  NamedField queue{15, "rotaqueue"};
};

// The words before any comment.
Words split_words(std::string_view line) {
  Words words;
  words.reserve(kFieldCount);
  line = line.substr(0, line.find(';'));
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    const auto* const end = std::find_if(line.begin(), line.end(),
                                         [](char byte) { return byte == ' ' || byte == '\t'; });
    words.emplace_back(line.begin(), end);
  }
  return words;
}

// The value in "; KEY: VALUE", where `key` is in lower case.
std::optional<std::string_view> header_value(std::string_view line, std::string_view key) {
  const std::size_t colon = line.find(':');
  std::string_view name = line.substr(0, colon);
  if (take_while(name, "; \t").find(';') == std::string_view::npos) return std::nullopt;
  if (colon == std::string_view::npos || lower_case(trim(name)) != key) return std::nullopt;
  const Words words = split_words(line.substr(colon + 1));
  return words.empty() ? "" : words.front();
}

Result<void> read_machine_size(std::string_view line, TraceBuilder& trace) {
  const std::optional<std::string_view> value = header_value(line, "maxprocs");
  if (!value || trace.knows_machine() || *value == "-1") return {};
  const std::uint64_t nodes = parse_unsigned(*value).value_or(0);
  if (nodes == 0 || nodes > kMaxTraceNodes) {
    return fail("MaxProcs {} is not a number from 1 to {}; correct it or give --nodes N",
                in_quotes(*value), kMaxTraceNodes);
  }
  trace.set_machine(static_cast<std::uint32_t>(nodes));
  return {};
}

Result<void> read_comment(std::string_view line, SwfState& state, TraceBuilder& trace) {
  for (NamedField* field : {&state.user, &state.project, &state.application, &state.queue}) {
    const std::string_view number = header_value(line, field->key).value_or("");
    if (number.empty()) continue;
    const auto name_starts = static_cast<std::size_t>(number.end() - line.begin());
    field->names[std::string{number}] = trim(line.substr(name_starts));
  }
  if (state.width > 0) return {};
  // Some logs have -1 or a date here, and replay as well without it.
  const auto start = parse_unsigned(header_value(line, "unixstarttime").value_or(""));
  if (start && *start <= static_cast<std::uint64_t>(kLatestSubmit.count())) {
    trace.set_origin(Time{std::chrono::seconds{*start}});
  }
  return read_machine_size(line, trace);
}

Result<double> read_field(const Words& words, const Field& field) {
  const std::string_view text = words[field.number - 1];
  const std::optional<double> number = parse_plain_number(text);
  if (number && std::abs(*number) <= field.most) return *number;
  return fail("field {} ({}) is {}, which is {}; correct it or remove the row", field.number,
              field.name, in_quotes(text), number ? "too large" : "not a number");
}

Duration in_seconds(double number) { return Duration{std::llround(number * 1000)}; }

Result<RecordedJob> read_job(const Words& words, const SwfState& state) {
  const Result<double> submit = read_field(words, kSubmit);
  const Result<double> runtime = read_field(words, kRuntime);
  const Result<double> allocated = read_field(words, kAllocated);
  const Result<double> requested = read_field(words, kRequested);
  const Result<double> limit = read_field(words, kLimit);
  for (const Result<double>* field : {&submit, &runtime, &allocated, &requested, &limit}) {
    if (!*field) return pass_on(*field);
  }
  if (*submit < 0) return fail("the submit time is negative; correct it or remove the row");
  return RecordedJob{.id = words.front(),
                     .user = state.user.in(words),
                     .submit = Time{in_seconds(*submit)},
                     .runtime = in_seconds(*runtime),
                     .limit = in_seconds(*limit),
                     .nodes = std::llround(*requested > 0 ? *requested : *allocated),
                     .queue = state.queue.in(words),
                     .project = state.project.in(words),
                     .application = state.application.in(words),
                     .group = state.project.names.empty() ? state.project.in(words) : ""};
}

Result<void> read_line(const LineReader& lines, SwfState& state, TraceBuilder& trace) {
  const Words words = split_words(lines.line());
  if (words.empty()) return read_comment(lines.line(), state, trace);
  std::size_t& width = state.width;
  if (words.front().starts_with('#') || words.front().starts_with("```")) return {};
  // Some tools add fields of their own, and then to every row.
  if (width == 0) width = std::max(words.size(), kFieldCount);
  if (words.size() != width) {
    return fail("the row has {} where {} are expected; correct it, or make it a comment with ';'",
                counted(static_cast<std::int64_t>(words.size()), "field"), width);
  }
  Result<RecordedJob> job = read_job(words, state);
  if (!job) return pass_on(job);
  job->line = lines.line_number();
  return trace.add(*job);
}

}  // namespace

bool is_swf_row(std::string_view line) {
  const Words words = split_words(line);
  const auto numbers = std::count_if(words.begin(), words.end(), parse_plain_number);
  return static_cast<std::size_t>(numbers) > kFieldCount / 2;
}

bool is_swf_header(std::string_view line) {
  return header_value(line, "maxprocs") || header_value(line, "version");
}

Result<void> read_swf(LineReader& lines, TraceBuilder& trace) {
  SwfState state;
  trace.count_cpus();
  return lines.for_each_line([&]() -> Result<void> {
    const Result<void> read = read_line(lines, state, trace);
    if (!read) return lines.fail_at(lines.line_number(), read.error().message);
    return {};
  });
}

}  // namespace rota::sim

// The Standard Workload Format: a job is a line of 18 numbers, with -1 for what is not known.
#include <algorithm>
#include <cmath>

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
constexpr std::size_t kUserField = 12;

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

Result<double> read_field(const Words& words, const Field& field) {
  const std::string_view text = words[field.number - 1];
  const std::optional<double> number = parse_plain_number(text);
  if (number && std::abs(*number) <= field.most) return *number;
  return fail("field {} ({}) is {}, which is {}; correct it or remove the row", field.number,
              field.name, in_quotes(text), number ? "too large" : "not a number");
}

Duration in_seconds(double number) { return Duration{std::llround(number * 1000)}; }

Result<RecordedJob> read_job(const Words& words) {
  const Result<double> submit = read_field(words, kSubmit);
  const Result<double> runtime = read_field(words, kRuntime);
  const Result<double> allocated = read_field(words, kAllocated);
  const Result<double> requested = read_field(words, kRequested);
  const Result<double> limit = read_field(words, kLimit);
  for (const Result<double>* field : {&submit, &runtime, &allocated, &requested, &limit}) {
    if (!*field) return pass_on(*field);
  }
  if (*submit < 0) return fail("the submit time is negative; correct it or remove the row");
  const std::string_view user = words[kUserField - 1];
  return RecordedJob{.id = words.front(),
                     .user = user == "-1" ? "" : user,
                     .submit = Time{in_seconds(*submit)},
                     .runtime = in_seconds(*runtime),
                     .limit = in_seconds(*limit),
                     .nodes = std::llround(*requested > 0 ? *requested : *allocated)};
}

// `width` is how many fields the rows before had, or 0 before the first.
Result<void> read_line(const LineReader& lines, std::size_t& width, TraceBuilder& trace) {
  const Words words = split_words(lines.line());
  if (words.empty()) return width == 0 ? read_machine_size(lines.line(), trace) : Result<void>{};
  if (words.front().starts_with('#') || words.front().starts_with("```")) return {};
  // Some tools add fields of their own, and then to every row.
  if (width == 0) width = std::max(words.size(), kFieldCount);
  if (words.size() != width) {
    return fail("the row has {} where {} are expected; correct it, or make it a comment with ';'",
                counted(static_cast<std::int64_t>(words.size()), "field"), width);
  }
  Result<RecordedJob> job = read_job(words);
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
  std::size_t width = 0;
  return lines.for_each_line([&]() -> Result<void> {
    const Result<void> read = read_line(lines, width, trace);
    if (!read) return lines.fail_at(lines.line_number(), read.error().message);
    return {};
  });
}

}  // namespace rota::sim

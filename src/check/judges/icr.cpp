#include "check/judges/icr.h"

#include <algorithm>

#include "check/judges/judges.h"
#include "check/versions.h"
#include "model/text.h"

namespace rota::check {
namespace {

constexpr std::string_view kIcrVariable = "CLUSTER_READY_VERSION";

struct Assignment {
  std::string_view name;
  std::string value;
};

// With an empty name for a blank line or a comment.
std::optional<Assignment> read_assignment(std::string_view line) {
  line = trim(line);
  if (line.empty() || line.starts_with('#')) return Assignment{};
  if (line.starts_with("export ")) line = trim(line.substr(7));
  Assignment assignment{
      .name = take_while(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")};
  if (assignment.name.empty() || is_digit(assignment.name[0]) || !line.starts_with('=')) return {};
  line.remove_prefix(1);
  std::size_t end = std::min(line.size(), line.find_first_of(" \t;&|<>()`\"'"));
  assignment.value = line.substr(0, end);
  if (line.starts_with('"') || line.starts_with('\'')) {
    end = line.find(line[0], 1);
    if (end == std::string_view::npos) return {};
    assignment.value = line.substr(1, end++ - 1);
  }
  const std::string_view rest = trim(line.substr(end));
  if (!rest.empty() && !rest.starts_with('#')) return {};
  return assignment;
}

// Empty if there is none.
std::string icr_problem(const Rule& rule, const Facts& file) {
  if (file.empty()) return compose("there is no {}", kIcrFile);
  const auto value = read_icr(fact(file, "text"));
  if (!value) return value.error().message;
  const std::string part = rule.text("part");
  if (part == "file") return fact(file, "public").empty() ? "users cannot read the file" : "";
  if (!*value) return compose("{} does not set {}", kIcrFile, kIcrVariable);
  const std::vector<std::string_view> versions = split(**value, ':');
  std::string is = compose("{} is {}", kIcrVariable, in_quotes(**value));
  if (part == "value" && (*value)->empty()) return is;
  if (part == "separator" && (*value)->find_first_of(" \t,;") != std::string::npos) return is;
  if (part == "form" && !std::ranges::all_of(versions, is_short_version)) return is;
  if (part == "version" && std::ranges::count(versions, rule.text("version")) == 0) {
    return compose("{}, without {}", is, rule.text("version"));
  }
  return "";
}

Question icr_question() { return {.topic = Topic::ReadFile, .words = {std::string{kIcrFile}}}; }

}  // namespace

Result<std::optional<std::string>> read_icr(std::string_view text) {
  std::optional<std::string> value;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.ends_with('\r')) {
      return fail("{}:{}: the line ends in CR, which a shell takes for text", kIcrFile, number);
    }
    const std::optional<Assignment> assignment = read_assignment(line);
    if (!assignment) return fail("{}:{}: {} is not NAME=VALUE", kIcrFile, number, in_quotes(line));
    if (assignment->name == kIcrVariable) value = assignment->value;
  }
  return value;
}

Result<std::string> with_version(std::string_view text, const std::string& version) {
  const auto old = read_icr(text);
  if (!old) return pass_on(old);
  Words versions{version};
  const std::string listed = old->value_or("");
  for (const std::string_view other : split(listed, ':')) {
    if (other != version && is_short_version(other)) versions.emplace_back(other);
  }
  std::string kept;
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : split(text, '\n')) {
    if (!text.empty() && read_assignment(line)->name != kIcrVariable) kept += compose("{}\n", line);
  }
  return compose("{}{}={}\n", kept, kIcrVariable, join(versions, ":"));
}

Result<void> declare_version(const Survey& survey, const std::string& version) {
  Verdict trouble;
  std::map<std::string, Words> hosts_by_text;
  for (const Reply& reply : survey.ask(survey.in_role("all"), icr_question(), trouble)) {
    const Result<std::string> text = with_version(fact(reply.facts, "text"), version);
    if (text) hosts_by_text[*text].push_back(reply.host);
    if (!text) trouble.add({reply.host}, text.error().message);
  }
  const bool may_write = trouble.findings().empty();
  for (const auto& [text, hosts] : hosts_by_text) {
    if (!may_write) break;
    survey.ask(hosts, {.topic = Topic::WriteFile, .words = {std::string{kIcrFile}, text}}, trouble);
  }
  if (trouble.findings().empty()) return {};
  const Finding& first = trouble.findings().front();
  return fail("{} was not written {}; on {}: {}", kIcrFile, may_write ? "everywhere" : "anywhere",
              named(first.hosts), first.evidence);
}

Verdict judge::icr(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const Reply& reply : survey.ask(survey.hosts_of(rule), icr_question(), verdict)) {
    const std::string problem = icr_problem(rule, reply.facts);
    if (!problem.empty()) verdict.add({reply.host}, problem);
  }
  return verdict;
}

}  // namespace rota::check

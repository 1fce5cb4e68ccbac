#include "model/dependency.h"

#include <algorithm>
#include <array>

#include "model/job_ref.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota {
namespace {

// In the order of DependencyKind.
constexpr std::array<std::string_view, 6> kKindNames{"after",    "afterok",   "afternotok",
                                                     "afterany", "aftercorr", "singleton"};

Result<DependencyKind> read_kind(std::string_view word) {
  const auto* const found = std::find(kKindNames.begin(), kKindNames.end(), lower_case(word));
  if (found != kKindNames.end()) return static_cast<DependencyKind>(found - kKindNames.begin());
  return fail("{} is not a kind of dependency{}", in_quotes(word),
              suggestion(word, {kKindNames.begin(), kKindNames.end()}));
}

// 812, 812_3 or 812+10.
Result<Condition> read_condition(DependencyKind kind, std::string_view text) {
  if (trim(text).empty()) {
    return fail("a job id is missing (is a shell variable empty?); write it as afterok:812");
  }
  const std::size_t plus = text.find('+');
  const Result<JobRef> ref = parse_job_ref(text.substr(0, plus));
  if (!ref) return pass_on(ref);
  Condition condition{.kind = kind, .job = ref->id};
  if (const std::optional<IndexSet>& tasks = ref->tasks) {
    if (tasks->size() != 1) {
      return fail("{0} is several tasks; name each, as in {1}_{2}:{1}_{3}, or the array as {1}",
                  in_quotes(text), number(ref->id), tasks->front(), tasks->back());
    }
    condition.task = tasks->front();
  }
  if (plus == std::string_view::npos) return condition;
  if (kind != DependencyKind::After) {
    return fail("only 'after' takes a delay; leave out {}", in_quotes(text.substr(plus)));
  }
  const Result<Duration> delay = parse_duration(text.substr(plus + 1), BareNumber::Minutes);
  if (!delay) return pass_on(delay);
  condition.delay = *delay;
  return condition;
}

// KIND:ID[:ID...], singleton, or a bare ID, which to Slurm is afterany.
Result<void> read_clause(std::string_view clause, std::vector<Condition>& conditions) {
  std::vector<std::string_view> words = split(clause, ':');
  DependencyKind kind = DependencyKind::AfterAny;
  if (!clause.empty() && !is_digit(clause.front())) {
    const Result<DependencyKind> named = read_kind(trim(words.front()));
    if (!named) return pass_on(named);
    kind = *named;
    words.erase(words.begin());
  }
  if (kind == DependencyKind::Singleton) {
    if (!words.empty()) return fail("singleton takes no job id; write it alone");
    conditions.push_back({.kind = kind});
    return {};
  }
  if (words.empty()) return fail("no job is named; write it as {}:812", clause);
  for (const std::string_view word : words) {
    const Result<Condition> condition = read_condition(kind, word);
    if (!condition) return pass_on(condition);
    conditions.push_back(*condition);
    if (conditions.size() > kMaxDependencies) break;
  }
  return {};
}

}  // namespace

Result<Dependency> parse_dependency(std::string_view text) {
  text = trim(text);
  Dependency dependency{.any = text.find('?') != std::string_view::npos};
  if (text.empty() || text == "0") return dependency;  // 0 is Slurm's way to clear one.
  if (dependency.any && text.find(',') != std::string_view::npos) {
    return fail("the dependency {} mixes ',' (all of) and '?' (any of); use only one of them",
                in_quotes(text));
  }
  for (const std::string_view clause : split(text, dependency.any ? '?' : ',')) {
    if (const Result<void> read = read_clause(trim(clause), dependency.conditions); !read) {
      return fail("in the dependency {}, {}", in_quotes(text), read.error().message);
    }
    if (dependency.conditions.size() > kMaxDependencies) {
      return fail("the dependency {} names more than {} jobs; make them one array, and name that",
                  in_quotes(text), kMaxDependencies);
    }
  }
  return dependency;
}

std::string format_dependency(const Dependency& dependency) {
  std::vector<std::string> clauses;
  clauses.reserve(dependency.conditions.size());
  for (const Condition& condition : dependency.conditions) {
    clauses.push_back(format_condition(condition));
  }
  return join(clauses, dependency.any ? "?" : ",");
}

std::string format_condition(const Condition& condition) {
  const auto kind = static_cast<std::size_t>(condition.kind);
  std::string text{kind < kKindNames.size() ? kKindNames.at(kind) : "unknown"};
  if (condition.kind == DependencyKind::Singleton) return text;
  text += compose(":{}", number(condition.job));
  if (condition.task) text += compose("_{}", *condition.task);
  if (condition.delay == Duration::zero()) return text;
  const auto minutes = std::chrono::floor<std::chrono::minutes>(condition.delay);
  if (minutes == condition.delay) return compose("{}+{}", text, minutes.count());
  return compose("{}+{}", text, format_duration(condition.delay));
}

}  // namespace rota

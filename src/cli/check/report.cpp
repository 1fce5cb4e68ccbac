#include "cli/check/report.h"

#include <algorithm>

#include "check/tests.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/table.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using check::Status;

constexpr std::size_t kFindingsShown = 10;
constexpr std::size_t kMeasurementsShown = 16;
constexpr std::string_view kNoCertificate = "This is Rota's own test, and no certification.";

std::int64_t count_of(const CheckReport& report, Status status) {
  return std::ranges::count(report.outcomes, status, &check::Outcome::status);
}

// Each line of `text`, which hosts may have written.
void print_detail(const std::string& text) {
  for (const std::string_view line : split(text, '\n')) print_line("    " + printable(line));
}

std::string figure_text(const check::Measurement& one) {
  std::string figure = compose("{} {}", check::rounded(one.value), one.unit);
  if (one.peak == 0) return figure;
  return compose("{}, {:.0f}% of a peak of {:.1f}", figure, 100 * one.value / one.peak, one.peak);
}

// Of many, only the least, the median and the greatest.
void print_measurements(const std::vector<check::Measurement>& measurements) {
  std::map<std::string, std::vector<check::Measurement>> kinds;
  for (const check::Measurement& one : measurements) kinds[one.what].push_back(one);
  for (auto& [what, all] : kinds) {
    if (all.size() > kMeasurementsShown) {
      print_detail(compose("{}: the least, median and greatest of {}", what, all.size()));
      std::ranges::sort(all, {}, &check::Measurement::value);
      all = {all.front(), all[all.size() / 2], all.back()};
    }
    for (const check::Measurement& one : all) {
      print_detail(compose("{} on {}: {}", what, check::named(one.hosts), figure_text(one)));
    }
  }
}

Json rule_json(const check::Rule& rule) {
  return {{"number", rule.number},
          {"title", rule.text("title")},
          {"level", rule.text("level", "shall")},
          {"test", rule.test->name}};
}

Json check_outcome_json(const check::Outcome& outcome) {
  Json object = rule_json(*outcome.rule);
  object["status"] = check::status_name(outcome.status);
  object["note"] = text_or_null(outcome.verdict.note);
  object["cure"] = text_or_null(outcome.cure);
  object["findings"] = Json::array();
  for (const check::Finding& finding : outcome.verdict.findings()) {
    object["findings"].push_back({{"hosts", finding.hosts}, {"evidence", finding.evidence}});
  }
  object["findings_left_out"] = outcome.verdict.left_out();
  object["measurements"] = Json::array();
  for (const check::Measurement& one : outcome.verdict.measurements) {
    object["measurements"].push_back(
        {{"what", one.what},
         {"hosts", one.hosts},
         {"value", one.value},
         {"unit", one.unit},
         {"peak", one.peak == 0 ? Json() : Json(one.peak)},
         {"efficiency", one.peak == 0 ? Json() : Json(one.value / one.peak)}});
  }
  return object;
}

}  // namespace

bool CheckReport::passed() const {
  return count_of(*this, Status::Fail) == 0 &&
         std::ranges::all_of(survey.hosts, [](auto& host) { return host.unreachable.empty(); });
}

void print_outcome(const check::Outcome& outcome, std::size_t number_width) {
  const std::string status =
      outcome.status == Status::Fail ? "FAIL" : std::string{check::status_name(outcome.status)};
  print_line(compose("{:<14}  {:<{}}  {}", status, outcome.rule->number, number_width,
                     printable(outcome.rule->text("title"))));
  const std::vector<check::Finding>& findings = outcome.verdict.findings();
  const std::size_t shown = std::min(findings.size(), kFindingsShown);
  for (std::size_t i = 0; i < shown; ++i) {
    const std::string hosts = check::named(findings[i].hosts);
    print_detail(compose("{}{}{}", hosts, hosts.empty() ? "" : ": ", findings[i].evidence));
  }
  if (const std::size_t rest = findings.size() - shown + outcome.verdict.left_out(); rest > 0) {
    print_detail(compose("and {} more; --json has up to {}", rest, check::Verdict::kMostFindings));
  }
  if (!outcome.verdict.note.empty()) print_detail(outcome.verdict.note);
  print_measurements(outcome.verdict.measurements);
  if (!outcome.cure.empty()) {
    print_detail((outcome.status == Status::NeedsAPerson ? "To do: " : "Cure: ") + outcome.cure);
  }
}

void print_check_summary(const CheckReport& report) {
  print_line("");
  for (const check::Host& host : report.survey.hosts) {
    if (host.unreachable.empty()) continue;
    print_line(compose("{} is out of reach: {}", host.name, printable(host.unreachable)));
  }
  print_line(compose(
      "{} on {}: {} passed, {} failed, {}, {} for a person.", printable(report.profile.name),
      counted(std::ssize(report.survey.hosts), "host"), count_of(report, Status::Pass),
      count_of(report, Status::Fail), counted(count_of(report, Status::Warning), "warning"),
      count_of(report, Status::NeedsAPerson)));
  if (report.wrote_icr) {
    print_line(compose("/etc/intel/icr now names version {}.", report.profile.icr_version));
  }
  print_line(kNoCertificate);
}

void print_check_json(const CheckReport& report) {
  Json object{{"profile", report.profile.name}, {"title", text_or_null(report.profile.title)},
              {"passed", report.passed()},      {"notice", kNoCertificate},
              {"wrote_icr", report.wrote_icr},  {"hosts", report.survey.in_role("all")},
              {"unreachable", Json::array()},   {"counts", Json::object()},
              {"rules", Json::array()}};
  for (const check::Host& host : report.survey.hosts) {
    if (host.unreachable.empty()) continue;
    object["unreachable"].push_back({{"host", host.name}, {"error", host.unreachable}});
  }
  for (const Status status : {Status::Pass, Status::Fail, Status::Warning, Status::NeedsAPerson}) {
    object["counts"][std::string{check::status_name(status)}] = count_of(report, status);
  }
  for (const check::Outcome* outcome : report.outcomes) {
    object["rules"].push_back(check_outcome_json(*outcome));
  }
  print_line(text_of(object));
}

void print_rule_list(const std::vector<const check::Rule*>& rules, bool json) {
  Table table{{{"RULE"}, {"LEVEL"}, {"TEST"}, {"TITLE"}}};
  std::vector<std::string> objects;
  for (const check::Rule* rule : rules) {
    table.add_row(
        {rule->number, rule->text("level", "shall"), rule->test->name, rule->text("title")});
    objects.push_back(text_of(rule_json(*rule)));
  }
  json ? print_json_list(objects) : table.print();
}

}  // namespace rota::cli

#include "check/inspection.h"

#include <algorithm>
#include <array>

#include "check/judges/icr.h"
#include "check/tests.h"
#include "model/natural_order.h"
#include "model/text.h"

namespace rota::check {
namespace {

bool has_feature(const Host& host, std::string_view feature) {
  if (feature == "bmc") return host.machine && host.machine->bmc.protocol != BmcProtocol::None;
  if (feature == "several_roles") return host.compute && (host.head || host.login);
  return host.node && host.node->total.gpus > 0;
}

std::string_view feature_name(std::string_view feature) {
  if (feature == "several_roles") return "host with several roles";
  return feature == "bmc" ? "BMC" : feature;
}

bool is_about_separate_hosts(const Rule& rule) {
  constexpr auto kTests = std::to_array<std::string_view>({"tree", "names", "network", "shared"});
  return rule.subject() == Subject::Cluster &&
         (rule.has("over") || std::ranges::count(kTests, rule.test->name) > 0);
}

Status status_of(const Rule& rule, const Verdict& verdict) {
  if (verdict.findings().empty()) return verdict.open ? Status::NeedsAPerson : Status::Pass;
  return rule.level() == Level::Advisory ? Status::Warning : Status::Fail;
}

}  // namespace

std::string_view status_name(Status status) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"pass", "warning", "needs-a-person", "fail"});
  return kNames.at(static_cast<std::size_t>(status));
}

Verdict Inspection::run_test(const Rule& rule) const {
  if (survey_.is_one_machine && is_about_separate_hosts(rule)) {
    Verdict idle;
    idle.note = "it does not apply, since this personal cluster is one machine";
    return idle;
  }
  Verdict verdict = rule.test->run(rule, survey_);
  if (rule.test->role.empty() || !verdict.findings().empty() || verdict.open) return verdict;
  Words missed = survey_.in_role(rule.text("on", rule.test->role));
  std::erase_if(missed, [this](auto& name) { return survey_.host(name).unreachable.empty(); });
  if (survey_.hosts_of(rule).empty()) {
    verdict.leave_open("no host that it is about could be asked");
  } else if (!missed.empty()) {
    verdict.note += compose("{}not tested on {}", verdict.note.empty() ? "" : "; ", named(missed));
  }
  return verdict;
}

Outcome Inspection::sum_up(const Rule& whole) {
  Outcome sum{.rule = &whole};
  Words failed;
  Words open;
  const Words concerned = survey_.in_role(whole.text("on", "all"));
  for (const Rule* rule : profile_.parts_of(whole)) {
    if (rule->test->run == nullptr && !rule->has("rules")) continue;  // Its parts are here too.
    const Outcome& part = outcome_of(*rule);
    if (part.status == Status::NeedsAPerson) open.push_back(rule->number);
    if (part.status != Status::Fail) continue;
    for (const Finding& finding : part.verdict.findings()) {
      Words hosts;
      std::ranges::set_intersection(finding.hosts, concerned, std::back_inserter(hosts),
                                    naturally_before);
      if (hosts.empty() && !finding.hosts.empty() && whole.has("on")) continue;
      sum.verdict.add(hosts, compose("rule {} fails", rule->number));
      if (failed.empty() || failed.back() != rule->number) failed.push_back(rule->number);
    }
  }
  sum.verdict.open = !open.empty();
  sum.status = status_of(whole, sum.verdict);
  if (sum.status != Status::Pass) {
    sum.cure = whole.text("cure", "see " + join(failed.empty() ? open : failed, ", "));
  }
  return sum;
}

const Outcome& Inspection::outcome_of(const Rule& rule) {
  if (const auto known = outcomes_.find(&rule); known != outcomes_.end()) return known->second;
  const std::string feature = rule.text("only_with");
  if (!feature.empty() && std::ranges::none_of(survey_.hosts, [&feature](const Host& host) {
        return has_feature(host, feature);
      })) {
    Outcome& outcome = outcomes_[&rule] = {.rule = &rule};
    outcome.verdict.note =
        compose("it does not apply, since Rota knows of no {} here", feature_name(feature));
    return outcome;
  }
  if (rule.subject() == Subject::Application && survey_.application.empty()) {
    return outcomes_[&rule] = {.rule = &rule,
                               .status = Status::NeedsAPerson,
                               .cure = "run `rota check --app DIR` for each application"};
  }
  if (rule.test->run == nullptr) return outcomes_.emplace(&rule, sum_up(rule)).first->second;
  Outcome outcome{.rule = &rule, .verdict = run_test(rule)};
  outcome.status = status_of(rule, outcome.verdict);
  if (outcome.status != Status::Pass) outcome.cure = rule.text("cure");
  return outcomes_.emplace(&rule, std::move(outcome)).first->second;
}

Result<void> Inspection::write_icr(const std::vector<const Rule*>& rules) {
  for (const Host& host : survey_.hosts) {
    if (!host.unreachable.empty()) {
      return fail("{} was not written, because {} is out of reach", kIcrFile, host.name);
    }
  }
  for (const Rule* rule : rules) {
    if (rule->test->run == nullptr || rule->test->name == "icr") continue;
    if (outcome_of(*rule).status == Status::Fail) {
      return fail("{} was not written, because rule {} fails", kIcrFile, rule->number);
    }
  }
  return declare_version(survey_, profile_.icr_version);
}

Result<std::vector<const Rule*>> choose_rules(const Profile& profile, Subject subject,
                                              const Words& numbers) {
  std::vector<const Rule*> chosen;
  for (const Rule& rule : profile.rules) {
    const bool fits = rule.subject() == subject ||
                      (subject == Subject::Cluster && rule.subject() == Subject::Application);
    if (fits && rule.level() != Level::Off) chosen.push_back(&rule);
  }
  if (chosen.empty()) {
    constexpr auto kCures = std::to_array<std::string_view>(
        {"the cluster; add --performance, or extend \"default\"",
         "applications; leave out --profile, or extend \"cluster-ready-1.3.1\"",
         "performance; leave out --profile, or extend \"performance\""});
    return fail("the profile {} has no rule about {}", profile.name,
                kCures.at(static_cast<std::size_t>(subject)));
  }
  for (const std::string& number : numbers) {
    if (std::ranges::none_of(chosen, [&](const Rule* rule) { return rule->is_under(number); })) {
      return fail("there is no rule {} among those to be tested; --list shows them",
                  in_quotes(number));
    }
  }
  std::erase_if(chosen, [&numbers](const Rule* rule) {
    return !numbers.empty() &&
           std::ranges::none_of(numbers, [rule](auto& number) { return rule->is_under(number); });
  });
  return chosen;
}

}  // namespace rota::check

// The tests of what is installed.
#include <algorithm>

#include "check/judges/judges.h"
#include "check/versions.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

// Each of `wanted` may list alternatives, as in "awk|gawk"; `prefix` goes before each.
struct Need {
  std::string prefix;
  std::string wanted;
};

Words choices_of(const Need& need) {
  Words choices;
  for (const std::string_view name : split(need.wanted, '|')) {
    choices.push_back(need.prefix + std::string{name});
  }
  return choices;
}

// One finding for each host and prefix, which names all that is missing.
Verdict find_missing(const Rule& rule, const Survey& survey, Topic topic,
                     const std::vector<Need>& needs) {
  Verdict verdict;
  Question question{.topic = topic};
  for (const Need& need : needs) {
    for (const std::string& choice : choices_of(need)) question.words.push_back(choice);
  }
  for (const Reply& reply : survey.ask(survey.hosts_of(rule), question, verdict)) {
    std::map<std::string, Words> missing;
    for (const Need& need : needs) {
      if (std::ranges::none_of(choices_of(need),
                               [&reply](auto& choice) { return reply.facts.contains(choice); })) {
        missing[need.prefix].push_back(need.wanted);
      }
    }
    for (const auto& [prefix, lacking] : missing) {
      verdict.add({reply.host},
                  compose("{} {}{}", prefix.empty() ? "it lacks" : "the loader finds no", prefix,
                          join(lacking, ", ")));
    }
  }
  return verdict;
}

}  // namespace

Verdict kernel(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const std::string& name : survey.hosts_of(rule)) {
    const std::string release = fact(survey.host(name).system, "kernel");
    if (!is_at_least(first_version(release), rule.text("least")) &&
        std::ranges::none_of(rule.texts("or_from"),
                             [&release](auto& start) { return release.starts_with(start); })) {
      verdict.add({name}, compose("its kernel is {}, older than {}", release, rule.text("least")));
    }
  }
  return verdict;
}

Verdict libraries(const Rule& rule, const Survey& survey) {
  std::vector<Need> needs;
  for (const std::string& model : rule.has("models") ? rule.texts("models") : Words{"LP64"}) {
    for (const std::string& name : rule.texts("names")) needs.push_back({model + " ", name});
  }
  for (const std::string& name : rule.texts("lp64")) needs.push_back({"LP64 ", name});
  for (const std::string& name : rule.texts("ilp32")) needs.push_back({"ILP32 ", name});
  return find_missing(rule, survey, Topic::Libraries, needs);
}

Verdict commands(const Rule& rule, const Survey& survey) {
  std::vector<Need> needs;
  for (const std::string& name : rule.texts("names")) needs.push_back({.wanted = name});
  return find_missing(rule, survey, Topic::Commands, needs);
}

Verdict runtime(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const std::string least = rule.text("least", "0");
  for (const std::string model : {"LP64", "ILP32"}) {
    const std::string folder = rule.text(lower_case(model));
    if (folder.empty()) continue;
    const Question question{.topic = Topic::Runtime,
                            .words = {folder, model, rule.text("library")}};
    for (const Reply& reply : survey.ask(survey.hosts_of(rule), question, verdict)) {
      if (std::ranges::none_of(reply.facts, [&least](const auto& found) {
            return is_short_version(found.first) && is_at_least(found.first, least);
          })) {
        verdict.add({reply.host}, compose("no {}/VERSION from {} on holds an {} {}", folder, least,
                                          model, rule.text("library")));
      }
    }
  }
  return verdict;
}

}  // namespace rota::check::judge

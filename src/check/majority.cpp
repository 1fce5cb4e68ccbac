#include "check/majority.h"

#include <algorithm>
#include <set>

namespace rota::check {
namespace {

using Value = std::optional<std::string>;

Value value_in(const Camp& camp, const std::string& name) {
  const auto found = camp.facts.find(name);
  return found == camp.facts.end() ? Value{} : found->second;
}

void add_oddities(const std::vector<Camp>& camps, const std::string& name,
                  std::vector<Oddity>& oddities) {
  std::map<Value, Words> holders;
  for (const Camp& camp : camps) {
    Words& hosts = holders[value_in(camp, name)];
    hosts.insert(hosts.end(), camp.hosts.begin(), camp.hosts.end());
  }
  std::vector<std::pair<Value, Words>> sides{holders.begin(), holders.end()};
  std::ranges::stable_sort(sides, std::greater{}, [](auto& side) { return side.second.size(); });
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const auto& [usual, usual_hosts] = sides[i == 0 ? 1 : 0];
    if (sides[i].second.size() > usual_hosts.size()) continue;
    oddities.push_back({name, sides[i].second, sides[i].first, usual_hosts, usual,
                        sides[i].second.size() == usual_hosts.size()});
  }
}

}  // namespace

std::vector<Camp> find_camps(const Survey& survey, const Words& hosts, Question question,
                             Verdict& verdict) {
  question.brief = true;
  std::map<std::string, Words> by_digest;
  for (const Reply& reply : survey.ask(hosts, question, verdict)) {
    by_digest[fact(reply.facts, "")].push_back(reply.host);
  }
  std::vector<Camp> camps;
  camps.reserve(by_digest.size());
  for (auto& [digest, members] : by_digest) camps.push_back({.hosts = std::move(members)});
  return camps;
}

void fill_camps(const Survey& survey, std::vector<Camp>& camps, const Question& question,
                Verdict& verdict) {
  Words speakers;
  for (const Camp& camp : camps) speakers.push_back(camp.hosts.front());
  std::vector<Camp> filled;
  for (Reply& reply : survey.ask(speakers, question, verdict)) {
    const auto index = std::ranges::find(speakers, reply.host) - speakers.begin();
    filled.push_back({camps[static_cast<std::size_t>(index)].hosts, std::move(reply.facts)});
  }
  camps = std::move(filled);
}

std::vector<Oddity> find_oddities(const std::vector<Camp>& camps) {
  std::set<std::string> disputed;
  for (const Camp& camp : camps) {
    for (const auto& [name, value] : camp.facts) {
      if (value_in(camps.front(), name) != value) disputed.insert(name);
    }
    for (const auto& [name, value] : camps.front().facts) {
      if (!camp.facts.contains(name)) disputed.insert(name);
    }
  }
  std::vector<Oddity> oddities;
  for (const std::string& name : disputed) add_oddities(camps, name, oddities);
  return oddities;
}

void report_oddity(const Oddity& oddity, Verdict& verdict, std::string_view verb) {
  const auto said = [verb](const Value& value) {
    return value ? compose("{} {}", verb, *value) : "is missing";
  };
  verdict.add(oddity.hosts, compose("{} {}, but on {} it {}{}", oddity.name, said(oddity.value),
                                    named(oddity.usual_hosts), said(oddity.usual),
                                    oddity.tied ? " (there is no majority)" : ""));
}

}  // namespace rota::check

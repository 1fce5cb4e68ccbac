// The tests that hosts agree with each other.
#include <algorithm>
#include <set>

#include "check/judges/judges.h"
#include "check/majority.h"

namespace rota::check::judge {
namespace {

constexpr Duration kTreeTime = std::chrono::minutes{30};
constexpr std::size_t kMostFoldersOpened = 2000;

std::map<std::string, Words> peer_groups(const Rule& rule, const Survey& survey) {
  const Words hosts = survey.hosts_of(rule);
  if (rule.flag("across")) return {{"", hosts}};
  return survey.by_subcluster(hosts);
}

// From the whole tree's digest to each folder's, and then to the entries of those that differ.
std::vector<Oddity> compare_trees(const Survey& survey, const Words& hosts, Question question,
                                  Verdict& verdict) {
  if (hosts.size() < 2) return {};
  std::vector<Camp> camps = find_camps(survey, hosts, question, verdict);
  if (camps.size() < 2) return {};
  fill_camps(survey, camps, question, verdict);
  std::set<std::string> folders;
  for (const Oddity& oddity : find_oddities(camps)) {
    // A folder that one side lacks shows in its parent's entries.
    if (!oddity.value || !oddity.usual) continue;
    if (oddity.name.empty()) {
      for (const std::string& path : question.words) folders.insert(path + "/.");
    } else if (folders.size() < kMostFoldersOpened) {
      folders.insert(oddity.name);
    } else {
      verdict.add(oddity.hosts, "more folders differ than are named here");
    }
  }
  question.topic = Topic::Files;
  question.words.assign(folders.begin(), folders.end());
  fill_camps(survey, camps, question, verdict);
  return find_oddities(camps);
}

void check_supersets(const Survey& survey, const Words& members, const Question& question,
                     Verdict& verdict) {
  Words ordinary = members;
  std::erase_if(ordinary, [&survey](const std::string& name) { return survey.host(name).head; });
  for (const std::string& head : members) {
    if (!survey.host(head).head) continue;
    verdict.note.clear();
    Words hosts = ordinary;
    hosts.push_back(head);
    for (Oddity& oddity : compare_trees(survey, hosts, question, verdict)) {
      if (!oddity.usual || std::ranges::count(oddity.hosts, head) == 0) continue;
      oddity.hosts = {head};
      oddity.tied = false;
      report_oddity(oddity, verdict);
    }
  }
}

// Hosts that all lack a folder would otherwise pass for equal.
Words hosts_with(const std::string& folder, const Survey& survey, const Words& hosts,
                 Verdict& verdict) {
  Words holders;
  for (const Reply& reply :
       survey.ask(hosts, {.topic = Topic::Files, .words = {folder + "/."}}, verdict)) {
    if (reply.facts.empty()) {
      verdict.add({reply.host}, "it has no " + folder);
    } else {
      holders.push_back(reply.host);
    }
  }
  return holders;
}

// A mistyped path would otherwise be the same everywhere.
void report_absent_paths(const Rule& rule, const Survey& survey, Verdict& verdict) {
  // Only some architectures have these.
  const Words optional = rule.has("optional") ? rule.texts("optional") : Words{"/lib32", "/lib64"};
  std::set<std::string> absent;
  for (const std::string& path : rule.texts("paths")) absent.insert(path);
  for (const std::string& path : optional) absent.erase(path);
  const Words hosts = survey.hosts_of(rule);
  if (hosts.empty()) return;
  // The first host nearly always has them all.
  for (const Words& asked : {Words{hosts.front()}, Words(hosts.begin() + 1, hosts.end())}) {
    if (absent.empty()) return;
    Question question{.topic = Topic::Files};
    for (const std::string& path : absent) question.words.push_back(path + "/.");
    Verdict silences;  // The comparison reports them.
    const std::vector<Reply> replies = survey.ask(asked, question, silences);
    if (replies.size() < asked.size()) return;
    for (const Reply& reply : replies) {
      for (const auto& [path, description] : reply.facts) absent.erase(path);
    }
  }
  for (const std::string& path : absent) {
    verdict.add({}, compose("no host has {}; correct the path, or list it under optional", path));
  }
}

}  // namespace

Verdict same(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const auto& [subcluster, members] : peer_groups(rule, survey)) {
    std::vector<Camp> camps;
    for (const std::string& name : members) {
      Camp& camp = camps.emplace_back(Camp{.hosts = {name}});
      for (const std::string& key : rule.texts("facts")) {
        camp.facts[key] = fact(survey.host(name).system, key);
      }
    }
    for (const Oddity& oddity : find_oddities(camps)) report_oddity(oddity, verdict);
  }
  return verdict;
}

Verdict tree(const Rule& rule, const Survey& survey) {
  Verdict verdict = same(rule, survey);
  Question question{.topic = Topic::Folders,
                    .words = rule.texts("paths"),
                    .more = rule.texts("except"),
                    .timeout = kTreeTime};
  for (const std::string& pattern : rule.texts("also_except")) question.more.push_back(pattern);
  const bool of_application = rule.subject() == Subject::Application;
  if (of_application) question.words = {survey.application};
  if (of_application && survey.socket.empty()) verdict.leave_open("no cluster could be asked");
  if (question.words.empty()) verdict.leave_open("the rule names no paths");
  if (!of_application) report_absent_paths(rule, survey, verdict);
  if (rule.flag("superset")) verdict.note = "it does not apply, since no head runs jobs";
  Words alone;
  for (auto& [subcluster, members] : peer_groups(rule, survey)) {
    if (rule.flag("superset")) {
      check_supersets(survey, members, question, verdict);
      continue;
    }
    if (of_application) {
      members = hosts_with(survey.application, survey, members, verdict);
    } else {
      // A head has more than its nodes, which a rule with `superset` allows for.
      std::erase_if(members, [&survey](const std::string& name) { return survey.host(name).head; });
    }
    if (members.size() == 1) alone.push_back(members.front());
    for (const Oddity& oddity : compare_trees(survey, members, question, verdict)) {
      report_oddity(oddity, verdict);
    }
  }
  if (!alone.empty() && !verdict.open) {
    verdict.note = compose("there is no node to compare with {}", named(alone));
  }
  return verdict;
}

Verdict mounts(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const Question question{.topic = Topic::Mounts, .words = rule.texts("except")};
  for (auto& [subcluster, members] : peer_groups(rule, survey)) {
    // A head serves what the others mount.
    std::erase_if(members, [&survey](const std::string& name) { return survey.host(name).head; });
    std::vector<Camp> camps = find_camps(survey, members, question, verdict);
    fill_camps(survey, camps, question, verdict);
    for (const Oddity& oddity : find_oddities(camps)) {
      Oddity worded = oddity;
      worded.name = "the mount at " + oddity.name;
      report_oddity(worded, verdict);
    }
    for (const Camp& camp : camps) {
      for (const std::string& path : rule.texts("required")) {
        if (!camp.facts.contains(path)) verdict.add(camp.hosts, "nothing is mounted at " + path);
      }
    }
  }
  return verdict;
}

Verdict users(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const Words hosts = survey.hosts_of(rule);
  std::vector<Camp> camps = find_camps(survey, hosts, {.topic = Topic::People}, verdict);
  fill_camps(survey, camps, {.topic = Topic::People}, verdict);
  std::set<std::string> everybody;
  for (const Camp& camp : camps) {
    for (const auto& [subject, home] : camp.facts) everybody.insert(subject);
  }
  const Question question{.topic = Topic::Accounts,
                          .words = {everybody.begin(), everybody.end()},
                          .timeout = std::chrono::minutes{5}};
  camps = find_camps(survey, hosts, question, verdict);
  if (camps.size() < 2) return verdict;
  fill_camps(survey, camps, question, verdict);
  for (const Oddity& oddity : find_oddities(camps)) report_oddity(oddity, verdict, "has");
  return verdict;
}

}  // namespace rota::check::judge

// The tests of what hosts are made of.
#include <algorithm>
#include <array>

#include "check/judges/judges.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

struct Amount {
  const char* name;
  // Firmware and the kernel keep a little memory, and disks of one size differ by maker.
  double leeway;
};
constexpr auto kAmounts = std::to_array<Amount>(
    {{"sockets", 0}, {"cores", 0}, {"threads", 0}, {"memory", 0.02}, {"disks", 0.02}});
// The kernel reports about this much of the memory that is fitted.
constexpr double kVisibleMemory = 0.94;

double amount_of(const Host& host, const std::string& name) {
  return static_cast<double>(parse_unsigned(fact(host.system, name)).value_or(0));
}

std::string gibibytes(double mebibytes) { return compose("{:.1f} GiB", mebibytes / 1024); }

// What `host` lacks of `standard`.
Words shortfalls(const Host& host, const Host& standard) {
  Words lacks;
  if (fact(host.system, "processor") != fact(standard.system, "processor")) {
    lacks.push_back(compose("its processor is {}, not {}", fact(host.system, "processor"),
                            fact(standard.system, "processor")));
  }
  for (const auto& [name, leeway] : kAmounts) {
    const double has = amount_of(host, name);
    const double usual = amount_of(standard, name);
    if (has >= usual * (1 - leeway)) continue;
    lacks.push_back(leeway > 0
                        ? compose("it has {} of {}, not {}", gibibytes(has), name, gibibytes(usual))
                        : compose("it has {} {}, not {}", has, name, usual));
  }
  const std::string own = fact(host.system, "cards");
  const std::string usual = fact(standard.system, "cards");
  std::vector<std::string_view> cards;
  std::ranges::set_difference(split(usual, ' '), split(own, ' '), std::back_inserter(cards));
  for (const std::string_view card : cards) {
    if (!card.empty()) lacks.push_back(compose("it lacks the PCI device {}", card));
  }
  return lacks;
}

struct Build {
  const Host* sample;
  Words hosts;
};

std::vector<Build> sort_into_builds(const Words& names, const Survey& survey) {
  std::vector<Build> builds;
  for (const std::string& name : names) {
    const Host& host = survey.host(name);
    auto alike = std::ranges::find_if(builds, [&host](const Build& build) {
      return shortfalls(host, *build.sample).empty() && shortfalls(*build.sample, host).empty();
    });
    if (alike == builds.end()) alike = builds.insert(alike, {.sample = &host});
    alike->hosts.push_back(name);
  }
  return builds;
}

// The commonest. Of two as common, one that the other is a fat form of.
const Build& standard_build(const std::vector<Build>& builds) {
  const Build* best = &builds.front();
  for (const Build& build : builds) {
    if (build.hosts.size() > best->hosts.size() ||
        (build.hosts.size() == best->hosts.size() &&
         shortfalls(*best->sample, *build.sample).empty())) {
      best = &build;
    }
  }
  return *best;
}

}  // namespace

Verdict hardware(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  Words all_fat;
  for (const auto& [subcluster, members] : survey.by_subcluster(survey.hosts_of(rule))) {
    const std::vector<Build> builds = sort_into_builds(members, survey);
    const Build& standard = standard_build(builds);
    Words fat;
    for (const Build& build : builds) {
      const Words lacks = shortfalls(*build.sample, *standard.sample);
      if (!lacks.empty() && !rule.has("most_fat")) {
        verdict.add(build.hosts, compose("{} as on {}", join(lacks, "; "), named(standard.hosts)));
      } else if (lacks.empty() && &build != &standard) {
        fat.insert(fat.end(), build.hosts.begin(), build.hosts.end());
      }
    }
    if (rule.has("most_fat") && static_cast<double>(fat.size()) > rule.figure("most_fat")) {
      verdict.add(fat, compose("the sub-cluster {} has {}, and may have {}", subcluster,
                               counted(std::ssize(fat), "fat node"), rule.figure("most_fat")));
    }
    all_fat.insert(all_fat.end(), fat.begin(), fat.end());
  }
  if (!all_fat.empty()) verdict.note = "fat nodes: " + named(all_fat);
  return verdict;
}

Verdict processor(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const std::string& name : survey.hosts_of(rule)) {
    const Facts& system = survey.host(name).system;
    const std::string flags = " " + fact(system, "flags") + " ";
    for (const std::string& wanted : rule.texts("flags")) {
      if (std::ranges::none_of(split(wanted, '|'), [&flags](std::string_view flag) {
            return flags.find(compose(" {} ", flag)) != std::string::npos;
          })) {
        verdict.add({name}, compose("its processor, {}, lacks the flag {}",
                                    fact(system, "processor"), wanted));
      }
    }
  }
  return verdict;
}

Verdict memory(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const std::string& name : survey.hosts_of(rule)) {
    const Host& host = survey.host(name);
    const double needed =
        std::max({rule.figure("least"), rule.figure("per_core") * amount_of(host, "cores"),
                  rule.figure("per_socket") * amount_of(host, "sockets")});
    if (amount_of(host, "memory") < needed * kVisibleMemory) {
      verdict.add({name}, compose("it has {} of memory, and needs {}",
                                  gibibytes(amount_of(host, "memory")), gibibytes(needed)));
    }
  }
  return verdict;
}

Verdict storage(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const Words paths = rule.texts("paths");
  for (const Reply& reply :
       survey.ask(survey.hosts_of(rule), {.topic = Topic::Space, .words = paths}, verdict)) {
    double most = amount_of(survey.host(reply.host), "disks");
    for (const auto& [path, bytes] : reply.facts) {
      most = std::max(most, static_cast<double>(parse_unsigned(bytes).value_or(0) >> 20U));
    }
    if (most >= rule.figure("least")) continue;
    verdict.add({reply.host}, compose("it has {} on its disks{}, and needs {}", gibibytes(most),
                                      paths.empty() ? "" : " or at " + join(paths, " or "),
                                      gibibytes(rule.figure("least"))));
  }
  return verdict;
}

}  // namespace rota::check::judge

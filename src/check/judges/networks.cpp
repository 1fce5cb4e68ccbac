// The tests of names and networks.
#include <algorithm>
#include <set>

#include "check/judges/judges.h"
#include "check/majority.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

// Each name that the cluster uses, with the host that it should lead to.
Facts cluster_names(const Rule& rule, const Survey& survey) {
  Facts owners;
  for (const std::string& name : rule.texts("names")) owners[name] = "";
  for (const Host& host : survey.hosts) {
    owners[host.name] = host.name;
    for (const Network& network : survey.networks) {
      if (!network.suffix.empty() && !survey.address_on(host, network.name).empty()) {
        owners[host.name + network.suffix] = host.name;
      }
    }
  }
  return owners;
}

bool holds_one_of(const Host& host, const std::string& addresses) {
  const std::string own = " " + fact(host.system, "addresses") + " ";
  return std::ranges::any_of(split(addresses, ' '), [&own](std::string_view address) {
    return !address.empty() && own.find(compose(" {} ", address)) != std::string::npos;
  });
}

// A host that has a working link is not to blame for one to a host that has none.
void blame_broken_links(const std::vector<Reply>& replies, const Facts& owners, Verdict& verdict) {
  std::set<std::string> talking;
  for (const Reply& reply : replies) {
    for (const auto& [address, problem] : reply.facts) {
      if (problem.empty()) talking.insert({reply.host, fact(owners, address)});
    }
  }
  for (const Reply& reply : replies) {
    for (const auto& [address, problem] : reply.facts) {
      if (problem.empty()) continue;
      Words blamed{reply.host, fact(owners, address)};
      const std::string link = compose("{} cannot reach {}: {}", blamed[0], blamed[1], problem);
      if (talking.contains(blamed[0]) != talking.contains(blamed[1])) {
        std::erase_if(blamed, [&talking](auto& name) { return talking.contains(name); });
      }
      verdict.add(blamed, link);
    }
  }
}

}  // namespace

Verdict names(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const Facts owners = cluster_names(rule, survey);
  Question question{.topic = Topic::Addresses, .timeout = std::chrono::minutes{5}};
  for (const auto& [name, owner] : owners) question.words.push_back(name);
  std::vector<Camp> camps = find_camps(survey, survey.hosts_of(rule), question, verdict);
  fill_camps(survey, camps, question, verdict);
  std::set<std::string> disputed;
  for (Oddity& oddity : find_oddities(camps)) {
    disputed.insert(oddity.name);
    oddity.name = "the name " + oddity.name;
    report_oddity(oddity, verdict, "leads to");
  }
  // All may agree, and be wrong.
  for (const auto& [name, owner] : owners) {
    if (camps.empty() || disputed.contains(name)) continue;
    const std::string found = fact(camps.front().facts, name);
    if (found.empty()) {
      verdict.add(owner.empty() ? Words{} : Words{owner}, "no host can resolve the name " + name);
    } else if (!owner.empty() && survey.hosts.size() > 1 &&
               survey.host(owner).unreachable.empty() && !holds_one_of(survey.host(owner), found)) {
      verdict.add({owner}, compose("the name {} leads to {}, but the host has {}", name, found,
                                   fact(survey.host(owner).system, "addresses")));
    }
  }
  return verdict;
}

// Each node dials the next two, so that one bad link is told from a host that is cut off.
Verdict network(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const std::string wanted = rule.text("network");
  const Network* known = survey.find_network(wanted);
  if (known == nullptr && wanted == "message") {
    verdict.note = "the management network carries the messages too";
  }
  Question question{.topic = Topic::Neighbours};
  Facts owners;
  Words ring;
  Words untested;
  for (const std::string& name : survey.hosts_of(rule)) {
    const Host& host = survey.host(name);
    if (!host.node) continue;
    const std::string address = survey.address_on(host, wanted);
    if (address.empty() && (known != nullptr || !host.address.empty())) {
      verdict.add({name}, "it has no address on the network " + (known ? known->name : wanted));
    } else if (!holds_one_of(host, address)) {
      // The head may know a host by a loopback address, or by one that a router translates.
      if (known == nullptr || address.starts_with("127.") || address == "::1") {
        untested.push_back(name);
      } else {
        verdict.add({name}, compose("no interface that is up has its address {}", address));
      }
    } else if (owners.emplace(address, name).second) {
      ring.push_back(name);
      question.words.push_back(address);
      question.more.push_back(host.node->address.substr(host.node->address.rfind(':') + 1));
    }
  }
  if (!untested.empty()) {
    verdict.note = compose("not tested on {}, for want of an address of its own", named(untested));
    verdict.open = ring.size() < 2;
  }
  blame_broken_links(survey.ask(ring, question, verdict), owners, verdict);
  return verdict;
}

}  // namespace rota::check::judge

#include "check/survey.h"

#include <algorithm>

#include "check/tests.h"
#include "model/natural_order.h"

namespace rota::check {

void Survey::greet() {
  std::ranges::sort(hosts, naturally_before, &Host::name);
  auto answers = asker(in_role("all"), {.topic = Topic::System});
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (answers[i]) {
      hosts[i].system = std::move(*answers[i]);
    } else {
      hosts[i].unreachable = answers[i].error().message;
    }
  }
}

const Host& Survey::host(const std::string& name) const {
  const auto found = std::ranges::lower_bound(hosts, name, naturally_before, &Host::name);
  ROTA_ASSERT(found != hosts.end() && found->name == name);
  return *found;
}

Words Survey::in_role(std::string_view role) const {
  Words names;
  for (const Host& one : hosts) {
    if (role == "all" || (role == "compute" && one.compute) || (role == "head" && one.head) ||
        (role == "entry" && (one.head || one.login))) {
      names.push_back(one.name);
    }
  }
  return role == "one" ? spokesman() : names;
}

Words Survey::reachable(Words names) const {
  std::erase_if(names, [this](const std::string& name) { return !host(name).unreachable.empty(); });
  return names;
}

Words Survey::hosts_of(const Rule& rule) const {
  return reachable(in_role(rule.text("on", rule.test->role)));
}

std::map<std::string, Words> Survey::by_subcluster(const Words& names) const {
  std::map<std::string, Words> groups;
  for (const std::string& name : names) groups[host(name).subcluster].push_back(name);
  return groups;
}

Words Survey::spokesman() const {
  const Host* best = nullptr;
  for (const Host& one : hosts) {
    if (one.unreachable.empty() && (best == nullptr || (one.head && !best->head))) best = &one;
  }
  return best == nullptr ? Words{} : Words{best->name};
}

const Network* Survey::find_network(std::string_view network) const {
  const auto manages = [this](const Network& candidate) {
    return std::ranges::any_of(hosts, [&candidate](const Host& one) {
      return one.node && std::ranges::count(one.node->networks,
                                            NetworkAddress{candidate.name, one.address}) > 0;
    });
  };
  const auto named_so = std::ranges::find(networks, network, &Network::name);
  if (named_so != networks.end()) return &*named_so;
  const auto other = std::ranges::find_if_not(networks, manages);
  return network == "message" && other != networks.end() ? &*other : nullptr;
}

std::string Survey::address_on(const Host& host, std::string_view network) const {
  const Network* known = find_network(network);
  if (known == nullptr) return network == "message" || network == "management" ? host.address : "";
  if (!host.node) return "";
  const auto on = std::ranges::find(host.node->networks, known->name, &NetworkAddress::network);
  return on == host.node->networks.end() ? "" : on->address;
}

std::vector<Reply> Survey::ask(const Words& names, const Question& question,
                               Verdict& verdict) const {
  std::vector<Reply> replies;
  if (names.empty()) return replies;
  auto answers = asker(names, question);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (answers[i]) {
      replies.push_back({names[i], std::move(*answers[i])});
    } else {
      verdict.add({names[i]}, answers[i].error().message);
    }
  }
  return replies;
}

}  // namespace rota::check

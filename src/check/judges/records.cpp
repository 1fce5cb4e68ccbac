// The tests that need only what the controller knows.
#include "check/judges/judges.h"
#include "model/text.h"

namespace rota::check::judge {

Verdict person(const Rule& /*rule*/, const Survey& /*survey*/) {
  Verdict verdict;
  verdict.open = true;
  return verdict;
}

Verdict reach(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const std::string& name : survey.in_role(rule.text("on", "all"))) {
    const std::string& why = survey.host(name).unreachable;
    if (!why.empty()) verdict.add({name}, "it is out of reach: " + why);
  }
  return verdict;
}

Verdict in_service(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const std::string& name : survey.hosts_of(rule)) {
    const std::optional<NodeView>& node = survey.host(name).node;
    if (node && (node->drain || node->fault || node->illness)) {
      verdict.add({name}, compose("it is {}: {}", node_state_name(node->state), node->reason));
    }
  }
  return verdict;
}

Verdict count(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const std::string role = rule.text("on", "compute");
  const Words hosts = survey.in_role(role);
  const bool apart = rule.flag("per_subcluster") && !hosts.empty();
  Words tallies;
  for (const auto& [name, members] :
       apart ? survey.by_subcluster(hosts) : std::map<std::string, Words>{{"", hosts}}) {
    const std::string tally =
        compose("{} has {}", apart ? "the sub-cluster " + name : "the cluster",
                counted(std::ssize(members), role == "all" ? "host" : role + " host"));
    tallies.push_back(tally);
    if (static_cast<double>(members.size()) < rule.figure("least")) {
      verdict.add({}, compose("{}, and needs {}", tally, rule.figure("least")));
    }
  }
  if (verdict.findings().empty()) verdict.note = join(tallies, "; ");
  return verdict;
}

// A host that Rota has no such record of may be booted or switched by other means.
Verdict machines(const Rule& rule, const Survey& survey) {
  const std::string wanted = rule.text("have");
  Words unknown;
  for (const std::string& name : survey.in_role(rule.text("on", "compute"))) {
    const Machine machine = survey.host(name).machine.value_or(Machine{});
    const bool has = (wanted == "boot" && !machine.booted.empty()) ||
                     (wanted == "bmc" && machine.bmc.protocol != BmcProtocol::None) ||
                     (wanted == "console" && machine.bmc.protocol == BmcProtocol::Ipmi);
    if (!has) unknown.push_back(name);
  }
  Verdict verdict;
  if (unknown.empty()) {
    verdict.note = wanted == "boot" ? "Rota has booted each over the network" : "each has a BMC";
  } else if (wanted == "boot") {
    verdict.leave_open(compose("Rota has never booted {}", named(unknown)));
  } else {
    verdict.leave_open(compose("Rota knows of no {} for {}",
                               wanted == "bmc" ? "BMC" : "IPMI console", named(unknown)));
  }
  return verdict;
}

}  // namespace rota::check::judge

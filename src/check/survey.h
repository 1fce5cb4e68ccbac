// Survey: the hosts under test, and the way to ask them.
#pragma once

#include <functional>

#include "check/profile.h"
#include "check/verdict.h"
#include "client/connection.h"
#include "model/machine.h"
#include "model/site.h"

namespace rota::check {

struct Host {
  std::string name;
  bool compute = false;
  bool login = false;
  bool head = false;
  std::string address;  // On the management network. May be empty.
  std::string subcluster = "main";
  std::optional<NodeView> node;
  std::optional<Machine> machine;
  Facts system;             // Topic::System's.
  std::string unreachable;  // Why, if it is.
};

struct Reply {
  std::string host;
  Facts facts;
};

// One answer for each host, in their order.
using Asker = std::function<std::vector<Result<Facts>>(const Words& hosts, const Question&)>;

struct Survey {
  std::vector<Host> hosts;
  std::vector<Network> networks;
  Asker asker;
  std::string shell;     // The profile's.
  std::string programs;  // Rota's folder here.
  std::string socket;    // The local agent's. Empty without a cluster.
  // A personal cluster whose nodes all see this machine's files.
  bool is_one_machine = false;
  // From the command line; each may be empty.
  std::string user;
  std::string application;
  std::string queue;
  std::string time_limit;
  Words measured_nodes;

  // Fills in each host's `system` or `unreachable`.
  void greet();
  const Host& host(const std::string& name) const;
  // `role` is a value of a rule's `on`.
  Words in_role(std::string_view role) const;
  Words reachable(Words names) const;
  // The reachable hosts that a rule is about.
  Words hosts_of(const Rule& rule) const;
  std::map<std::string, Words> by_subcluster(const Words& names) const;
  // The one host that acts for the cluster: a head, if one is in reach. May be empty.
  Words spokesman() const;
  // `network` is "management", "message" or one of [networks]. The message network is the first
  // that is not the management network, and the management network if there is no other.
  const Network* find_network(std::string_view network) const;
  // Empty if the host is not on it.
  std::string address_on(const Host& host, std::string_view network) const;

  // A host that gives no answer becomes a finding.
  std::vector<Reply> ask(const Words& names, const Question& question, Verdict& verdict) const;
};

// The cluster's hosts, asked through their agents. `cluster` must outlive the survey.
Result<Survey> survey_cluster(client::Connection& cluster, const Profile& profile);
// This host alone, asked by this process.
Survey survey_this_host(const Profile& profile);

}  // namespace rota::check

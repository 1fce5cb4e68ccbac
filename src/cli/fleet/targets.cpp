#include "cli/fleet/targets.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "model/host_list.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

std::atomic<bool> interrupted{false};

void catch_interruptions(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(signal, &action, nullptr);
  }
}

client::OptionAction add_hosts(std::vector<std::string>& hosts) {
  return [&hosts](std::string_view text) -> Result<void> {
    const Result<std::vector<std::string>> names = parse_host_list(text);
    if (!names) return pass_on(names);
    // An unset variable in a script must not come to mean every node.
    if (names->empty()) return fail("the list is empty; name hosts, such as n[1-4]");
    hosts.insert(hosts.end(), names->begin(), names->end());
    return {};
  };
}

Result<Duration> parse_timeout(std::string_view text) {
  Result<Duration> timeout = parse_duration(text, BareNumber::Seconds);
  if (timeout && *timeout <= Duration::zero()) return fail("it must be above 0, such as 30s");
  return timeout;
}

Failure no_such_host(const std::string& name, const std::set<std::string>& known) {
  const std::optional<std::string> nearest = nearest_word(name, {known.begin(), known.end()});
  return fail(ErrorKind::NotFound, "{} is no host of this cluster; {}", in_quotes(name),
              nearest ? compose("did you mean {}?", *nearest) : "`rota nodes` lists the nodes");
}

}  // namespace

std::vector<client::Option> Targets::with_options(std::vector<client::Option> options) {
  options.insert(
      options.begin(),
      {{"nodelist", 'w', "HOSTS", "these hosts, of any kind; the default is every compute node",
        add_hosts(named_)},
       {"all", 'a', "", "every host, login hosts and heads too", client::set_flag(all_)},
       {"exclude", 'x', "HOSTS", "not these hosts", add_hosts(excluded_)},
       {"timeout", 't', "TIME", "give a host so long, such as 30s or 2h",
        client::set_parsed(timeout_, parse_timeout)},
       {"no-ssh", 0, "", "do not try ssh where an agent is down", client::set_flag(no_ssh_)},
       {"ssh", 0, "", "use ssh alone; with -w, no daemon need run", client::set_flag(only_ssh_)}});
  return options;
}

Result<std::vector<std::string>> Targets::find() {
  if (all_ && !named_.empty()) return fail("--all and -w both choose the hosts; give one of them");
  if (only_ssh_ && no_ssh_) return fail("--ssh and --no-ssh contradict each other; give one");
  if (only_ssh_ && !named_.empty()) return choose({});
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return pass_on(cluster);
  cluster_ = std::move(*cluster);
  Result<std::vector<client::FleetHost>> hosts = client::fleet_hosts(*cluster_);
  if (!hosts && hosts.error().kind == ErrorKind::Unavailable)
    hosts.error().message += ". With --ssh -w HOSTS, no daemon need run";
  if (!hosts) return pass_on(hosts);

  std::set<std::string> known;
  for (const client::FleetHost& host : *hosts) known.insert(host.name);
  for (const std::vector<std::string>* names : {&named_, &excluded_}) {
    for (const std::string& name : *names) {
      if (!known.contains(name)) return no_such_host(name, known);
    }
  }
  return choose(*hosts);
}

Result<std::vector<std::string>> Targets::choose(
    const std::vector<client::FleetHost>& hosts) const {
  std::set<std::string> chosen{named_.begin(), named_.end()};
  for (const client::FleetHost& host : hosts) {
    if (named_.empty() && (all_ || host.compute)) chosen.insert(host.name);
  }
  if (chosen.empty()) return fail("this cluster has no compute node; use --all, or -w HOSTS");
  for (const std::string& name : excluded_) chosen.erase(name);
  if (chosen.empty()) return fail("-x leaves no host; exclude fewer");
  std::vector<std::string> names{chosen.begin(), chosen.end()};
  std::ranges::sort(names, naturally_before);
  return names;
}

Result<std::vector<client::HostOutcome>> Targets::run(client::FleetCommand command) {
  if (interrupted) return fail("it was interrupted");
  command.timeout = timeout_;
  command.ssh_fallback = !no_ssh_;
  command.stop = &interrupted;
  catch_interruptions([](int) { interrupted = true; });
  Result<std::vector<client::HostOutcome>> outcomes =
      only_ssh_ ? client::run_by_ssh(command) : client::run_on_hosts(*cluster_, command);
  catch_interruptions(SIG_DFL);
  return outcomes;
}

}  // namespace rota::cli

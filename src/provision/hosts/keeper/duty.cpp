// keep_hosts_alike: sends the hosts' names and keys, and the head's users, to each host that has
// not had them since they changed or since it connected.
#include <arpa/inet.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "client/clusters.h"
#include "client/fleet/fleet.h"
#include "model/boot_settings.h"
#include "model/codec.h"
#include "model/host_list.h"
#include "model/machine_text.h"
#include "model/text.h"
#include "provision/duties.h"
#include "provision/hosts/directory.h"
#include "provision/hosts/this_host.h"
#include "provision/site.h"

namespace rota::provision {
namespace {

using namespace std::chrono_literals;
using KeeperClock = std::chrono::steady_clock;

// Each look has the controller list all hosts, so a large cluster is looked at less often.
constexpr Duration kHostsPoll = 1s;
constexpr Duration kPollPerHost = 1ms;
constexpr Duration kUpdateTimeout = 20s;
// A host with trouble is tried again after twice as long each time. So, for a while, is one without
// keys, which it may still be making. No other is, since each command goes into the audit log.
constexpr Duration kFirstRecheck = 5s;
constexpr Duration kLongestRecheck = 1h;
constexpr Duration kLastLookForKeys = 2min;

struct Delivery {
  std::optional<Time> connection;
  std::uint64_t edition = 0;
  KeeperClock::time_point due;
  Duration pause{};
  std::string trouble;  // As last logged.
};

// An agent may give a name instead, or any text.
bool means_the_same_everywhere(const std::string& address) {
  if (in6_addr six{}; ::inet_pton(AF_INET6, address.c_str(), &six) == 1) {
    return address.find('\0') == std::string::npos && !address.starts_with("::") &&
           !address.starts_with("fe80:");
  }
  return parse_ipv4(address).map(format_ipv4) == address && !address.starts_with("127.") &&
         !address.starts_with("169.254.");
}

std::vector<HostName> all_host_names(const Site& site,
                                     const std::vector<client::FleetHost>& fleet) {
  std::vector<HostName> names = machine_names(site.machines);
  const auto heads = std::ranges::count_if(fleet, &client::FleetHost::head);
  for (const client::FleetHost& host : fleet) {
    if (host.head && heads == 1) names.push_back({boot_settings(site.settings).address, host.name});
    names.push_back({means_the_same_everywhere(host.address) ? host.address : "", host.name});
  }
  return names;
}

class HostKeeper {
 public:
  explicit HostKeeper(const HostUpdate& held) : directory_(held), authority_(held.authority) {}

  Duration pause() const { return kHostsPoll + kPollPerHost * hosts_; }

  Result<void> take_turn(client::Connection& cluster) {
    const Result<Site> site = read_site(cluster);
    if (!site) return pass_on(site);
    const Result<std::vector<client::FleetHost>> fleet = client::fleet_hosts(cluster);
    if (!fleet) return pass_on(fleet);
    hosts_ = std::max(std::ssize(site->machines), std::ssize(*fleet));
    directory_.set_hosts(all_host_names(*site, *fleet));
    HostUpdate wanted = directory_.blocks();
    wanted.authority = authority_;
    Result<void> read;
    if (boot_settings(site->settings).users == UserSource::Sync) {
      read = read_ordinary_accounts().map(
          [&wanted](Accounts accounts) { wanted.accounts = std::move(accounts); });
    }
    if (std::exchange(update_, wanted) != wanted) ++edition_;
    return send(cluster, find_due(*fleet)).and_then([&read] { return read; });
  }

 private:
  std::vector<std::string> find_due(const std::vector<client::FleetHost>& fleet) {
    std::vector<std::string> due;
    std::map<std::string, Delivery> earlier = std::exchange(deliveries_, {});
    for (const client::FleetHost& host : fleet) {
      if (!host.connected) continue;
      Delivery& delivery = deliveries_[host.name];
      if (earlier[host.name].connection == host.connected_since) delivery = earlier[host.name];
      delivery.connection = host.connected_since;
      if (delivery.edition != edition_ || delivery.due <= KeeperClock::now())
        due.push_back(host.name);
    }
    return due;
  }

  Result<void> send(client::Connection& cluster, const std::vector<std::string>& hosts) {
    if (hosts.empty()) return {};
    const Result<std::vector<client::HostOutcome>> outcomes =
        client::run_on_hosts(cluster, {.hosts = hosts,
                                       .words = {"rota", "node", "apply"},
                                       .input = codec::encode(update_),
                                       .timeout = kUpdateTimeout});
    if (!outcomes) return pass_on(outcomes);
    std::map<std::string, std::vector<std::string>> changes;
    for (const client::HostOutcome& outcome : *outcomes) {
      const Result<UpdateReceipt> receipt = receipt_of(outcome);
      note_delivery(outcome.host, receipt);
      if (!receipt) continue;
      directory_.set_keys(outcome.host, receipt->host_keys);
      if (!receipt->changed.empty()) changes[join(receipt->changed, ", ")].push_back(outcome.host);
    }
    for (const auto& [files, names] : changes)
      spdlog::info("updated {} on {}", printable(files), format_host_list(names));
    return {};
  }

  static Result<UpdateReceipt> receipt_of(const client::HostOutcome& outcome) {
    if (outcome.error) return Failure{*outcome.error};
    if (outcome.exit != ExitStatus{})
      return fail("`rota node apply` failed: {}", trim(outcome.err));
    return codec::decode<UpdateReceipt>(outcome.out);
  }

  void note_delivery(const std::string& host, const Result<UpdateReceipt>& receipt) {
    Delivery& delivery = deliveries_[host];
    const bool is_news = std::exchange(delivery.edition, edition_) != edition_;
    delivery.pause = is_news ? kFirstRecheck : std::min(delivery.pause * 2, kLongestRecheck);
    const std::string trouble = receipt ? join(receipt->clashes, ". ") : receipt.error().message;
    const bool is_done = trouble.empty() && receipt &&
                         (!receipt->host_keys.empty() || delivery.pause > kLastLookForKeys);
    delivery.due = is_done ? KeeperClock::time_point::max() : KeeperClock::now() + delivery.pause;
    if (std::exchange(delivery.trouble, trouble) != trouble && !trouble.empty())
      spdlog::warn("{}: {}", host, printable(trouble));
  }

  HostDirectory directory_;
  std::string authority_;
  std::ptrdiff_t hosts_ = 0;
  HostUpdate update_;
  std::uint64_t edition_ = 1;  // Counts the changes of `update_`.
  std::map<std::string, Delivery> deliveries_;
};

}  // namespace

void keep_hosts_alike(const std::stop_token& stop) {
  // A personal cluster's nodes are this machine, whose files are not Rota's.
  const Result<client::Installation> installed = client::chosen_installation();
  if (!installed || client::chosen_socket() != installed->socket()) return;
  HostKeeper keeper{held_on_this_host(*installed)};
  std::string logged;
  do {
    // A call must not outlast a request to stop for long, so the loop waits out an absence.
    client::Connection cluster{installed->socket(), 5s};
    const Result<void> turn = keeper.take_turn(cluster);
    const std::string trouble = turn ? "" : turn.error().message;
    if (std::exchange(logged, trouble) != trouble && !turn)
      spdlog::warn("cannot keep the hosts alike: {}", trouble);
  } while (sleep_for(stop, keeper.pause()));
}

}  // namespace rota::provision

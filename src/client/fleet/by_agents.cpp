#include "client/fleet/by_agents.h"

#include <algorithm>
#include <map>
#include <thread>

#include "wire/command_size.h"

namespace rota::client {
namespace {

constexpr std::size_t kLargestInputPart = std::size_t{1} << 20U;
constexpr Duration kInputPoll{50};  // While the input has nothing more yet.
constexpr Duration kShortestIdleRound{50};
// Covers the return of a large cluster's agents after a restart of the controller.
constexpr Duration kLongestAbsence = std::chrono::seconds{30};
constexpr Duration kShortestAbsence = std::chrono::seconds{5};

template <typename Item>
std::vector<std::span<const Item>> in_turns(const std::vector<Item>& items,
                                            std::size_t most = wire::kMostHostsInTurn) {
  std::vector<std::span<const Item>> turns;
  for (std::size_t at = 0; at < items.size(); at += most)
    turns.push_back(std::span{items}.subspan(at, std::min(most, items.size() - at)));
  return turns;
}

}  // namespace

template <typename Wanted>
std::vector<ByAgents::Host*> ByAgents::hosts_that(Wanted wanted) {
  std::vector<Host*> found;
  for (Host& host : hosts_) {
    if (wanted(host)) found.push_back(&host);
  }
  return found;
}

Result<wire::FleetReport> ByAgents::ask(const wire::FleetOrder& order, Group hosts) {
  wire::FleetTurn turn{order};
  turn.order.key = key_;
  for (const Host* host : hosts) {
    const HostOutcome& outcome = *host->outcome;
    turn.targets.push_back({outcome.host, outcome.out.size() + outcome.err.size()});
  }
  Result<wire::FleetReport> report = cluster_.call<wire::FleetReport>(std::move(turn));
  if (report && report->news.size() != hosts.size())
    return fail(ErrorKind::System, "the controller's answer leaves hosts out");
  return report;
}

Result<void> ByAgents::open(std::vector<HostOutcome>& outcomes) {
  for (HostOutcome& outcome : outcomes) hosts_.push_back({&outcome});
  const wire::FleetOrder order{.step = wire::FleetStep::Open,
                               .words = run_.command().words,
                               .timeout = run_.command().timeout};
  const std::size_t bytes = wire::command_bytes(order.words);
  const std::vector<Host*> all = hosts_that([](const Host&) { return true; });
  for (const Group hosts :
       in_turns(all, std::min(wire::kMostHostsInTurn, wire::kMostTurnBytes / bytes))) {
    Result<wire::FleetReport> report = ask(order, hosts);
    if (!report) return pass_on(report);
    personal_ = report->personal;
    for (std::size_t i = 0; i < hosts.size(); ++i)
      hosts[i]->outcome->error = std::move(report->news[i].error);
  }
  std::erase_if(hosts_, [](const Host& host) { return host.outcome->error.has_value(); });
  return {};
}

void ByAgents::run() {
  os::Instant quiet_ones_due{};
  std::optional<Error> failure;
  bool cluster_lost = false;
  while (!std::ranges::all_of(hosts_, &Host::done) && !(failure = run_.stopped())) {
    const auto lively = hosts_that([](const Host& host) { return !host.done && !host.quiet; });
    const auto quiet = hosts_that([](const Host& host) { return !host.done && host.quiet; });
    const os::Instant began = os::Clock::now();
    Result<void> asked = round(lively, true);
    if (asked && (lively.empty() || began >= quiet_ones_due)) {
      asked = round(quiet, lively.empty());
      quiet_ones_due = os::Clock::now() + wire::kLongestTurnWait;
    }
    if (!asked) {
      failure = Error{compose("it may have run, but {}", asked.error().message), ErrorKind::System};
      cluster_lost = true;
      break;
    }
    // News of hosts that are away comes at once.
    const auto is_idle = [](const Host* host) { return host->quiet && !host->done; };
    if (lively.empty() && std::ranges::all_of(quiet, is_idle))
      std::this_thread::sleep_until(began + kShortestIdleRound);
  }
  for (const Host* host : hosts_that([](const Host& host) { return !host.done; }))
    host->outcome->error = failure;
  if (cluster_lost) return;
  const std::vector<Host*> all = hosts_that([](const Host&) { return true; });
  for (const Group hosts : in_turns(all)) {
    if (!ask({.step = wire::FleetStep::Close}, hosts)) return;
  }
}

Result<void> ByAgents::round(const std::vector<Host*>& hosts, bool may_wait) {
  // Those that have ended or want no input go by themselves, since they wait for other things.
  constexpr std::uint64_t kEnded = UINT64_MAX;
  constexpr std::uint64_t kFed = UINT64_MAX - 1;
  std::map<std::uint64_t, std::vector<Host*>> by_place;
  for (Host* host : hosts) {
    const std::uint64_t running = host->input_closed ? kFed : host->input_taken;
    by_place[host->ended ? kEnded : running].push_back(host);
  }
  for (const auto& [place, group] : by_place) {
    // Among several turns, no start or output waits for another host's end. A turn waits only for
    // room in the middle of the input, or as the last of a round in which all are quiet.
    const bool alone = by_place.size() == 1 && group.size() <= wire::kMostHostsInTurn;
    for (const Group turn : in_turns(group)) {
      const bool last = &turn.back() == &by_place.rbegin()->second.back();
      const bool mid_input = place > 0 && place < kFed && !turn.front()->quiet;
      const bool waits = may_wait && (alone || mid_input || (last && turn.front()->quiet));
      if (Result<void> advanced = advance(turn, waits); !advanced) return advanced;
    }
  }
  return {};
}

Result<void> ByAgents::advance(Group hosts, bool may_wait) {
  wire::FleetOrder order{.step = wire::FleetStep::Advance,
                         .wait = may_wait ? wire::kLongestTurnWait : Duration::zero()};
  if (!hosts.front()->input_closed) {
    order.input_at = hosts.front()->input_taken;
    InputPart part = run_.input(order.input_at,
                                std::min(kLargestInputPart, wire::kMostTurnBytes / hosts.size()));
    if (part.bytes.empty() && !part.last) order.wait = std::min(order.wait, kInputPoll);
    order.input = std::move(part.bytes);
    order.input_ends = part.last;
  }
  Result<wire::FleetReport> report = ask(order, hosts);
  if (!report) return pass_on(report);
  for (std::size_t i = 0; i < hosts.size(); ++i) take_news(*hosts[i], std::move(report->news[i]));
  return {};
}

void ByAgents::take_news(Host& host, wire::FleetNews news) {
  if (news.error) return take_error(host, std::move(*news.error));
  host.away_since.reset();
  if (news.end) return take_end(host, std::move(news));
  host.quiet = news.input_closed || news.input_taken == host.input_taken;
  host.input_taken = news.input_taken;
  host.input_closed = news.input_closed;
}

void ByAgents::take_end(Host& host, wire::FleetNews news) {
  HostOutcome& outcome = *host.outcome;
  const wire::CommandEnd& end = *news.end;
  host.ended = host.input_closed = true;
  host.quiet = false;
  if (std::max(end.out_bytes, end.err_bytes) > wire::kMostCommandOutput ||
      end.out_bytes < outcome.out.size()) {
    return take_error(host, {"its agent's answer is out of range", ErrorKind::System});
  }
  const std::size_t for_out = std::min(news.output.size(), end.out_bytes - outcome.out.size());
  outcome.out.reserve(end.out_bytes);
  outcome.out.append(news.output, 0, for_out);
  outcome.err.append(news.output, for_out);
  run_.count_output(news.output.size());
  host.done = news.output.empty() ||
              outcome.out.size() + outcome.err.size() >= end.out_bytes + end.err_bytes;
  outcome.exit = end.exit;
  outcome.error = end.timed_out ? run_.timed_out() : end.error;
  // That kind says that the host was not reached.
  if (outcome.error && outcome.error->kind == ErrorKind::Unavailable)
    outcome.error->kind = ErrorKind::System;
}

void ByAgents::take_error(Host& host, Error error) const {
  if (error.kind == ErrorKind::Unavailable) {
    const os::Instant now = os::Clock::now();
    host.quiet = true;
    host.away_since = host.away_since.value_or(now);
    const Duration patience = std::clamp(run_.command().timeout, kShortestAbsence, kLongestAbsence);
    if (now - *host.away_since < patience) return;
    error = {"its agent went away; the command may have run", ErrorKind::System};
  }
  host.outcome->error = std::move(error);
  host.done = true;
}

}  // namespace rota::client

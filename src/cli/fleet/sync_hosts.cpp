#include "cli/fleet/sync_hosts.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "cli/fleet/folding.h"
#include "model/text.h"

namespace rota::cli {
namespace {

bool has_failed(const std::pair<const std::uint32_t, SyncFinding>& finding) {
  return finding.second.change == SyncChange::Failed;
}

bool needs_content(const SyncFinding& finding, const SyncEntry& entry) {
  return entry.kind == SyncKind::File &&
         (finding.change == SyncChange::Create || finding.change == SyncChange::Update);
}

// The far side ignores the paths, which are for the audit log.
std::vector<std::string> far_side(const SyncSources& sources, bool dry_run) {
  constexpr std::size_t kMostNamed = 16;
  std::vector<std::string> words{"rota", "sync", "--receive"};
  if (dry_run) words.emplace_back("--dry-run");
  const std::vector<std::string>& paths = sources.destinations;
  for (std::size_t i = 0; i < std::min(paths.size(), kMostNamed); ++i) words.push_back(paths[i]);
  if (paths.size() > kMostNamed) words.emplace_back("...");
  return words;
}

void take_outcome(SyncedHost& host, client::HostOutcome outcome, const SyncSources& sources) {
  for (const std::string_view line : split(outcome.out, '\n')) {
    const std::optional<SyncFinding> finding = parse_finding(line);
    if (finding && finding->index < sources.sources.size())
      host.findings[finding->index] = *finding;
  }
  outcome.out = {};
  host.outcome = std::move(outcome);
}

// Hosts that lack about as much get the same stream, and skip what they have. So there are few runs
// however the hosts differ, and one new node does not make the rest receive everything.
std::map<int, std::vector<SyncedHost*>> by_what_they_lack(std::vector<SyncedHost>& hosts,
                                                          const SyncSources& sources) {
  std::map<int, std::vector<SyncedHost*>> classes;
  for (SyncedHost& host : hosts) {
    if (!host.failure().empty()) {
      std::erase_if(host.findings, std::not_fn(has_failed));
    } else if (!std::ranges::all_of(host.findings, has_failed)) {
      std::uint64_t bytes = 0;
      for (const auto& [index, finding] : host.findings) {
        const SyncEntry& entry = sources.sources[index].entry;
        bytes += needs_content(finding, entry) ? entry.size : 0;
      }
      classes[static_cast<int>(std::bit_width(bytes >> 20U) / 2)].push_back(&host);
    }
  }
  return classes;
}

void send_what_differs(Targets& targets, const std::vector<SyncedHost*>& hosts,
                       const SyncSources& sources) {
  client::FleetCommand command{.words = far_side(sources, false)};
  std::map<std::uint32_t, bool> with_content;
  for (SyncedHost* host : hosts) {
    command.hosts.push_back(host->outcome.host);
    for (const auto& [index, finding] : host->findings) {
      if (finding.change == SyncChange::Failed) continue;
      with_content[index] |= needs_content(finding, sources.sources[index].entry);
    }
    std::erase_if(host->findings, std::not_fn(has_failed));
  }
  std::vector<SentSource> sent;
  sent.reserve(with_content.size());
  for (const auto& [index, content] : with_content)
    sent.push_back({&sources.sources[index], content});
  command.source = sync_stream(sent);
  Result<std::vector<client::HostOutcome>> outcomes = targets.run(std::move(command));
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (outcomes) {
      take_outcome(*hosts[i], std::move(outcomes->at(i)), sources);
    } else {
      hosts[i]->outcome.error = outcomes.error();
    }
  }
}

}  // namespace

std::string SyncedHost::failure() const {
  const std::string why = why_it_failed(outcome);
  std::string_view said = trim(outcome.err);
  if (said.starts_with("rota: ")) said.remove_prefix(6);
  return why.empty() || outcome.error || said.empty() ? why : std::string{said};
}

bool SyncedHost::ok() const {
  return failure().empty() && std::ranges::none_of(findings, has_failed);
}

Result<std::vector<SyncedHost>> sync_hosts(Targets& targets, std::vector<std::string> hosts,
                                           const SyncSources& sources, bool dry_run) {
  std::vector<SentSource> listed;
  listed.reserve(sources.sources.size());
  for (const SyncSource& source : sources.sources) listed.push_back({&source});
  Result<std::vector<client::HostOutcome>> surveys = targets.run(
      {.hosts = std::move(hosts), .words = far_side(sources, true), .source = sync_stream(listed)});
  if (!surveys) return pass_on(surveys);
  std::vector<SyncedHost> synced;
  for (client::HostOutcome& survey : *surveys)
    take_outcome(synced.emplace_back(), std::move(survey), sources);
  if (dry_run) return synced;
  for (const auto& [size, alike] : by_what_they_lack(synced, sources))
    send_what_differs(targets, alike, sources);
  return synced;
}

}  // namespace rota::cli

// `rota sync`: copies files and trees to many hosts at once.
#include <algorithm>

#include "cli/commands.h"
#include "cli/fleet/fleet_json.h"
#include "cli/fleet/folding.h"
#include "cli/fleet/sync_hosts.h"
#include "cli/fleet/sync_receiver.h"
#include "cli/json_list.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/text.h"

namespace rota::cli {
namespace {

// Folded file by file, so that a change that most hosts share is named once.
void print_findings(const std::vector<SyncedHost>& hosts, const std::vector<SyncSource>& sources,
                    bool json) {
  std::map<std::uint32_t, Folding> changes;
  Folding failures;
  std::vector<client::HostOutcome> outcomes;
  for (const SyncedHost& host : hosts) {
    const std::string& name = host.outcome.host;
    for (const auto& [index, finding] : host.findings) {
      if (finding.change == SyncChange::Failed) {
        failures.add(name, finding.error);
      } else if (!json) {
        changes[index].add(
            name, compose("{} {}", name_of(finding.change), printable(sources[index].entry.path)));
      }
    }
    failures.add(name, host.failure());
    outcomes.push_back(host.outcome);
  }
  for (const auto& [index, change] : changes) change.print(Folding::Stream::Out);
  remark_on_ssh(outcomes);
  failures.print(Folding::Stream::Err, "rota: ");
}

int report_sync(const std::vector<SyncedHost>& hosts, const std::vector<SyncSource>& sources,
                bool json, bool dry_run) {
  if (json) {
    JsonList list;
    for (const SyncedHost& host : hosts) list.add(sync_json(host, sources));
    list.finish();
  }
  print_findings(hosts, sources, json);
  if (!std::ranges::all_of(hosts, &SyncedHost::ok)) return kFailure;
  if (std::ranges::all_of(hosts, [](const SyncedHost& host) { return host.findings.empty(); })) {
    remark(compose("Nothing differs on {}.", counted(std::ssize(hosts), "host")));
  } else if (dry_run) {
    remark("This was a dry run, so nothing was changed.");
  }
  return 0;
}

}  // namespace

int sync(const std::vector<std::string>& arguments) {
  Targets targets{std::chrono::hours{1}};
  SyncWishes wishes;
  bool dry_run = false;
  bool json = false;
  bool receive = false;
  const client::Command command{
      .name = "rota sync",
      .usage = "[OPTIONS] PATH...",
      .summary =
          "Copies files and trees to the same paths on many hosts at once, with their modes,\n"
          "owners and links, and prints what changed. Only files that differ are sent, each is\n"
          "replaced in one step, and nothing is deleted. For admins.",
      .options = targets.with_options(
          {{"to", 0, "PATH", "copy to this path, or into it if it ends with / or there are several",
            client::set_text(wishes.to)},
           {"owner", 0, "USER", "give everything to this user and their group",
            client::set_text(wishes.owner)},
           {"dry-run", 'n', "", "print what would change where, and change nothing",
            client::set_flag(dry_run)},
           {"receive", 0, "", "", client::set_flag(receive)},
           json_option(json)})};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (receive) {
    const Result<void> received = receive_entries(dry_run);
    return received ? 0 : report(received.error());
  }
  wishes.paths = line->operands;
  if (wishes.paths.empty())
    return report({"name a file or a folder, as in `rota sync /etc/motd`"}, kBadUsage);

  Result<std::vector<std::string>> hosts = targets.find();
  if (!hosts) return report(hosts.error());
  const Result<SyncSources> sources = gather_sources(wishes);
  if (!sources) return report(sources.error());
  report_notes(sources->warnings, {});
  const Result<std::vector<SyncedHost>> synced =
      sync_hosts(targets, std::move(*hosts), *sources, dry_run);
  return synced ? report_sync(*synced, sources->sources, json, dry_run) : report(synced.error());
}

}  // namespace rota::cli

#include "cli/machines/edits.h"

#include <map>

#include "cli/confirm.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "model/host_list.h"
#include "model/text.h"
#include "wire/machine_edits.h"

namespace rota::cli {
namespace {

std::string options_of(const MachineChange& change) {
  return wire::describe_change(change.before.value_or(Machine{}), change.after);
}

// "added", "changed" or "unchanged".
std::string outcome_of(const MachineChange& change) {
  if (!change.before) return "added";
  return options_of(change).empty() ? "unchanged" : "changed";
}

void print_changes_json(const std::vector<MachineChange>& changes) {
  std::vector<std::string> objects;
  for (const MachineChange& change : changes) {
    Json json;
    json["name"] = change.after.name;
    json["outcome"] = outcome_of(change);
    json["options"] = options_of(change);
    objects.push_back(text_of(json));
  }
  print_json_list(objects);
}

void print_changes(const std::vector<MachineChange>& changes, bool dry_run) {
  std::map<std::string, std::vector<std::string>> names;
  for (const MachineChange& change : changes) {
    const std::string outcome = outcome_of(change);
    names[outcome].push_back(change.after.name);
    if (!dry_run || outcome == "unchanged") continue;
    print_line(trim(compose("Would {} {} {}", change.before ? "set" : "add", change.after.name,
                            options_of(change))));
  }
  for (const auto& [outcome, list] : names) {
    if (outcome == "unchanged") {
      print_line(compose("Nothing changes for {}.", format_host_list(list)));
    } else if (!dry_run) {
      print_line(
          compose("{} {}.", outcome == "added" ? "Added" : "Changed", format_host_list(list)));
    }
  }
}

}  // namespace

Result<std::vector<MachineChange>> preview(client::Connection& cluster,
                                           wire::EditMachines request) {
  request.dry_run = true;
  const Result<wire::MachineList> list =
      cluster.call<wire::Done>(request).and_then([&cluster](wire::Done /*done*/) {
        return cluster.call<wire::MachineList>(wire::MachinesRequest{});
      });
  if (!list) return pass_on(list);
  std::map<std::string, std::optional<Machine>> known;
  for (const Machine& machine : list->machines) known[machine.name] = machine;
  std::vector<MachineChange> changes;
  for (const wire::MachineEdit& edit : request.edits) {
    const std::optional<Machine>& before = known[edit.name];
    changes.push_back({before, wire::edited(before.value_or(Machine{}), edit)});
  }
  return changes;
}

Result<void> confirm_erasure(client::Connection& cluster, const std::vector<MachineChange>& changes,
                             bool yes) {
  std::map<std::string, std::vector<std::string>> by_disk;
  std::vector<std::string> names;
  for (const auto& [before, after] : changes) {
    if (after.disk.empty() ||
        (before && before->disk == after.disk && (before->mac == after.mac || after.mac.empty()))) {
      continue;
    }
    by_disk[after.disk].push_back(after.name);
    names.push_back(after.name);
  }
  if (yes || names.empty()) return {};
  std::vector<std::string> disks;
  disks.reserve(by_disk.size());
  for (const auto& [disk, hosts] : by_disk)
    disks.push_back(compose("{} of {}", disk, format_host_list(hosts)));
  return jobs_on(cluster, names).and_then([&disks](const std::vector<JobView>& jobs) {
    return confirm(compose("The next network boot will erase {}, and install the image there.",
                           join(disks, " and ")),
                   jobs, false);
  });
}

int edit_and_report(client::Connection& cluster, const wire::EditMachines& request, bool yes,
                    bool json) {
  const Result<std::vector<MachineChange>> changes = preview(cluster, request);
  if (!changes) return report(changes.error());
  if (!request.dry_run) {
    const Result<wire::Done> done = confirm_erasure(cluster, *changes, yes).and_then([&] {
      return cluster.call<wire::Done>(request);
    });
    if (!done) return report(done.error());
  }
  json ? print_changes_json(*changes) : print_changes(*changes, request.dry_run);
  return 0;
}

}  // namespace rota::cli

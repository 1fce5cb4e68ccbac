#include <algorithm>
#include <array>

#include "cli/admin_commands.h"
#include "cli/boot/exports.h"
#include "cli/boot/serve.h"
#include "cli/boot/status.h"
#include "cli/installed/host.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "model/text.h"

namespace rota::cli::admin {
namespace {

struct BootWishes {
  bool detach = false;
  bool dry_run = false;
  bool json = false;
};

Result<provision::Site> site_for_boot() {
  return client::Connection::open().and_then(
      [](client::Connection cluster) { return provision::read_site(cluster); });
}

Result<int> serve_boot(const BootWishes& wishes) {
  return serve_duties(wishes.detach).map([] { return 0; });
}

Result<int> start_boot(const BootWishes& /*wishes*/) {
  const Result<os::Descriptor> lock = installed::begin_setup("rota boot start");
  if (!lock) return pass_on(lock);
  if (!installed::is_head()) {
    return fail("this host is not the head of an installed cluster; run this there");
  }
  const bool runs = installed::running_process(installed::kBoot) != 0;
  return (runs ? Result<void>{} : installed::start_daemon(installed::kBoot)).map([] {
    print_line("The boot server runs; `rota boot status` says whether machines can boot.");
    return 0;
  });
}

Result<int> stop_boot(const BootWishes& /*wishes*/) {
  const Result<os::Descriptor> lock = installed::begin_setup("rota boot stop");
  if (!lock) return pass_on(lock);
  return installed::disable_daemon(installed::kBoot).map([] {
    print_line("The boot server is stopped. Nodes that are up go on.");
    return 0;
  });
}

Result<int> show_boot(const BootWishes& wishes) {
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return pass_on(cluster);
  return provision::read_site(*cluster).map([&](const provision::Site& site) {
    return print_boot_status(site, cluster->socket_path(), wishes.json);
  });
}

Result<int> export_services(const BootWishes& wishes) {
  const Result<os::Descriptor> lock =
      wishes.dry_run ? os::Descriptor{} : installed::begin_setup("rota boot export");
  if (!lock) return pass_on(lock);
  const auto files = site_for_boot().and_then(
      [](const provision::Site& site) { return plan_exports(boot_settings(site.settings)); });
  if (!files) return pass_on(files);
  if (files->empty()) remark("rota: [boot] leaves NFS and time to other hosts");
  std::vector<std::string> listed;
  for (const ServiceFile& file : *files) {
    if (const auto done = wishes.dry_run ? Result<void>{} : apply_export(file); !done) {
      return pass_on(done);
    }
    if (wishes.json) {
      listed.push_back(
          text_of({{"service", file.service}, {"path", file.path}, {"text", file.text}}));
    } else if (wishes.dry_run) {
      print(compose("==> {}\n{}", file.path, file.text));
    } else {
      print_line(compose("{} gives the nodes {}.", file.path,
                         file.folders.empty() ? "the time" : join(file.folders, ", ")));
    }
    if (!wishes.dry_run && !installed::systemd_runs()) {
      remark(compose("rota: systemd does not run here; start or restart {} yourself", file.unit));
    }
  }
  if (wishes.json) print_json_list(listed);
  return 0;
}

struct BootAction {
  std::string_view name;
  std::string_view options;  // Those that it takes, between spaces.
  Result<int> (*run)(const BootWishes&);
};

constexpr auto kBootActions = std::to_array<BootAction>({
    {"status", " json ", show_boot},
    {"start", "", start_boot},
    {"stop", "", stop_boot},
    {"serve", " daemon ", serve_boot},
    {"export", " json dry-run ", export_services},
});

Result<const BootAction*> choose_boot_action(const client::Arguments& line) {
  const std::string name = line.operands.empty() ? "status" : line.operands.front();
  const auto* action = std::ranges::find(kBootActions, name, &BootAction::name);
  if (action == kBootActions.end()) {
    std::vector<std::string> names;
    names.reserve(kBootActions.size());
    for (const BootAction& each : kBootActions) names.emplace_back(each.name);
    return fail("rota boot has no action {}{}", in_quotes(name), suggestion(name, names));
  }
  if (line.operands.size() > 1) {
    return fail("`rota boot {}` takes no {}; leave it out", name, in_quotes(line.operands[1]));
  }
  for (const client::Setting& setting : line.settings) {
    const std::string_view option = setting.option->name;
    if (action->options.find(compose(" {} ", option)) == std::string::npos) {
      return fail("`rota boot {}` takes no --{}; leave it out", name, option);
    }
  }
  return action;
}

}  // namespace

int boot(const std::vector<std::string>& arguments) {
  BootWishes wishes;
  const client::Command command{
      "rota boot",
      "[OPTIONS] [status | start | stop | serve | export]",
      "Boots machines over the network. `start` and `stop` the head's boot server, which also\n"
      "keeps names and users alike, watches the BMCs and carries out reimages; `serve` is that\n"
      "daemon. `export` has the head serve /home and its time.",
      {{"daemon", 0, "", "with serve: detach, and log to /var/log/rota",
        client::set_flag(wishes.detach)},
       {"dry-run", 'n', "", "with export: only print the files", client::set_flag(wishes.dry_run)},
       {"json", 0, "", "print JSON", client::set_flag(wishes.json)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<const BootAction*> action = choose_boot_action(*line);
  if (!action) return report(action.error(), kBadUsage);
  // A personal cluster is no installation, and needs none to be served or shown.
  const Result<void> chosen = installed::work_on_chosen();
  if (!chosen && (*action)->options.empty()) return report(chosen.error());
  const Result<int> status = (*action)->run(wishes);
  return status ? *status : report(status.error());
}

}  // namespace rota::cli::admin

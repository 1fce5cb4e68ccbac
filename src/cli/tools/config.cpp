#include "cli/tools/config.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "cli/json.h"
#include "cli/output.h"
#include "cli/personal/folder.h"
#include "cli/tools/config_import.h"
#include "cli/tools/settings_json.h"
#include "client/clusters.h"
#include "client/connection.h"
#include "config/config.h"
#include "model/text.h"

namespace rota::cli {
namespace {

// Only the head's accounts count, and they may be made later, so this is no warning.
void remark_on_unknown_admins(const Settings& settings) {
  for (const std::string& admin : settings.site.admins) {
    const bool is_group = admin.starts_with('@');
    const std::string name = admin.substr(is_group ? 1 : 0);
    if (is_group ? ::getgrnam(name.c_str()) != nullptr : ::getpwnam(name.c_str()) != nullptr)
      continue;
    remark(compose("rota: note: admins names the {} {}, which this host does not know; {}",
                   is_group ? "group" : "user", in_quotes(name),
                   is_group ? "check its spelling, or make it with groupadd"
                            : "check its spelling, and write a group as @NAME"));
  }
}

int check(const std::optional<std::string>& named, bool json) {
  const Result<client::Installation> cluster =
      named ? client::Installation{} : client::chosen_installation();
  if (!cluster) return report(cluster.error());
  const std::string file = named.value_or(cluster->config_file());
  Result<Settings> settings = config::read_settings(file == "-" ? "/dev/stdin" : file);
  if (!settings && !named && ::access(file.c_str(), F_OK) != 0) {
    settings.error().message +=
        "; only a cluster's head has it, so name a file: rota config check FILE";
  }
  const std::vector<config::Finding> findings =
      settings ? config::review(*settings) : std::vector<config::Finding>{};
  if (json) print_line(verdict_json(settings, findings));
  if (!settings) return report(settings.error());
  for (const config::Finding& finding : findings)
    remark("rota: " + config::format_finding(file, finding));
  if (!named) remark_on_unknown_admins(*settings);
  const auto warnings = std::ranges::count(findings, false, &config::Finding::is_note);
  if (!json) {
    print_line(warnings == 0 ? compose("{} is valid.", printable(file))
                             : compose("{} loads, but has {}.", printable(file),
                                       counted(warnings, "warning")));
  }
  return warnings == 0 ? 0 : kFailure;
}

// Whoever edits the file that they gave to `rota up` would otherwise wonder why nothing changed.
void remark_on_copy(const std::string& socket) {
  const std::string copy = personal::Folder{socket.substr(0, socket.rfind('/'))}.config_file();
  if (::access(copy.c_str(), F_OK) != 0) return;
  remark(compose("rota: a personal cluster reads its own copy of the file, {}", copy));
}

int reload(bool json) {
  Result<client::Connection> cluster = client::Connection::open();
  const Result<void> reloaded = cluster ? cluster->reload() : pass_on(cluster);
  if (json) {
    print_line(outcome_json(reloaded));
  } else if (reloaded) {
    print_line("The configuration is reloaded.");
    remark_on_copy(cluster->socket_path());
  }
  return reloaded ? 0 : report(reloaded.error());
}

}  // namespace

int config(const std::vector<std::string>& arguments) {
  bool json = false;
  ImportOptions importing;
  const client::Command command{
      "rota config",
      "[OPTIONS] check [FILE] | reload | import SLURM.CONF",
      "`check` names the line and the cure of a configuration file's first mistake, or else of "
      "each\n"
      "rule that can never match. With no FILE it checks /etc/rota/rota.toml. `reload` has the\n"
      "controller read its file again: all of it applies or none does, and no job is disturbed.\n"
      "`import` writes a configuration that does what Slurm's does, and lists what it cannot.",
      {{"json", 0, "", "print JSON; for `check`, every setting", client::set_flag(json)},
       {"output", 'o', "FILE", "for `import`: write to FILE, and not to stdout",
        client::set_text(importing.output)},
       {"force", 0, "", "for `import`: overwrite that file", client::set_flag(importing.force)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const std::vector<std::string>& words = line->operands;
  const std::string action = words.empty() ? "" : words.front();
  if (action == "import" && words.size() == 2) {
    if (importing.output == "-") importing.output.reset();
    return import_slurm_conf(words.back(), importing, json);
  }
  if (action != "import" && (importing.output || importing.force)) {
    return report({"-o and --force are for `rota config import SLURM.CONF`"}, kBadUsage);
  }
  if (action == "check" && words.size() <= 2) {
    return check(words.size() == 2 ? std::optional{words.back()} : std::nullopt, json);
  }
  if (action == "reload" && words.size() == 1) return reload(json);
  return report(
      {"write `rota config check [FILE]`, `rota config reload` or `rota config import SLURM.CONF`"},
      kBadUsage);
}

}  // namespace rota::cli

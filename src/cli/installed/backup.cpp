#include <unistd.h>

#include <filesystem>

#include "cli/installed/commands.h"
#include "cli/installed/heads.h"
#include "cli/installed/host.h"
#include "cli/installed/restore.h"
#include "cli/output.h"
#include "cli/personal/folder.h"
#include "client/clusters.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "wire/net/roster.h"

namespace rota::cli::installed {
namespace {

struct BackupWishes {
  std::string file;
  std::string directory;  // Of a personal cluster.
  std::string address;
  bool restore = false;
  bool check = false;
};

// A backup there could take the place of the store itself, and would be lost with it.
Result<void> check_outside(const std::string& file, const std::string& directory) {
  std::error_code ignored;
  const std::string target = std::filesystem::weakly_canonical(file, ignored);
  const std::string home = std::filesystem::weakly_canonical(directory, ignored);
  if (!target.starts_with(home + '/')) return {};
  return fail("{} is inside the controller's own folder; write the backup elsewhere", file);
}

Result<void> save(const std::string& name, const std::string& directory, const Manifest& manifest,
                  const std::string& socket) {
  const Result<std::string> file = os::absolute_path(name);
  if (!file) return pass_on(file);
  return check_outside(*file, directory)
      .and_then([&] { return write_archive(*file, directory + "/rota.db", manifest); })
      .map([&] { (void)ask_controller(socket, wire::AuditNote{"backup " + *file}); });
}

Result<void> save_head(const std::string& file) {
  if (::geteuid() != 0) {
    return fail(
        ErrorKind::Denied,
        "`rota backup` needs root; run it with sudo, or name a personal cluster with --dir");
  }
  if (Result<void> chosen = work_on_chosen(); !chosen) return chosen;
  if (!is_head()) {
    return fail(ErrorKind::NotFound,
                "this host is not a cluster's head; run it there, or name a personal cluster with "
                "--dir");
  }
  const std::string directory = here().controller_directory();
  const Result<wire::Roster> sound = wire::Roster::open(directory + wire::kAuthorityFolder);
  if (!sound) return pass_on(sound);
  const Result<std::string> head_host = prepare_backup_on_etcd();
  if (!head_host) return pass_on(head_host);
  Manifest manifest{.made = wall_clock(),
                    .head_host = *head_host,
                    .cluster = here().name(),
                    .port = here().port(kController)};
  for (const HeadFile& part : head_files()) {
    Result<std::string> content = os::read_file(part.path);
    if (!content) return pass_on(content);
    manifest.files.push_back({part.name, std::move(*content)});
  }
  return save(file, directory, manifest, here().socket());
}

Result<void> save_personal(const std::string& file, const std::string& directory) {
  return personal::open_folder(directory).and_then([&file](const personal::Folder& folder) {
    return save(file, folder.home_of(personal::kController),
                {.made = wall_clock(), .personal = true}, folder.socket());
  });
}

std::string describe(const Restored& restored) {
  return compose(
      "Restored the backup of {}. Jobs that were waiting then are held, since they may have run; "
      "free them with `rota release`.{}",
      format_rfc3339(restored.made),
      restored.kept.empty() ? "" : compose("\nWhat it replaced is in {}.", restored.kept));
}

// Gives what to tell the user.
Result<std::string> carry_out(const BackupWishes& wishes) {
  const std::string& file = wishes.file;
  const bool personal = !wishes.directory.empty();
  if (wishes.check) {
    return read_archive(file).map([&file](const Manifest& manifest) {
      return compose("{} is a whole backup, made at {}.", printable(file),
                     format_rfc3339(manifest.made));
    });
  }
  if (wishes.restore) {
    return (personal ? restore_personal(file, wishes.directory)
                     : restore_head(file, wishes.address))
        .map(describe);
  }
  return (personal ? save_personal(file, wishes.directory) : save_head(file)).map([&file] {
    return compose("Wrote {}. It holds secrets, so keep it private.", printable(file));
  });
}

}  // namespace

int backup(const std::vector<std::string>& arguments) {
  BackupWishes wishes;
  const client::Command command{
      "rota backup",
      "[OPTIONS] FILE",
      "Saves the jobs, the history, the configuration and the authority to one file, while\n"
      "the cluster runs. Run it as root on the head.",
      {{"restore", 0, "", "put FILE back on a new head, or on one whose controller is stopped",
        client::set_flag(wishes.restore)},
       {"address", 0, "HOST", "with --restore: the head's address, if it has changed",
        client::set_parsed(wishes.address, parse_head_host)},
       {"check", 0, "", "only check that FILE is whole", client::set_flag(wishes.check)},
       {"dir", 0, "DIR", "the personal cluster in DIR instead",
        client::set_text(wishes.directory)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() != 1 || line->operands.front().empty()) {
    return report({"name one file: rota backup [--restore] FILE"}, kBadUsage);
  }
  if (wishes.check && wishes.restore) {
    return report({"give --check or --restore, not both; a restore checks first"}, kBadUsage);
  }
  if (!wishes.address.empty() && (!wishes.restore || !wishes.directory.empty())) {
    return report({"--address is for --restore on an installed cluster's head"}, kBadUsage);
  }
  if (!wishes.directory.empty() && !client::cluster_wish().names.empty()) {
    return report({"give --dir for a personal cluster or --cluster for an installed one, not both"},
                  kBadUsage);
  }
  wishes.file = line->operands.front();
  const Result<std::string> outcome = carry_out(wishes);
  if (!outcome) return report(outcome.error());
  print_line(*outcome);
  return 0;
}

}  // namespace rota::cli::installed

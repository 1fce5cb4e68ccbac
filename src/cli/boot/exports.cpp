#include "cli/boot/exports.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "cli/installed/host.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli::admin {
namespace {

constexpr std::string_view kExportHeading = "# Written by `rota boot export`, from [boot].\n";
constexpr std::size_t kFirstGaneshaExport = 7620;  // Clear of the ids that a site would pick.

bool has_server(std::string_view program) {
  return std::ranges::any_of(std::array{"/usr/sbin", "/usr/bin", "/sbin"}, [&](const char* folder) {
    return installed::exists(compose("{}/{}", folder, program));
  });
}

ServiceFile kernel_exports(const BootSettings& boot) {
  ServiceFile file{"nfs", "/etc/exports.d/rota.exports", std::string{kExportHeading}, "nfs-server"};
  for (const std::string& folder : boot.exports) {
    file.text += compose("{} {}(rw,sync,root_squash,no_subtree_check)\n", folder, boot.subnet);
  }
  return file;
}

ServiceFile ganesha_exports(const BootSettings& boot) {
  ServiceFile file{"nfs", "/etc/ganesha/rota.conf", std::string{kExportHeading}, "nfs-ganesha",
                   "/etc/ganesha/ganesha.conf"};
  std::size_t id = kFirstGaneshaExport;
  for (const std::string& folder : boot.exports) {
    file.text += compose(
        "EXPORT {{\n  Export_Id = {0};\n  Path = \"{1}\";\n  Pseudo = \"{1}\";\n"
        "  SecType = sys;\n  Squash = root_squash;\n  Access_Type = None;\n"
        "  # The head's own users change these files too.\n  Attr_Expiration_Time = 0;\n"
        "  FSAL {{ Name = VFS; }}\n  CLIENT {{ Clients = {2}; Access_Type = RW; }}\n}}\n",
        id++, folder, boot.subnet);
  }
  return file;
}

Result<ServiceFile> plan_nfs(const BootSettings& boot) {
  for (const std::string& folder : boot.exports) {
    if (!os::list_directory(folder)) {
      return fail("{} is not a folder here; make it, or take it out of [boot] exports", folder);
    }
  }
  if (!has_server("exportfs") && !has_server("ganesha.nfsd")) {
    return fail(ErrorKind::NotFound,
                "this host has no NFS server; install nfs-kernel-server or nfs-ganesha-vfs, or "
                "name another host as [boot] nfs_server");
  }
  ServiceFile file = has_server("exportfs") ? kernel_exports(boot) : ganesha_exports(boot);
  file.folders = boot.exports;
  return file;
}

Result<ServiceFile> plan_time(const BootSettings& boot) {
  if (!has_server("chronyd")) {
    return fail(ErrorKind::NotFound,
                "this host has no time server; install chrony, or name another host as [boot] "
                "time_server");
  }
  // `local` keeps the nodes together while the head has no source of its own.
  ServiceFile file{"time", "/etc/chrony/conf.d/rota.conf",
                   compose("{}allow {}\nlocal stratum 10\n", kExportHeading, boot.subnet),
                   "chrony"};
  if (installed::exists("/etc/chrony.conf")) {  // As Red Hat has it.
    file.path = "/etc/chrony.d/rota.conf";
    file.unit = "chronyd";
    file.included_by = "/etc/chrony.conf";
  }
  return file;
}

Result<void> include_export(const ServiceFile& file) {
  std::string text = os::read_file(file.included_by).value_or("");
  if (text.find(file.path) != std::string::npos) return {};
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  text += file.service == "nfs" ? compose("%include \"{}\"\n", file.path)
                                : compose("include {}\n", file.path);
  // The site's file may hold the keys of its storage.
  struct stat status {};
  const bool exists = ::stat(file.included_by.c_str(), &status) == 0;
  return os::replace_file(file.included_by, text, exists ? status.st_mode & 0777U : 0644U);
}

}  // namespace

Result<std::vector<ServiceFile>> plan_exports(const BootSettings& boot) {
  if (boot.address.empty() || boot.subnet.empty()) {
    return fail("[boot] has no address and subnet; add them, and run `rota config reload`");
  }
  std::vector<Result<ServiceFile>> planned;
  if (boot.nfs_server == boot.address && !boot.exports.empty()) planned.push_back(plan_nfs(boot));
  if (boot.time_server == boot.address) planned.push_back(plan_time(boot));
  std::vector<ServiceFile> files;
  for (const Result<ServiceFile>& file : planned) {
    if (!file) return pass_on(file);
    files.push_back(*file);
  }
  return files;
}

Result<void> apply_export(const ServiceFile& file) {
  Result<void> written =
      os::make_directories(os::parent_path(file.path))
          .and_then([&file] { return os::replace_file(file.path, file.text, 0644); })
          .and_then(
              [&file] { return file.included_by.empty() ? Result<void>{} : include_export(file); });
  if (!written || !installed::systemd_runs()) return written;
  return installed::run_program({"systemctl", "enable", file.unit}).and_then([&file] {
    return installed::run_program({"systemctl", "reload-or-restart", file.unit});
  });
}

}  // namespace rota::cli::admin

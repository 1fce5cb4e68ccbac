#include "node/ccm/ccm_setup.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "launch/session/launcher_variables.h"
#include "model/text.h"
#include "node/ccm/name_service.h"
#include "os/files.h"
#include "os/mounts.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::node {
namespace {

constexpr Duration kCcmSetupTime = std::chrono::seconds{30};

std::string find_system_program(std::string_view name) {
  for (const char* folder :
       {"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin", "/usr/local/sbin"}) {
    std::string path = compose("{}/{}", folder, name);
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

std::string for_script(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

Result<void> cover(const std::string& target, const std::string& source) {
  const Result<os::Descriptor> place = os::open_place(target);
  if (!place) return pass_on(place);
  return os::open_place(source)
      .and_then([](const os::Descriptor& opened) { return os::copy_mounts(opened, {}); })
      .and_then([&place](const os::Descriptor& copy) { return os::attach_mounts(copy, *place); });
}

bool is_same_file(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// In a child of the supervisor, which ends up as the owner.
class CcmBuilder {
 public:
  CcmBuilder(const launch::JobSite& site, bool mounts, std::string remote_shell)
      : site_(site), mounts_(mounts), remote_shell_(std::move(remote_shell)) {}

  Result<void> run() {
    ::umask(022);
    for (const auto part :
         {&CcmBuilder::make_folder, &CcmBuilder::write_nodes, &CcmBuilder::keep_programs,
          &CcmBuilder::write_scripts, &CcmBuilder::cover_programs, &CcmBuilder::cover_names,
          &CcmBuilder::make_keys}) {
      if (Result<void> done = (this->*part)(); !done) return done;
    }
    return {};
  }

 private:
  std::string path(std::string_view name) const { return compose("{}/{}", site_.ccm_folder, name); }

  Result<void> give_to_owner(const std::string& file) const {
    const User& owner = site_.job().owner;
    if (::geteuid() != 0 || ::chown(file.c_str(), number(owner.uid), owner.gid) == 0) return {};
    return fail_errno(compose("cannot give {} to {}", file, owner.name));
  }

  Result<void> make_folder() const {
    const std::string& folder = site_.ccm_folder;
    (void)os::make_directories(os::parent_path(folder), 0755);
    // In /tmp one of the user's binds could have made it.
    if (::mkdir(folder.c_str(), 0755) != 0 && (errno != EEXIST || !folder.starts_with("/run/")))
      return fail_errno("cannot create " + folder);
    if (mounts_ &&
        ::mount("ccm", folder.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "mode=755,size=64m") != 0) {
      return fail_errno("cannot mount " + folder);
    }
    for (const char* name : {"bin", "real", "etc"}) ::mkdir(path(name).c_str(), 0755);
    ::mkdir(path("keys").c_str(), 0700);
    // sshd wants it if it is root, and leaves making it to its service.
    if (site_.job().owner.uid == UserId{0}) ::mkdir("/run/sshd", 0755);
    return give_to_owner(path("keys"));
  }

  Result<void> write_nodes() const {
    return os::read_file(site_.node_file)
        .and_then(
            [this](const std::string& lines) { return os::write_file(path("nodes"), lines, 0400); })
        .and_then([this] { return give_to_owner(path("nodes")); });
  }

  Result<void> keep_program(const std::string& program, const std::string& kept) const {
    if (mounts_) return os::write_file(kept, "").and_then([&] { return cover(kept, program); });
    if (::symlink(program.c_str(), kept.c_str()) == 0) return {};
    return fail_errno("cannot create " + kept);
  }

  Result<void> keep_programs() const {
    for (const std::string_view name : {"ssh", "sshd", "ssh-keygen", "scp", "sftp", "rsh"}) {
      const std::string program = find_system_program(name);
      if (program.empty() && !name.starts_with("ssh")) continue;
      if (program.empty()) {
        return fail("there is no {}; ask an admin to install OpenSSH's {}", name,
                    name == "sshd" ? "server" : "client");
      }
      if (Result<void> kept = keep_program(program, path(compose("real/{}", name))); !kept)
        return kept;
    }
    return {};
  }

  // They hold what names the job, since a program may call ssh with no environment at all.
  Result<void> write_scripts() const {
    const launch::Environment variables = launch::script_variables(site_);
    std::string start = "#!/bin/sh\n";
    for (const char* name : {"ROTA_SOCKET", "ROTA_JOB_ID", "ROTA_RESTART_COUNT", "ROTA_JOB_CCM",
                             "ROTA_NODE", "ROTA_NODELIST", "ROTA_NODEFILE"}) {
      start += compose("export {}={}\n", name, for_script(launch::value_in(variables, name)));
    }
    for (const std::string_view name : {"ssh", "rsh", "scp", "sftp"}) {
      const std::string command =
          name.ends_with("sh") ? compose("{} --as={}", for_script(remote_shell_), name)
                               : compose("{} -S {}", for_script(path(compose("real/{}", name))),
                                         for_script(path("bin/ssh")));
      Result<void> written = os::write_file(path(compose("bin/{}", name)),
                                            compose("{}exec {} \"$@\"\n", start, command), 0755);
      if (!written) return written;
    }
    return {};
  }

  Result<void> cover_programs() const {
    if (!mounts_) return {};
    Result<void> done = cover(find_system_program("ssh"), path("bin/ssh"));
    const std::string rsh = find_system_program("rsh");
    // Often a link to ssh.
    if (!done || rsh.empty() || is_same_file(rsh, path("bin/ssh"))) return done;
    return cover(rsh, path("bin/rsh"));
  }

  Result<void> cover_names() const {
    if (!mounts_) return {};
    for (const NameFile& file : job_name_files(site_)) {
      const std::string own = path("etc/" + file.name);
      Result<void> done = os::write_file(own, file.text, 0644).and_then([&] {
        return cover("/etc/" + file.name, own);
      });
      if (!done) return done;
    }
    return {};
  }

  Result<void> make_keys() const {
    if (Result<void> became = os::become(site_.job().owner); !became) return became;
    for (const char* name : {"keys/host", "keys/user"}) {
      const Result<pid_t> maker = os::spawn(
          {.program = path("real/ssh-keygen"),
           .arguments = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path(name)},
           .environment = std::vector<std::string>{},
           .descriptors = {-1, 1, 2}});
      if (!maker) return pass_on(maker);
      if (os::wait_for(*maker, kCcmSetupTime) != ExitStatus{}) return fail("ssh-keygen failed");
    }
    return {};
  }

  const launch::JobSite& site_;
  bool mounts_;
  std::string remote_shell_;
};

int build_ccm_folder(const launch::JobSite& site, bool mounts, const Fence& fence) {
  const Result<std::string> shell = os::program_beside_this(launch::kRemoteShell);
  Result<void> done = shell ? fence.enter_mounts() : pass_on(shell);
  os::close_from(STDERR_FILENO + 1);
  if (done) done = CcmBuilder{site, mounts, *shell}.run();
  if (!done) (void)os::write_all(STDERR_FILENO, done.error().message);
  return done ? 0 : 1;
}

}  // namespace

Result<void> set_up_ccm(launch::JobSite& site, const FencePlan& plan, Fence& fence,
                        SupervisorLoop& loop) {
  if (!site.job().spec->ccm) return {};
  site.ccm_folder = plan.folder + "/ccm";
  if (plan.may_mount) site.ccm_folder = site.private_tmp ? "/tmp/.rota-ccm" : "/run/rota/ccm";
  Result<Chore> builder =
      Chore::start(fence.tree(), [&] { return build_ccm_folder(site, plan.may_mount, fence); });
  if (!builder) return pass_on(builder);
  if (loop.finish(*builder, kCcmSetupTime) == ExitStatus{}) return {};
  const std::string reason = builder->last_words();
  return fail("cannot set up cluster compatibility mode: {}",
              reason.empty() ? "it did not finish" : reason);
}

}  // namespace rota::node

#include "node/root/seal.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>

#include "os/files.h"
#include "os/users.h"

namespace rota::node {
namespace {

struct KeyringCalls {
  std::uint32_t architecture;
  std::array<std::uint32_t, 3> numbers;  // add_key, request_key and keyctl.
};

// A program may also use the calls of the 32-bit processor that its own descends from.
constexpr auto kKeyringCalls = std::to_array<KeyringCalls>({
    {AUDIT_ARCH_X86_64, {248, 249, 250}},
    {AUDIT_ARCH_I386, {286, 287, 288}},
    {AUDIT_ARCH_AARCH64, {217, 218, 219}},
    {AUDIT_ARCH_ARM, {309, 310, 311}},
    {AUDIT_ARCH_PPC64LE, {269, 270, 271}},
    {AUDIT_ARCH_RISCV64, {217, 218, 219}},
});

std::vector<sock_filter> keyring_filter() {
  constexpr std::uint32_t kX32Bit = 0x40000000;
  std::vector<sock_filter> program;
  for (const auto& [architecture, numbers] : kKeyringCalls) {
    program.insert(program.end(), {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, architecture, 0, 6),
                                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                   BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~kX32Bit),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[0], 2, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[1], 1, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[2], 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS)});
  }
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  return program;
}

// The top comes last: until then the owner cannot enter, and so cannot swap a folder for a link.
Result<void> give_tree(const std::string& path, const User& owner) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return {};
  if (S_ISDIR(status.st_mode)) {
    if (status.st_uid == number(owner.uid)) return {};
    for (const std::string& name : os::list_directory(path).value_or(std::vector<std::string>{})) {
      if (Result<void> given = give_tree(compose("{}/{}", path, name), owner); !given) return given;
    }
  }
  if (::lchown(path.c_str(), number(owner.uid), owner.gid) == 0) return {};
  return fail_errno(compose("cannot give {} to {}", path, owner.name));
}

Result<void> set_streams(const Bundle& bundle, const User& owner, gid_t group, mode_t mode) {
  for (const JobStream which : {JobStream::Output, JobStream::Error}) {
    const std::string path = bundle.stream(which);
    const bool set =
        ::chown(path.c_str(), number(owner.uid), group) == 0 && ::chmod(path.c_str(), mode) == 0;
    if (!set && errno != ENOENT) return fail_errno("cannot set the owner of " + path);
  }
  return {};
}

}  // namespace

Result<void> check_isolation(const wire::Launch& launch, const FencePlan& plan) {
  if (!launch.root) return {};
  if (!plan.may_mount) {
    return fail(
        "{} takes mounts, and this node's agent may make none; it must run as root, on "
        "Linux 5.12 or later",
        launch.sealed_owner ? "a sealed queue" : "--root");
  }
  const User& user = launch.job.owner;
  if (launch.sealed_owner && (os::find_account(user.uid) || ::getgrgid(user.gid) != nullptr)) {
    return fail(
        "the pseudo-user's number, {}, is a user's or a group's on this node; ask an admin "
        "to choose other uids in [sealing]",
        number(user.uid));
  }
  return {};
}

Result<void> seal_process() {
  std::vector<sock_filter> filter = keyring_filter();
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  // Without the flag, older kernels slow a filtered process down to guard it against Spectre.
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) !=
          0) {
    return fail_errno("cannot seal the job");
  }
  return {};
}

Result<void> lend_bundle(const Bundle& bundle, const User& owner, const User& pseudo_user) {
  if (::chown(bundle.files().c_str(), number(pseudo_user.uid), pseudo_user.gid) != 0) {
    return fail_errno("cannot set the owner of " + bundle.files());
  }
  return set_streams(bundle, owner, pseudo_user.gid, 0660);
}

Result<void> enter_for_stage_out(const Fence& fence, const Bundle& bundle) {
  const Result<os::Descriptor> files = os::open_file(bundle.files(), O_PATH | O_DIRECTORY);
  if (!files) return pass_on(files);
  const auto mounts = [] { return os::read_link("/proc/self/ns/mnt").value_or(""); };
  const std::string nodes = mounts();
  if (Result<void> entered = fence.enter_mounts(); !entered) return entered;
  if (mounts() == nodes) return fail("nothing was staged out, since the job did not start");
  // The job's links are followed, and through /proc/self one could lead out of its root.
  if (::umount2("/proc", MNT_DETACH) != 0 || ::fchdir(files->get()) != 0) {
    return fail_errno("cannot enter the job's root to stage out");
  }
  return {};
}

Result<void> reclaim_bundle(const Bundle& bundle, const User& owner) {
  return set_streams(bundle, owner, owner.gid, 0600).and_then([&] {
    return give_tree(bundle.files(), owner);
  });
}

}  // namespace rota::node

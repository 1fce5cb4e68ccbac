#include "node/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>

#include "node/cgroup_files.h"
#include "os/files.h"

namespace rota::node {
namespace {

bpf_insn instruction(int code, int target, int source, std::size_t offset, std::uint32_t value) {
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(target),
          static_cast<std::uint8_t>(source), static_cast<std::int16_t>(offset),
          static_cast<std::int32_t>(value)};
}

// Returns 0 for one of `devices`, and 1 for any other.
std::vector<bpf_insn> filter_program(const std::vector<CharacterDevice>& devices) {
  enum Register : std::uint8_t { Verdict, Context, Type, Major, Minor };
  std::vector<bpf_insn> program;
  const auto load = [&program](Register target, std::size_t offset) {
    program.push_back(instruction(BPF_LDX | BPF_MEM | BPF_W, target, Context, offset, 0));
  };
  const auto skip_unless = [&program](Register held, std::uint32_t value, std::size_t count) {
    program.push_back(instruction(BPF_JMP | BPF_JNE | BPF_K, held, 0, count, value));
  };
  const auto answer = [&program](std::uint32_t verdict) {
    program.push_back(instruction(BPF_ALU64 | BPF_MOV | BPF_K, Verdict, 0, 0, verdict));
    program.push_back(instruction(BPF_JMP | BPF_EXIT, 0, 0, 0, 0));
  };
  load(Type, offsetof(bpf_cgroup_dev_ctx, access_type));
  load(Major, offsetof(bpf_cgroup_dev_ctx, major));
  load(Minor, offsetof(bpf_cgroup_dev_ctx, minor));
  program.push_back(instruction(BPF_ALU | BPF_AND | BPF_K, Type, 0, 0, 0xffff));
  for (const CharacterDevice& device : devices) {
    skip_unless(Type, BPF_DEVCG_DEV_CHAR, 4);
    skip_unless(Major, device.major_number, 3);
    skip_unless(Minor, device.minor_number, 2);
    answer(0);
  }
  answer(1);
  return program;
}

// The kernel refuses a request unless all of its unused bytes are zero.
template <typename Fill>
int call_bpf(bpf_cmd command, Fill fill) {
  bpf_attr request{};
  std::memset(&request, 0, sizeof request);
  fill(request);
  return static_cast<int>(::syscall(SYS_bpf, command, &request, sizeof request));
}

Result<void> attach_filter(const std::string& path, const std::vector<bpf_insn>& program) {
  const Result<os::Descriptor> folder = os::open_file(path, O_RDONLY | O_DIRECTORY);
  if (!folder) return pass_on(folder);
  const os::Descriptor loaded{call_bpf(BPF_PROG_LOAD, [&program](bpf_attr& request) {
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insn_cnt = static_cast<std::uint32_t>(program.size());
    request.insns = reinterpret_cast<std::uintptr_t>(program.data());
    request.license = reinterpret_cast<std::uintptr_t>("");
  })};
  if (!loaded) return fail_errno("cannot load the BPF program that fences GPUs");
  const int attached = call_bpf(BPF_PROG_ATTACH, [&](bpf_attr& request) {
    request.target_fd = folder->get();
    request.attach_bpf_fd = loaded.get();
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
  });
  if (attached != 0) return fail_errno("cannot fence the GPUs of " + path);
  return {};
}

}  // namespace

Result<void> bar_devices(const CgroupFolder& folder, const std::vector<CharacterDevice>& devices) {
  if (folder.unified) return attach_filter(folder.path, filter_program(devices));
  for (const CharacterDevice& device : devices) {
    const std::string rule = compose("c {}:{} rwm", device.major_number, device.minor_number);
    if (Result<void> set = write_setting(folder.path, "devices.deny", rule); !set) return set;
  }
  return {};
}

}  // namespace rota::node

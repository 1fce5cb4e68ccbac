#include "os/machine.h"

#include <sched.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <map>

#include "model/text.h"
#include "os/files.h"

namespace rota::os {
namespace {

std::int32_t count_cpus() {
  std::array<cpu_set_t, 8> allowed{};  // One set holds only 1024.
  if (::sched_getaffinity(0, sizeof allowed, allowed.data()) == 0) {
    return CPU_COUNT_S(sizeof allowed, allowed.data());
  }
  return static_cast<std::int32_t>(::sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace

std::vector<std::string> gpu_devices() {
  constexpr std::string_view kPrefix = "nvidia";
  std::map<std::uint64_t, std::string> numbered;
  for (const std::string& name : list_directory("/dev").value_or(std::vector<std::string>{})) {
    if (!name.starts_with(kPrefix)) continue;
    if (const auto number = parse_unsigned(name.substr(kPrefix.size()))) numbered[*number] = name;
  }
  std::vector<std::string> paths;
  paths.reserve(numbered.size());
  for (const auto& [number, name] : numbered) paths.push_back("/dev/" + name);
  return paths;
}

Resources detect_resources() {
  constexpr std::int64_t kMebibyte = std::int64_t{1} << 20U;
  return {.cpus = count_cpus(),
          .gpus = static_cast<std::int32_t>(gpu_devices().size()),
          .memory = std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE) / kMebibyte};
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string boot_id() {
  return std::string{trim(read_file("/proc/sys/kernel/random/boot_id").value_or(""))};
}

std::uint64_t random_number() {
  std::uint64_t value = 0;
  while (::getrandom(&value, sizeof value, 0) < 0) ROTA_ASSERT(errno == EINTR);
  return value;
}

}  // namespace rota::os

// The topics about a host's hardware and file systems.
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "check/probe/host.h"
#include "check/probe/topics.h"
#include "model/text.h"
#include "model/version.h"
#include "os/files.h"

namespace rota::check::probe {
namespace {

// The values of a file's lines "KEY : VALUE", or with another `sign`.
Words values_of(const std::string& text, std::string_view key, char sign = ':') {
  Words values;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t at = line.find(sign);
    if (at != std::string_view::npos && trim(line.substr(0, at)) == key) {
      values.emplace_back(trim(line.substr(at + 1)));
    }
  }
  return values;
}

std::string first_value(const std::string& text, std::string_view key, char sign = ':') {
  const Words values = values_of(text, key, sign);
  return values.empty() ? "" : values.front();
}

std::uint64_t leading_number(std::string_view text) {
  return parse_unsigned(take_while(text, "0123456789")).value_or(0);
}

void add_processors(Facts& facts) {
  const std::string info = text_in("/proc/cpuinfo");
  const Words sockets = values_of(info, "physical id");
  const Words cores = values_of(info, "core id");
  const std::size_t threads = values_of(info, "processor").size();
  std::set<std::string> distinct_cores;
  for (std::size_t i = 0; i < std::min(sockets.size(), cores.size()); ++i) {
    distinct_cores.insert(sockets[i] + ":" + cores[i]);
  }
  const std::set<std::string> distinct_sockets(sockets.begin(), sockets.end());
  facts["processor"] = first_value(info, "model name") + first_value(info, "CPU part");
  facts["flags"] = first_value(info, "flags") + first_value(info, "Features");
  facts["threads"] = std::to_string(threads);
  facts["cores"] = std::to_string(distinct_cores.empty() ? threads : distinct_cores.size());
  facts["sockets"] = std::to_string(std::max<std::size_t>(distinct_sockets.size(), 1));
  // The nominal clock where the driver tells it, since the present one follows the load.
  const std::string policy = "/sys/devices/system/cpu/cpu0/cpufreq/";
  std::uint64_t kilohertz = leading_number(text_in(policy + "base_frequency"));
  if (kilohertz == 0) kilohertz = leading_number(text_in(policy + "cpuinfo_max_freq"));
  if (kilohertz == 0) kilohertz = leading_number(first_value(info, "cpu MHz")) * 1000;
  facts["megahertz"] = std::to_string(kilohertz / 1000);
}

std::uint64_t disk_bytes() {
  std::uint64_t total = 0;
  for (const std::string& name : names_in("/sys/block")) {
    const std::string disk = "/sys/block/" + name;
    // Loop, RAID and mapped devices have no `device`, and would count a disk twice.
    if (::access((disk + "/device").c_str(), F_OK) == 0 && text_in(disk + "/removable") != "1") {
      total += leading_number(text_in(disk + "/size")) * 512;
    }
  }
  return total;
}

// Storage, network, display and accelerator cards, by vendor and device but not by revision.
std::string cards() {
  Words found;
  for (const std::string& name : names_in("/sys/bus/pci/devices")) {
    const std::string card = "/sys/bus/pci/devices/" + name;
    const bool is_virtual = ::access((card + "/physfn").c_str(), F_OK) == 0;
    if (is_virtual || !matches_any(text_in(card + "/class"), {"0x0[123b]*", "0x12*"})) continue;
    found.push_back(text_in(card + "/vendor").erase(0, 2) + ":" +
                    text_in(card + "/device").erase(0, 2));
  }
  std::ranges::sort(found);
  return join(found, " ");
}

void add_interfaces(Facts& facts) {
  Words all;
  std::map<std::string, std::string> sizes;
  for (const auto& [address, interface] : own_addresses()) {
    all.push_back(address);
    sizes[interface] = text_in("/sys/class/net/" + interface + "/mtu");
    facts["megabits " + address] = text_in("/sys/class/net/" + interface + "/speed");
  }
  Words packet_sizes;
  for (const auto& [interface, size] : sizes)
    packet_sizes.push_back(compose("{}={}", interface, size));
  facts["addresses"] = join(all, " ");
  facts["mtu"] = join(packet_sizes, " ");
}

}  // namespace

Result<Facts> system_facts(const Question& /*question*/) {
  utsname kernel{};
  if (::uname(&kernel) != 0) return fail_errno("uname");
  std::string distribution = first_value(text_in("/etc/os-release"), "PRETTY_NAME", '=');
  std::erase(distribution, '"');
  Facts facts{
      {"kernel", kernel.release},
      {"architecture", kernel.machine},
      {"distribution", distribution},
      {"rota", std::string{version()}},
      {"memory",
       std::to_string(leading_number(first_value(text_in("/proc/meminfo"), "MemTotal")) / 1024)},
      {"disks", std::to_string(disk_bytes() >> 20U)},
      {"cards", cards()},
  };
  if (const Result<std::string> mounts = os::read_link("/proc/self/ns/mnt")) {
    facts["view"] = compose("{} {}", text_in("/proc/sys/kernel/random/boot_id"), *mounts);
  }
  add_processors(facts);
  add_interfaces(facts);
  return facts;
}

Result<Facts> mounts(const Question& question) {
  Facts facts;
  Words automatic;
  for (const auto& [point, mount] : mount_table()) {
    // What an automounter has mounted just now depends on who has looked.
    if (matches_any(point, question.words) || matches_any(point, automatic)) continue;
    if (mount.type == "autofs") automatic.push_back(point + "/*");
    const bool served = is_network_type(mount.type) && mount.type != "autofs";
    facts[point] = compose("a {}mount of {}{}", mount.read_only ? "read-only " : "", mount.type,
                           served ? " from " + mount.source : "");
  }
  return facts;
}

Result<Facts> space(const Question& question) {
  Facts facts;
  const auto table = mount_table();
  for (const std::string& folder : question.words) {
    const std::string real = real_path(folder);
    std::string type;
    for (const auto& [point, mount] : table) {
      if (is_within(real, point)) type = mount.type;
    }
    struct statvfs sizes {};
    if (matches_any(type, {"tmpfs", "ramfs", "rootfs", "overlay"}) ||
        ::statvfs(real.c_str(), &sizes) != 0) {
      continue;
    }
    facts[folder] = std::to_string(sizes.f_blocks * sizes.f_frsize);
  }
  return facts;
}

}  // namespace rota::check::probe

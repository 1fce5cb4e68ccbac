#include "node/agent/devices/inventory.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/poll_set.h"
#include "os/processes.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostListedProcesses = 1000;  // Of a node, so that the answer fits.
constexpr Duration kEndingTime = std::chrono::seconds{5};

DeviceStatus* find_same(std::vector<DeviceStatus>& known, const DeviceStatus& device) {
  const auto found = std::ranges::find(known, device.files, &DeviceStatus::files);
  return found == known.end() ? nullptr : &*found;
}

std::unique_ptr<DeviceDriver> open_driver(DeviceInventory& inventory, const std::string& node) {
  inventory.by_nvml = false;
  if (inventory.declared) return open_declared(*inventory.declared, node);
  if (std::unique_ptr<DeviceDriver> nvml = open_nvml()) {
    inventory.by_nvml = true;
    return nvml;
  }
  DeclaredDevices files;
  for (std::string& file : os::gpu_devices()) files.files.push_back({std::move(file)});
  return open_declared(std::move(files), node);
}

std::vector<DeviceProcess> processes_for(const DeviceOrder& order, DeviceDriver& driver,
                                         const DeviceStatus& device) {
  std::vector<DeviceProcess> found;
  for (DeviceProcess& process : driver.processes(device)) {
    const std::string folder = compose("/proc/{}", process.pid);
    struct stat status {};
    if (process.pid <= 1 || ::stat(folder.c_str(), &status) != 0) continue;
    process.user = UserId{status.st_uid};
    if (order.only_user.value_or(process.user) != process.user) continue;
    process.command = trim(os::read_file(folder + "/comm").value_or(""));
    found.push_back(std::move(process));
  }
  return found;
}

Result<std::uint32_t> end_processes_on(const DeviceOrder& order, DeviceDriver& driver,
                                       const DeviceStatus& device) {
  std::vector<pid_t> killed;
  for (const DeviceProcess& process : processes_for(order, driver, device)) {
    if (::kill(process.pid, SIGKILL) == 0) {
      killed.push_back(process.pid);
    } else if (errno != ESRCH) {
      return fail_errno(compose("cannot end process {}", process.pid));
    }
  }
  const os::Instant deadline = os::Clock::now() + kEndingTime;
  for (const pid_t process : killed) {
    while (!os::process_status(process).value_or(os::ProcessStatus{.dead = true}).dead) {
      if (os::Clock::now() > deadline) return fail("process {} was killed, but lives on", process);
      std::this_thread::sleep_for(Duration{5});
    }
  }
  return static_cast<std::uint32_t>(killed.size());
}

Result<std::uint32_t> carry_out(const DeviceOrder& order, DeviceDriver& driver,
                                const DeviceStatus& device) {
  if (order.action == DeviceAction::EndProcesses) return end_processes_on(order, driver, device);
  // A job keeps its device in working order until it ends.
  const bool held = std::ranges::count(order.held, device.id) > 0;
  if (order.action == DeviceAction::Disable && held) return 0;
  return driver.control(order.action, device).map([] { return 0U; });
}

}  // namespace

void DeviceInventory::merge(std::vector<DeviceStatus> seen, const std::string& now,
                            const std::string& node_name) {
  for (DeviceStatus& device : seen) {
    const DeviceStatus* before = find_same(devices, device);
    if (device.id.empty() && before != nullptr) device.id = before->id;
  }
  if (std::exchange(boot, now) != now) devices.clear();
  for (DeviceStatus& device : devices) {
    device = {.id = device.id,
              .kind = device.kind,
              .model = device.model,
              .files = device.files,
              .readiness = Readiness::Lost,
              .reason = "it has vanished"};
  }
  for (DeviceStatus& device : seen) {
    DeviceStatus* place = find_same(devices, device);
    (place != nullptr ? *place : devices.emplace_back()) = std::move(device);
  }
  for (auto device = devices.begin(); device != devices.end(); ++device) {
    device->index = static_cast<std::uint32_t>(device - devices.begin());
    if (device->id.empty() ||
        std::ranges::count(devices.begin(), device, device->id, &DeviceStatus::id) > 0) {
      device->id = compose("{}-{}{}", node_name, device->kind, device->index);
    }
  }
}

Result<DeviceInventory> attend_to_devices(DeviceInventory inventory,
                                          const std::optional<DeviceOrder>& order,
                                          const std::string& node_name) {
  const std::unique_ptr<DeviceDriver> driver = open_driver(inventory, node_name);
  inventory.merge(driver->look(), os::boot_id(), node_name);
  if (!order) return inventory;
  const auto is_named = [&order](const DeviceStatus& device) {
    return std::ranges::count(order->devices, device.id) > 0;
  };
  if (order->action != DeviceAction::Show) {
    std::vector<std::uint32_t> ended;
    for (const DeviceStatus& device : inventory.devices) {
      const Result<std::uint32_t> done = is_named(device) ? carry_out(*order, *driver, device) : 0;
      if (!done) {
        return fail(ErrorKind::System, "device {}: {}", device.index, done.error().message);
      }
      ended.push_back(*done);
    }
    inventory.merge(driver->look(), inventory.boot, node_name);
    for (std::size_t index = 0; index < ended.size(); ++index) {
      inventory.devices[index].ended = ended[index];
    }
  }
  for (DeviceStatus& device : inventory.devices) {
    if (is_named(device)) device.processes = processes_for(*order, *driver, device);
    device.processes.resize(
        std::min(device.processes.size(), kMostListedProcesses / inventory.devices.size()));
  }
  return inventory;
}

}  // namespace rota::node

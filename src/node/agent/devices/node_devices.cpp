#include "node/agent/devices/node_devices.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "model/codec.h"
#include "model/time_text.h"
#include "node/agent/log.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::node {
namespace {

// The device files may not exist before NVML has been started once.
bool has_nvidia_driver() {
  return ::access("/proc/driver/nvidia", F_OK) == 0 || !os::gpu_devices().empty();
}

}  // namespace

NodeDevices::NodeDevices(wire::EventLoop& loop, Setup setup)
    : loop_(loop), setup_(std::move(setup)) {
  const std::string kept = os::read_file(setup_.directory + "/devices").value_or("");
  if (setup_.counted_only || kept.empty()) return;
  inventory_ = codec::decode<DeviceInventory>(kept).value_or(DeviceInventory{});
}

// Returns whether the declaration has changed.
bool NodeDevices::take_settings(const SiteSettings& site) {
  interval_ = site.health.interval;
  timeout_ = site.health.timeout;
  std::optional<DeclaredDevices> declared;
  for (const DeclaredDevices& entry : site.devices) {
    if (std::ranges::count(entry.nodes, setup_.node_name) > 0) declared = entry;
  }
  if (declared) declared->nodes.clear();
  if (codec::encode(declared) == codec::encode(inventory_.declared)) return false;
  inventory_.declared = std::move(declared);
  inventory_.boot.clear();
  return true;
}

void NodeDevices::start(const SiteSettings& site, wire::Task on_ready) {
  on_ready_ = std::move(on_ready);
  take_settings(site);
  look();
}

void NodeDevices::configure(const SiteSettings& site) {
  const Duration before = interval_;
  if (take_settings(site) || interval_ != before) look();
}

void NodeDevices::look() {
  timer_.reset();
  const bool any = inventory_.declared ||
                   (!setup_.counted_only && (!inventory_.devices.empty() || has_nvidia_driver()));
  if (!any && !inventory_.devices.empty()) adopt({});
  // Another look would only hang beside the last.
  if (!any || (errand_ && errand_->stuck())) return rest();
  errand_ = std::make_unique<Errand>(
      loop_, [this] { return work(std::nullopt); }, timeout_,
      [this](const ErrandResult& result) { on_look(result); });
}

void NodeDevices::on_look(const ErrandResult& result) {
  Result<DeviceInventory> latest = codec::decode<DeviceInventory>(result.output);
  if (!latest) {
    latest = inventory_;
    for (DeviceStatus& device : latest->devices) {
      device.readiness = Readiness::Lost;
      device.reason = result.timed_out
                          ? compose("its driver did not answer in {}", format_duration(timeout_))
                          : result.error.value_or(Error{"its driver crashed"}).message;
    }
  }
  adopt(std::move(*latest));
  rest();
}

void NodeDevices::rest() {
  timer_ = loop_.after(interval_, [this] { look(); });
  if (on_ready_) std::exchange(on_ready_, nullptr)();
}

void NodeDevices::adopt(DeviceInventory latest) {
  // It was made under another configuration.
  if (codec::encode(latest.declared) != codec::encode(inventory_.declared)) return;
  const std::vector<DeviceFinding> before = findings();
  const bool same_list = latest.boot == inventory_.boot && latest.by_nvml == inventory_.by_nvml;
  inventory_ = std::move(latest);
  for (DeviceStatus& device : inventory_.devices) device.processes.clear();
  if (same_list && findings() == before) return;
  const Result<void> kept =
      os::replace_file(setup_.directory + "/devices", codec::encode(inventory_), 0644);
  if (!kept) log_warning(kept.error().message);
  setup_.on_change();
}

std::vector<DeviceFinding> NodeDevices::findings() const {
  std::vector<DeviceFinding> found;
  found.reserve(inventory_.devices.size());
  for (const DeviceStatus& device : inventory_.devices) {
    found.push_back({device.id, device.kind, device.reason});
  }
  return found;
}

GivenDevices NodeDevices::given(const std::vector<std::uint32_t>& indices) const {
  GivenDevices given;
  if (inventory_.declared) {
    given.variable = inventory_.declared->variable;
    given.renumbered = inventory_.declared->renumbered;
  }
  for (const std::uint32_t index : indices) {
    if (!inventory_.declared && index < setup_.counted_names.size()) {
      given.names.push_back(setup_.counted_names[index]);
      continue;
    }
    if (index >= inventory_.devices.size()) return {};
    given.ids.push_back(inventory_.devices[index].id);
    // CUDA's numbers need not be NVML's, but it takes the ids.
    given.names.push_back(inventory_.by_nvml ? given.ids.back() : std::to_string(index));
  }
  return given;
}

std::vector<std::string> NodeDevices::other_files(const std::vector<std::uint32_t>& indices) const {
  std::vector<std::vector<std::string>> all;
  all.reserve(inventory_.devices.size());
  for (const DeviceStatus& device : inventory_.devices) all.push_back(device.files);
  if (all.empty()) {
    for (std::string& file : os::gpu_devices()) all.push_back({std::move(file)});
  }
  std::vector<std::string> others;
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    if (std::ranges::count(indices, index) > 0) continue;
    others.insert(others.end(), all[index].begin(), all[index].end());
  }
  return others;
}

Result<void> NodeDevices::work(const std::optional<DeviceOrder>& order) const {
  // A driver may print, and only the answer must reach the agent.
  const os::Descriptor answer{::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(STDIN_FILENO, stream);
  const Result<DeviceInventory> latest = attend_to_devices(inventory_, order, setup_.node_name);
  if (!latest) return pass_on(latest);
  return os::write_all(answer.get(), codec::encode(*latest));
}

void NodeDevices::conclude(wire::OperationResult& result) {
  Result<DeviceInventory> latest = codec::decode<DeviceInventory>(std::exchange(result.output, {}));
  if (latest) {
    result.devices = latest->devices;
    return adopt(std::move(*latest));
  }
  if (!result.error) result.error = Error{"the devices' driver crashed", ErrorKind::System};
  look();
}

}  // namespace rota::node

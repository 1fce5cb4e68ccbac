// NVIDIA's GPUs. The few calls of NVML are declared here, as its header nvml.h has them, so that
// Rota builds and runs without it.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/text.h"
#include "node/agent/devices/driver.h"
#include "os/machine.h"

namespace rota::node {
namespace {

using NvmlHandle = void*;

enum NvmlCode : std::uint8_t {
  NvmlSuccess = 0,
  NvmlNotSupported = 3,
  NvmlNoPermission = 4,
  NvmlInsufficientSize = 7,
  NvmlFunctionNotFound = 13,
};
enum NvmlComputeMode : std::uint8_t { NvmlDefault = 0, NvmlProhibited = 2 };
constexpr int kNvmlUnknownPerformance = 32;
constexpr unsigned kNvmlTextBytes = 96;

struct NvmlPlace {
  std::array<char, 16> old_text;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned model;
  unsigned subsystem;
  std::array<char, 32> text;
};
struct NvmlMemory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};
struct NvmlUtilisation {
  unsigned gpu;
  unsigned memory;
};
struct NvmlProcess {
  unsigned pid;
  unsigned long long memory;  // All ones if it is not known.
  unsigned gpu_instance;
  unsigned compute_instance;
};

Mebibytes in_mebibytes(unsigned long long bytes) { return static_cast<Mebibytes>(bytes >> 20U); }

class NvmlDriver final : public DeviceDriver {
 public:
  explicit NvmlDriver(void* library) : library_(library), started_(call("nvmlInit_v2")) {}

  std::vector<DeviceStatus> look() override {
    // The order of the bus is CUDA's with CUDA_DEVICE_ORDER=PCI_BUS_ID, and survives a reboot.
    std::multimap<std::array<unsigned, 3>, DeviceStatus> by_place;
    unsigned count = 0;
    int code = started_ != NvmlSuccess ? started_ : call("nvmlDeviceGetCount_v2", &count);
    for (unsigned index = 0; index < count; ++index) {
      NvmlHandle handle = nullptr;
      unsigned minor = 0;
      int found = call("nvmlDeviceGetHandleByIndex_v2", index, &handle);
      if (found == NvmlSuccess) found = call("nvmlDeviceGetMinorNumber", handle, &minor);
      if (found != NvmlSuccess) {
        code = found;
        continue;
      }
      NvmlPlace place{};
      call("nvmlDeviceGetPciInfo_v3", handle, &place);
      const std::string file = compose("/dev/nvidia{}", minor);
      handles_[file] = handle;
      by_place.emplace(std::array{place.domain, place.bus, place.device}, describe(handle, file));
    }
    std::vector<DeviceStatus> devices;
    for (auto& entry : by_place) devices.push_back(std::move(entry.second));
    for (const std::string& file : os::gpu_devices()) {
      const auto has_file = [&](const DeviceStatus& device) { return device.files[0] == file; };
      if (std::ranges::any_of(devices, has_file)) continue;
      devices.push_back({.kind = std::string{kGpuKind},
                         .files = {file},
                         .readiness = Readiness::Lost,
                         .reason = code == NvmlSuccess ? "NVML does not list it" : words(code)});
    }
    return devices;
  }

  std::vector<DeviceProcess> processes(const DeviceStatus& device) override {
    std::map<std::int32_t, DeviceProcess> by_pid;
    for (const char* kind : {"Compute", "Graphics"}) {
      for (const NvmlProcess& process : list(kind, handle_of(device))) {
        const auto pid = static_cast<std::int32_t>(process.pid);
        by_pid[pid].pid = pid;
        if (process.memory != ~0ULL) by_pid[pid].memory = in_mebibytes(process.memory);
      }
    }
    std::vector<DeviceProcess> found;
    found.reserve(by_pid.size());
    for (auto& entry : by_pid) found.push_back(std::move(entry.second));
    return found;
  }

  Result<void> control(DeviceAction action, const DeviceStatus& device) override {
    if (action == DeviceAction::Reset) return reset(device);
    const bool disable = action == DeviceAction::Disable;
    NvmlHandle handle = handle_of(device);
    int mode = -1;
    if (handle != nullptr) call("nvmlDeviceGetComputeMode", handle, &mode);
    // Any other mode is the site's choice, which activating could not bring back.
    if (mode != (disable ? NvmlDefault : NvmlProhibited)) return {};
    const int code =
        call("nvmlDeviceSetComputeMode", handle, int{disable ? NvmlProhibited : NvmlDefault});
    const bool optional = disable && (code == NvmlNotSupported || code == NvmlNoPermission);
    if (code == NvmlSuccess || optional) return {};
    return fail(ErrorKind::System, "cannot set its compute mode: {}", words(code));
  }

 private:
  template <typename... Arguments>
  int call(const std::string& name, Arguments... arguments) const {
    void* symbol = ::dlsym(library_, name.c_str());
    if (symbol == nullptr) return NvmlFunctionNotFound;
    return reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...);
  }

  std::string words(int code) const {
    void* symbol = ::dlsym(library_, "nvmlErrorString");
    if (symbol == nullptr) return compose("NVML's error {}", code);
    return compose("NVML says: {}", reinterpret_cast<const char* (*)(int)>(symbol)(code));
  }

  std::string text_of(const char* name, NvmlHandle handle) const {
    std::array<char, kNvmlTextBytes + 1> text{};
    return call(name, handle, text.data(), kNvmlTextBytes) == NvmlSuccess ? text.data() : "";
  }

  NvmlHandle handle_of(const DeviceStatus& device) const {
    const auto found = handles_.find(device.files.front());
    return found == handles_.end() ? nullptr : found->second;
  }

  DeviceStatus describe(NvmlHandle handle, const std::string& file) const {
    DeviceStatus device{.id = text_of("nvmlDeviceGetUUID", handle),
                        .kind = std::string{kGpuKind},
                        .model = text_of("nvmlDeviceGetName", handle),
                        .files = {file}};
    const auto lose = [&device](std::string reason) {
      device.readiness = Readiness::Lost;
      device.reason = std::move(reason);
    };
    const auto ask = [&](const char* name, auto* answer) {
      const int code = call(name, handle, answer);
      const bool unreported =
          code == NvmlNotSupported || code == NvmlNoPermission || code == NvmlFunctionNotFound;
      if (code != NvmlSuccess && !unreported) lose(words(code));
      return code == NvmlSuccess;
    };
    if (NvmlMemory memory{}; ask("nvmlDeviceGetMemoryInfo", &memory)) {
      device.memory_used = in_mebibytes(memory.used);
      device.memory_total = in_mebibytes(memory.total);
    }
    if (NvmlUtilisation use{}; ask("nvmlDeviceGetUtilizationRates", &use)) {
      device.utilisation = use.gpu;
    }
    if (int state = 0;
        ask("nvmlDeviceGetPerformanceState", &state) && state != kNvmlUnknownPerformance) {
      device.power_state = compose("P{}", state);
    }
    // A broken sensor does not keep a GPU from working.
    if (unsigned power = 0; call("nvmlDeviceGetPowerUsage", handle, &power) == NvmlSuccess) {
      device.milliwatts = power;
    }
    if (int mode = 0; ask("nvmlDeviceGetComputeMode", &mode) && mode == NvmlProhibited) {
      lose("its compute mode is prohibited; `rota device activate` lifts that");
    }
    return device;
  }

  std::vector<NvmlProcess> list(const char* kind, NvmlHandle handle) const {
    constexpr unsigned kSpare = 16;  // For those that start between two calls.
    if (handle == nullptr) return {};
    for (const char* version : {"v3", "v2"}) {
      const std::string name = compose("nvmlDeviceGet{}RunningProcesses_{}", kind, version);
      std::vector<NvmlProcess> found;
      unsigned count = 0;
      int code = NvmlInsufficientSize;
      while (code == NvmlInsufficientSize) {
        count += kSpare;
        found.resize(count);
        code = call(name, handle, &count, found.data());
      }
      found.resize(code == NvmlSuccess ? count : 0);
      if (code != NvmlFunctionNotFound) return found;
    }
    return {};
  }

  // NVML has no public call for it, and the reset fails while anybody has the GPU open.
  Result<void> reset(const DeviceStatus& device) {
    if (started_ == NvmlSuccess) call("nvmlShutdown");
    handles_.clear();
    const Result<std::string> said =
        run_device_command({"nvidia-smi", "--gpu-reset", "-i", device.id}, {}, kDeviceControlTime);
    started_ = call("nvmlInit_v2");
    if (!said) return pass_on(said);
    return {};
  }

  void* library_;
  int started_;
  std::map<std::string, NvmlHandle> handles_;  // By device file.
};

}  // namespace

std::unique_ptr<DeviceDriver> open_nvml() {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr : std::make_unique<NvmlDriver>(library);
}

}  // namespace rota::node

// Devices that are known by their files, and by the site's commands if it has any.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "model/text.h"
#include "model/time_text.h"
#include "node/agent/devices/driver.h"
#include "os/files.h"
#include "os/processes.h"
#include "os/spawn.h"

namespace rota::node {
namespace {

constexpr Duration kStatusTime = std::chrono::seconds{10};
constexpr std::size_t kLongestValue = 128;
constexpr std::size_t kMostCommandOutput = std::size_t{64} << 10U;

std::string short_line(std::string_view text) {
  text = trim(text);
  return printable(trim(text.substr(0, std::min(text.find('\n'), kLongestValue))));
}

std::optional<std::uint32_t> scaled_up_to(std::string_view text, std::uint64_t scale,
                                          std::uint32_t most) {
  const std::optional<std::uint64_t> value = parse_scaled(text, scale);
  if (!value || *value > most) return std::nullopt;
  return static_cast<std::uint32_t>(*value);
}

std::optional<Mebibytes> memory_or_none(std::string_view text) {
  const Result<Mebibytes> size = parse_memory(text);
  return size ? std::optional{*size} : std::nullopt;
}

std::optional<dev_t> device_number(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) return std::nullopt;
  return status.st_rdev;
}

// Only links into /dev are followed: another may lead into a file system that hangs.
bool has_open(pid_t process, const std::set<dev_t>& numbers) {
  const std::string folder = compose("/proc/{}/fd/", process);
  return std::ranges::any_of(os::list_directory(folder).value_or(std::vector<std::string>{}),
                             [&](const auto& name) {
                               if (!os::read_link(folder + name).value_or("").starts_with("/dev/"))
                                 return false;
                               const std::optional<dev_t> number = device_number(folder + name);
                               return number && numbers.contains(*number);
                             });
}

class DeclaredDriver final : public DeviceDriver {
 public:
  DeclaredDriver(DeclaredDevices declared, std::string node_name)
      : declared_(std::move(declared)), node_name_(std::move(node_name)) {}

  std::vector<DeviceStatus> look() override {
    std::vector<DeviceStatus> devices;
    for (std::uint32_t index = 0; index < declared_.files.size(); ++index) {
      DeviceStatus& device = devices.emplace_back(
          DeviceStatus{.index = index, .kind = declared_.kind, .files = declared_.files[index]});
      if (const Result<void> asked = ask(device); !asked) {
        device.readiness = Readiness::Lost;
        device.reason = asked.error().message;
      }
      if (index < declared_.ids.size()) device.id = declared_.ids[index];
    }
    return devices;
  }

  std::vector<DeviceProcess> processes(const DeviceStatus& device) override {
    std::set<dev_t> numbers;
    for (const std::string& file : device.files) {
      if (const std::optional<dev_t> number = device_number(file)) numbers.insert(*number);
    }
    std::vector<DeviceProcess> found;
    for (const pid_t process : os::all_processes()) {
      if (has_open(process, numbers)) found.push_back({.pid = process});
    }
    return found;
  }

  Result<void> control(DeviceAction action, const DeviceStatus& device) override {
    const std::vector<std::string>& command = command_for(action);
    if (command.empty() && action == DeviceAction::Reset) {
      return fail("nothing here can reset it; give [[devices]] a reset command");
    }
    if (command.empty()) return {};
    return run(command, device, kDeviceControlTime).map([](const std::string&) {});
  }

 private:
  const std::vector<std::string>& command_for(DeviceAction action) const {
    if (action == DeviceAction::Reset) return declared_.reset;
    return action == DeviceAction::Disable ? declared_.disable : declared_.activate;
  }

  Result<std::string> run(const std::vector<std::string>& command, const DeviceStatus& device,
                          Duration patience) const {
    return run_device_command(
        command,
        {"ROTA_NODE=" + node_name_, compose("ROTA_DEVICE_INDEX={}", device.index),
         "ROTA_DEVICE_FILE=" + device.files.front()},
        patience);
  }

  Result<void> ask(DeviceStatus& device) const {
    for (const std::string& file : device.files) {
      if (!device_number(file)) return fail("{} is missing, or is no character device", file);
    }
    if (declared_.status.empty()) return {};
    return run(declared_.status, device, kStatusTime).map([&device](const std::string& text) {
      read_status_lines(text, device);
    });
  }

  DeclaredDevices declared_;
  std::string node_name_;
};

}  // namespace

std::unique_ptr<DeviceDriver> open_declared(DeclaredDevices declared, std::string node_name) {
  return std::make_unique<DeclaredDriver>(std::move(declared), std::move(node_name));
}

void read_status_lines(std::string_view text, DeviceStatus& device) {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string name = lower_case(trim(line.substr(0, equals)));
    std::string value = short_line(line.substr(equals + 1));
    if (name == "utilisation" || name == "utilization") {
      if (value.ends_with('%')) value.pop_back();
      device.utilisation = scaled_up_to(trim(value), 1, 100);
    } else if (name == "watts") {
      device.milliwatts = scaled_up_to(value, 1000, UINT32_MAX);
    } else if (name == "memory_used") {
      device.memory_used = memory_or_none(value);
    } else if (name == "memory_total") {
      device.memory_total = memory_or_none(value);
    } else if (name == "id") {
      std::ranges::replace(value, ',', '_');  // Ids are given in lists.
      device.id = std::move(value);
    } else if (name == "model") {
      device.model = std::move(value);
    } else if (name == "power") {
      device.power_state = std::move(value);
    }
  }
}

Result<std::string> run_device_command(const std::vector<std::string>& command,
                                       std::vector<std::string> variables, Duration patience) {
  // A file and not a pipe, which a daemon that the command starts could hold open.
  const Result<os::Descriptor> output = os::memory_file("output");
  if (!output) return pass_on(output);
  variables.emplace_back("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  const Result<pid_t> child = os::spawn({.program = command.front(),
                                         .arguments = command,
                                         .environment = std::move(variables),
                                         .descriptors = {-1, output->get(), output->get()}});
  if (!child) return pass_on(child);
  const std::optional<ExitStatus> exit = os::wait_for(*child, patience);
  if (!exit) {
    ::kill(*child, SIGKILL);
    return fail("{} did not answer in {}", command.front(), format_duration(patience));
  }
  std::string text(kMostCommandOutput, '\0');
  text.resize(std::max<ssize_t>(0, ::pread(output->get(), text.data(), text.size(), 0)));
  if (*exit == ExitStatus{}) return text;
  const std::string reason = short_line(text);
  return fail("{} failed{}", command.front(),
              reason.empty() ? compose(" with status {}", exit->shell_status()) : ": " + reason);
}

}  // namespace rota::node

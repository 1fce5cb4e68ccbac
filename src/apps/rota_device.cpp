#include "apps/rota_device.h"

#include <span>

#include "client/connection.h"

namespace {

using rota::DeviceAction;
using rota::DeviceStatus;
using rota::Result;
using Devices = std::vector<DeviceStatus>;

std::string& last_error() {
  thread_local std::string message;
  return message;
}

int code_of(const rota::Error& error) {
  last_error() = error.message;
  return ROTA_DEVICE_EINVALID - static_cast<int>(error.kind);
}
static_assert(ROTA_DEVICE_EINVALID - static_cast<int>(rota::ErrorKind::System) ==
              ROTA_DEVICE_EFAILED);

Result<Devices> order_all(const char* node, rota::DeviceOrder order) {
  Result<rota::client::Connection> cluster = rota::client::Connection::open();
  if (!cluster) return rota::pass_on(cluster);
  auto answers =
      cluster->operate({.nodes = {node != nullptr ? node : "."}, .devices = std::move(order)});
  if (!answers) return rota::pass_on(answers);
  if (answers->empty()) return {};
  if (const std::optional<rota::Error>& error = answers->front().error)
    return rota::Failure{*error};
  return std::move(answers->front().devices);
}

Result<DeviceStatus> order_one(const char* node, unsigned device, DeviceAction action,
                               const char* reason = nullptr) {
  Result<Devices> devices =
      order_all(node, {action, {std::to_string(device)}, reason != nullptr ? reason : ""});
  if (!devices) return rota::pass_on(devices);
  if (devices->empty()) return rota::fail(rota::ErrorKind::NotFound, "device {} is gone", device);
  return std::move(devices->front());
}

int result_of(const Result<DeviceStatus>& device) { return device ? 0 : code_of(device.error()); }

// `to` is all zeros.
void copy_text(const std::string& from, std::span<char> to) { from.copy(to.data(), to.size() - 1); }

std::int64_t in_bytes(std::optional<rota::Mebibytes> memory) {
  return memory ? *memory << 20U : -1;
}

}  // namespace

int rota_device_count(const char* node, unsigned* count) {
  if (count == nullptr) return code_of({"count is NULL"});
  const Result<Devices> devices = order_all(node, {});
  if (!devices) return code_of(devices.error());
  *count = static_cast<unsigned>(devices->size());
  return 0;
}

int rota_device_get_status(const char* node, unsigned device, rota_device_status* status) {
  if (status == nullptr) return code_of({"status is NULL"});
  const Result<DeviceStatus> found = order_one(node, device, DeviceAction::Show);
  if (!found) return code_of(found.error());
  *status = {
      .readiness = static_cast<std::int32_t>(found->readiness),
      .utilisation = found->utilisation ? static_cast<std::int32_t>(*found->utilisation) : -1,
      .memory_used = in_bytes(found->memory_used),
      .memory_total = in_bytes(found->memory_total),
      .milliwatts = found->milliwatts ? std::int64_t{*found->milliwatts} : -1,
      .processes = static_cast<std::int64_t>(found->processes.size())};
  copy_text(found->id, status->id);
  copy_text(found->kind, status->kind);
  copy_text(found->model, status->model);
  copy_text(found->power_state, status->power_state);
  copy_text(found->reason, status->reason);
  copy_text(found->job, status->job);
  return 0;
}

int rota_device_end_processes(const char* node, unsigned device, unsigned* ended) {
  const Result<DeviceStatus> found = order_one(node, device, DeviceAction::EndProcesses);
  if (found && ended != nullptr) *ended = found->ended;
  return result_of(found);
}

int rota_device_disable(const char* node, unsigned device, const char* reason) {
  return result_of(order_one(node, device, DeviceAction::Disable, reason));
}

int rota_device_activate(const char* node, unsigned device) {
  return result_of(order_one(node, device, DeviceAction::Activate));
}

int rota_device_reset(const char* node, unsigned device) {
  return result_of(order_one(node, device, DeviceAction::Reset));
}

const char* rota_device_error() { return last_error().c_str(); }

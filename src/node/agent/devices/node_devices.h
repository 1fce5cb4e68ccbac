// NodeDevices: the agent's side of devices. It keeps the inventory, on disk too, looks again at
// each health interval, and says which devices a job gets and which it must not open.
//
// A node with no declared devices and no NVIDIA driver starts no process for any of this.
#pragma once

#include <functional>

#include "model/site.h"
#include "node/agent/devices/inventory.h"
#include "node/agent/errand.h"
#include "wire/admin_requests.h"

namespace rota::node {

class NodeDevices {
 public:
  struct Setup {
    std::string directory;  // The agent's.
    std::string node_name;
    bool counted_only = false;  // The agent was told how many GPUs to offer.
    wire::Task on_change;
    std::vector<std::string> counted_names;  // What CUDA calls those GPUs, if not 0, 1, ...
  };

  NodeDevices(wire::EventLoop& loop, Setup setup);

  // Calls back when the first look is over.
  void start(const SiteSettings& site, wire::Task on_ready);
  void configure(const SiteSettings& site);
  std::vector<DeviceFinding> findings() const;

  GivenDevices given(const std::vector<std::uint32_t>& indices) const;
  // The device files of all but these.
  std::vector<std::string> other_files(const std::vector<std::uint32_t>& indices) const;

  // For an errand, whose result goes to conclude().
  Result<void> work(const std::optional<DeviceOrder>& order) const;
  void conclude(wire::OperationResult& result);

 private:
  bool take_settings(const SiteSettings& site);
  void look();
  void on_look(const ErrandResult& result);
  void adopt(DeviceInventory latest);
  void rest();

  wire::EventLoop& loop_;
  Setup setup_;
  Duration interval_{};
  Duration timeout_{};
  DeviceInventory inventory_;
  std::unique_ptr<Errand> errand_;
  wire::Subscription timer_;
  wire::Task on_ready_;
};

}  // namespace rota::node

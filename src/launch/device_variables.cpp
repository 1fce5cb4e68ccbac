#include "launch/device_variables.h"

#include <algorithm>
#include <numeric>

#include "model/text.h"

namespace rota::launch {
namespace {

std::vector<std::uint32_t> all_device_places(const JobSite& site) {
  std::vector<std::uint32_t> places(site.share().gpu_indices.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

std::string device_name_at(const JobSite& site, std::uint32_t place) {
  const GivenDevices& given = site.devices;
  // CUDA numbers the devices that it can open.
  if (site.sees_own_gpus_only && given.renumbered) return std::to_string(place);
  return place < given.names.size() ? given.names[place]
                                    : std::to_string(site.share().gpu_indices[place]);
}

}  // namespace

Environment device_variables(const JobSite& site) {
  return device_variables(site, all_device_places(site));
}

Environment device_variables(const JobSite& site, const std::vector<std::uint32_t>& places) {
  if (places.empty()) return {};
  const GivenDevices& given = site.devices;
  std::vector<std::string> names;
  std::vector<std::string> ids;
  for (const std::uint32_t place : places) {
    names.push_back(device_name_at(site, place));
    if (place < given.ids.size()) ids.push_back(given.ids[place]);
  }
  const bool cuda = given.variable.empty();
  Environment variables = {
      compose("{}={}", cuda ? "CUDA_VISIBLE_DEVICES" : given.variable, join(names, ","))};
  if (ids.empty()) return variables;
  variables.push_back("ROTA_JOB_DEVICES=" + join(ids, ","));
  if (cuda) variables.emplace_back("CUDA_DEVICE_ORDER=PCI_BUS_ID");
  return variables;
}

DeviceDealer::Hand DeviceDealer::deal(const JobSite& site, const Start& order) {
  const std::size_t wanted =
      order.gpus_per_task != 0 ? order.gpus_per_task : site.job().spec->shape.gpus_per_task;
  std::vector<std::uint32_t> places = all_device_places(site);
  if (wanted == 0 || places.empty()) return nullptr;
  std::erase_if(hands_, [](const auto& hand) { return hand.expired(); });
  std::vector<std::uint32_t> holders(places.size());
  for (const auto& hand : hands_) {
    for (const std::uint32_t place : *hand.lock()) ++holders[place];
  }
  std::ranges::stable_sort(places, {}, [&](std::uint32_t place) { return holders[place]; });
  places.resize(std::min(wanted, places.size()));
  std::ranges::sort(places);
  Hand hand = std::make_shared<const std::vector<std::uint32_t>>(std::move(places));
  hands_.push_back(hand);
  return hand;
}

}  // namespace rota::launch

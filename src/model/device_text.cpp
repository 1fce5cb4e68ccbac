#include "model/device_text.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace rota {
namespace {

constexpr auto kDeviceActions =
    std::to_array<std::string_view>({"show", "kill", "activate", "disable", "reset"});

}  // namespace

std::string_view readiness_name(Readiness readiness) {
  if (readiness == Readiness::Ready) return "ready";
  return readiness == Readiness::Disabled ? "disabled" : "lost";
}

std::string_view device_action_name(DeviceAction action) {
  return kDeviceActions.at(static_cast<std::size_t>(action));
}

Result<DeviceAction> parse_device_action(std::string_view text) {
  if (text == "list") return DeviceAction::Show;
  if (text == "enable") return DeviceAction::Activate;
  const auto* found = std::ranges::find(kDeviceActions, text);
  if (found != kDeviceActions.end())
    return static_cast<DeviceAction>(found - kDeviceActions.begin());
  return fail("{} is not something to do with a device{}", in_quotes(text),
              suggestion(text, {kDeviceActions.begin(), kDeviceActions.end()}));
}

}  // namespace rota

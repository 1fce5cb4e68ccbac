#include <doctest/doctest.h>

#include "config/config.h"
#include "model/saving_settings.h"
#include "refusal.h"

namespace rota::config {
namespace {

Result<Settings> with_power_saving(std::string_view keys) {
  return parse_settings(compose("[power_saving]\n{}\n", keys), "rota.toml");
}

TEST_CASE("power is saved only where the section says so") {
  CHECK(parse_settings("", "rota.toml").value().power_saving == nullptr);
  CHECK(with_power_saving("").value().power_saving->nodes.empty());
  const SavingSettings saving =
      *with_power_saving("nodes = 'n[9-10]'\nidle_time = '20m'\nboot_time = '6m'\nstay_on = 1")
           .value()
           .power_saving;
  CHECK(saving.nodes == std::vector<std::string>{"n10", "n9"});
  CHECK(saving.idle_time == std::chrono::minutes{20});
  CHECK(saving.boot_time == std::chrono::minutes{6});
  CHECK(saving.stay_on == 1);
}

TEST_CASE("a mistake in [power_saving] is refused by its key") {
  CHECK_REFUSED(with_power_saving("nodes = []"), "nodes");
  CHECK_REFUSED(with_power_saving("boot_time = '1s'"), "5s");
  CHECK_REFUSED(with_power_saving("boot_time = '2d'"), "at most \"1d\"");
  CHECK_REFUSED(with_power_saving("stay_on = -1"), "stay_on");
  CHECK_REFUSED(with_power_saving("idle_tim = '5m'"), "idle_time");
}

}  // namespace
}  // namespace rota::config

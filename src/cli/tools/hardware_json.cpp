#include "cli/tools/hardware_json.h"

#include "model/boot_settings.h"
#include "model/hardware_words.h"
#include "model/host_list.h"
#include "model/power_settings.h"
#include "model/saving_settings.h"
#include "model/topology.h"

namespace rota::cli {
namespace {

SettingsJson describe_boot(const BootSettings& boot) {
  return {{"interface", text_or_null(boot.interface)},
          {"address", text_or_null(boot.address)},
          {"subnet", text_or_null(boot.subnet)},
          {"gateway", text_or_null(boot.gateway)},
          {"name_servers", boot.name_servers},
          {"port", boot.port},
          {"image", boot.image},
          {"directory", boot.directory},
          {"layers", boot.layers},
          {"ipxe", boot.ipxe},
          {"console", text_or_null(boot.console)},
          {"kernel_arguments", boot.kernel_arguments},
          {"users", word_for(boot.users, kUserSourceWords)},
          {"time_server", text_or_null(boot.time_server)},
          {"nfs_server", text_or_null(boot.nfs_server)},
          {"exports", boot.exports},
          {"mount_options", boot.mount_options},
          {"storage_path", boot.storage_path}};
}

SettingsJson describe_threshold(const Threshold& threshold) {
  const SettingsJson kind =
      threshold.kind ? SettingsJson(word_for(*threshold.kind, kSensorKindWords)) : SettingsJson();
  return {{"kind", kind},
          {"sensor", threshold.sensor},
          {"nodes", text_or_null(format_host_list(threshold.nodes))},
          {"above", or_null(threshold.above)},
          {"below", or_null(threshold.below)},
          {"action", word_for(threshold.action, kSensorActionWords)}};
}

SettingsJson describe_power(const PowerSettings& power) {
  SettingsJson all{{"passwords", power.passwords},
                   {"user", power.user},
                   {"timeout_seconds", seconds_json(power.timeout)},
                   {"parallel", power.parallel},
                   {"cipher_suite", or_null(power.cipher_suite)},
                   {"boot", word_for(power.boot, kBootRequestWords)},
                   {"shutdown_time_seconds", seconds_json(power.shutdown_time)},
                   {"authority", text_or_null(power.authority)},
                   {"pins", power.pins},
                   {"check_certificates", power.check_certificates},
                   {"keep_consoles", power.keep_consoles},
                   {"console_folder", power.console_folder},
                   {"console_size_bytes", power.console_bytes},
                   {"sensor_interval_seconds", seconds_json(power.sensor_interval)},
                   {"readings", power.readings},
                   {"room_script", power.room_script},
                   {"batch", power.batch},
                   {"stagger_seconds", seconds_json(power.stagger)},
                   {"stage_time_seconds", seconds_json(power.stage_time)}};
  all["thresholds"] = SettingsJson::object();
  for (const Threshold& threshold : power.thresholds) {
    all["thresholds"][threshold.name] = describe_threshold(threshold);
  }
  all["stages"] = SettingsJson::object();
  for (const PowerStage& stage : power.stages) {
    all["stages"][stage.name] = {{"nodes", text_or_null(format_host_list(stage.nodes))},
                                 {"start", stage.start},
                                 {"stop", stage.stop},
                                 {"ready", stage.ready}};
  }
  return all;
}

SettingsJson describe_saving(const SavingSettings& saving) {
  return {{"nodes", text_or_null(format_host_list(saving.nodes))},
          {"idle_time_seconds", seconds_json(saving.idle_time)},
          {"boot_time_seconds", seconds_json(saving.boot_time)},
          {"stay_on", saving.stay_on}};
}

void add_topology(SettingsJson& all, const Topology& topology) {
  for (const Switch& one : topology.switches) {
    all["switches"][one.name] = {{"nodes", one.nodes}, {"switches", one.switches}};
  }
  if (topology.torus.shape.empty()) return;
  all["torus"] = {{"shape", topology.torus.shape}, {"nodes", topology.torus.nodes}};
}

}  // namespace

void add_hardware(SettingsJson& all, const Settings& settings) {
  if (settings.boot) all["boot"] = describe_boot(*settings.boot);
  if (settings.power) all["power"] = describe_power(*settings.power);
  if (settings.power_saving) all["power_saving"] = describe_saving(*settings.power_saving);
  if (settings.planner.topology) add_topology(all, *settings.planner.topology);
}

}  // namespace rota::cli

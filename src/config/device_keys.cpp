// The keys for devices, sealed jobs and root images, and what must hold among them.
#include <algorithm>
#include <array>
#include <set>

#include "config/keys.h"
#include "config/site_values.h"
#include "model/text.h"

namespace rota::config {
namespace {

constexpr std::size_t kMostDevices = 128;

Result<std::string> read_device_kind(const Value& value) {
  Result<std::string> kind = read_text(value, "fpga");
  if (const auto valid = kind.and_then(check_name); !valid) return pass_on(valid);
  return lower_case(*kind);
}

Result<std::vector<std::vector<std::string>>> read_device_files(const Value& value) {
  std::vector<const Value*> elements = {&value};
  if (const toml::array* list = value.as_array()) {
    elements.clear();
    for (const Value& element : *list) elements.push_back(&element);
  }
  if (elements.size() > kMostDevices) return fail("a node may have {} devices", kMostDevices);
  std::vector<std::vector<std::string>> devices;
  std::set<std::string> seen;
  for (const Value* element : elements) {
    Result<std::vector<std::string>> files = read_paths(*element);
    if (!files) return pass_on(files);
    if (files->empty()) return fail("a device has no file; name one, such as \"/dev/fpga0\"");
    for (const std::string& file : *files) {
      if (seen.insert(file).second) continue;
      return fail("{} is named twice; leave out a file that all jobs need", file);
    }
    devices.push_back(std::move(*files));
  }
  return devices;
}

Result<std::vector<std::string>> read_device_ids(const Value& value) {
  Result<std::vector<std::string>> ids = read_texts(value, "00:0a:35:00:01:22");
  std::set<std::string> seen;
  for (const std::string& id : ids.value_or(std::vector<std::string>{})) {
    if (id.empty() || id.size() > 128 || printable(id) != id || id.find(',') != std::string::npos) {
      return fail("{} cannot be an id; use 1 to 128 characters, and no comma", in_quotes(id));
    }
    if (!seen.insert(id).second) return fail("two devices have the id {}; give each its own", id);
  }
  return ids;
}

Result<std::string> read_variable_name(const Value& value) {
  Result<std::string> name = read_text(value, "FPGA_VISIBLE_DEVICES");
  const auto fits = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '_';
  };
  if (!name || (!name->empty() && !is_digit(name->front()) && std::ranges::all_of(*name, fits))) {
    return name;
  }
  return fail("{} cannot name a variable; use letters, digits and _", in_quotes(*name));
}

Result<std::string> read_who(const Value& value) {
  Result<std::string> who = read_text(value, "@physics");
  if (!who || *who == "*" || read_accounts(value)) return who;
  return fail(R"({} is not one user or group; write "ann", "@physics" or "*")", in_quotes(*who));
}

Result<void> read_uid_range(const Value& value, SealingSettings& sealing) {
  constexpr std::uint64_t kNobody = 65534;
  constexpr std::uint64_t kLeast = 1000;
  const Result<std::string> text = read_text(value, "700000-700999");
  if (!text) return pass_on(text);
  const std::vector<std::string_view> ends = split(*text, '-');
  const std::uint64_t first = parse_unsigned(trim(ends.front())).value_or(0);
  const std::uint64_t last = parse_unsigned(trim(ends.back())).value_or(0);
  if (ends.size() != 2 || first < kLeast || last < first || last > INT32_MAX ||
      (first <= kNobody + 1 && last >= kNobody)) {
    return fail(R"({} is not a range of spare uids; write one such as "700000-700999", from 1000 )"
                "up and without 65534 and 65535",
                in_quotes(*text));
  }
  sealing.first_uid = static_cast<std::uint32_t>(first);
  sealing.uids = static_cast<std::uint32_t>(last - first + 1);
  return {};
}

Result<std::string> read_image_path(const Value& value) {
  Result<std::string> path = read_path(value);
  if (path && path->size() <= 1) return fail("it must be a folder such as \"/srv/images/rocky9\"");
  return path;
}

constexpr auto kDevices = std::to_array<Key<DeclaredDevices>>({
    {"kind", [](auto& value, auto& to) { return set(to.kind, read_device_kind(value)); }},
    {"nodes", [](auto& value, auto& to) { return set(to.nodes, read_hosts(value)); }},
    {"files", [](auto& value, auto& to) { return set(to.files, read_device_files(value)); }},
    {"ids", [](auto& value, auto& to) { return set(to.ids, read_device_ids(value)); }},
    {"variable", [](auto& value, auto& to) { return set(to.variable, read_variable_name(value)); }},
    {"renumbered", [](auto& value, auto& to) { return set(to.renumbered, read_flag(value)); }},
    {"status", [](auto& value, auto& to) { return set(to.status, read_command(value)); }},
    {"activate", [](auto& value, auto& to) { return set(to.activate, read_command(value)); }},
    {"disable", [](auto& value, auto& to) { return set(to.disable, read_command(value)); }},
    {"reset", [](auto& value, auto& to) { return set(to.reset, read_command(value)); }},
});

constexpr auto kDeviceRule = std::to_array<Key<DeviceRule>>({
    {"who", [](auto& value, auto& to) { return set(to.who, read_who(value)); }},
    {"kind", [](auto& value, auto& to) { return set(to.kind, read_device_kind(value)); }},
    {"max_per_job",
     [](auto& value, auto& to) { return set(to.max_per_job, read_count(value, 0)); }},
    {"max_per_user",
     [](auto& value, auto& to) { return set(to.max_per_user, read_count(value, 1)); }},
    {"max_in_all", [](auto& value, auto& to) { return set(to.max_in_all, read_count(value, 1)); }},
});

constexpr auto kSealing = std::to_array<Key<SealingSettings>>({
    {"uids", read_uid_range},
    {"binds", [](auto& value, auto& to) { return set(to.binds, read_binds(value)); }},
});

constexpr auto kRoot = std::to_array<Key<RootImage>>({
    {"path", [](auto& value, auto& to) { return set(to.path, read_image_path(value)); }},
    {"binds", [](auto& value, auto& to) { return set(to.binds, read_binds(value)); }},
});

}  // namespace

std::span<const Key<DeclaredDevices>> device_keys() { return kDevices; }
std::span<const Key<DeviceRule>> device_rule_keys() { return kDeviceRule; }
std::span<const Key<SealingSettings>> sealing_keys() { return kSealing; }
std::span<const Key<RootImage>> root_keys() { return kRoot; }

Result<void> finish_devices(std::vector<DeclaredDevices>& all) {
  DeclaredDevices& last = all.back();
  if (last.nodes.empty())
    return fail(R"(these devices have no nodes; add a line such as nodes = "n[1-4]")");
  if (last.files.empty()) {
    return fail(R"(these devices have no files; add a line such as files = ["/dev/fpga0"])");
  }
  if (!last.ids.empty() && (last.ids.size() != last.files.size() || last.nodes.size() != 1)) {
    return fail(
        "ids must name each device of a single node; for several nodes, let the status "
        "command print id=");
  }
  for (const DeclaredDevices& other : std::span{all}.first(all.size() - 1)) {
    const auto both = std::ranges::find_first_of(last.nodes, other.nodes);
    if (both == last.nodes.end()) continue;
    return fail("{} is in an earlier [[devices]] too; give a node's devices in one table", *both);
  }
  if (last.variable.empty()) {
    last.variable = upper_case(last.kind) + "_VISIBLE_DEVICES";
    std::ranges::replace_if(
        last.variable, [](char letter) { return !is_letter(letter) && !is_digit(letter); }, '_');
  }
  return {};
}

Result<void> finish_device_rule(std::vector<DeviceRule>& all) {
  const DeviceRule& last = all.back();
  if (last.who.empty())
    return fail(R"(this rule is for nobody; add a line such as who = "@physics")");
  const auto same = [&last](const DeviceRule& rule) {
    return rule.who == last.who && rule.kind == last.kind;
  };
  if (std::ranges::count_if(all, same) == 1) return {};
  return fail("there is a {} rule for {} already; keep one", last.kind, last.who);
}

Result<void> check_rule_kind(const Settings& settings, const DeviceRule& rule) {
  std::vector<std::string> kinds = {std::string{kGpuKind}};
  for (const DeclaredDevices& declared : settings.site.devices) kinds.push_back(declared.kind);
  if (std::ranges::count(kinds, rule.kind) > 0) return {};
  return fail("no [[devices]] has the kind {}{}", rule.kind, suggestion(rule.kind, kinds));
}

Result<void> check_queue_isolation(const Settings& settings, const QueueSettings& queue) {
  if (queue.build && !queue.sealed) {
    return fail("the queue {} is for builds, so it must be sealed; add sealed = true", queue.name);
  }
  if (queue.sealed && settings.sealing.uids == 0) {
    return fail(
        R"(the queue {} is sealed, and there are no pseudo-users; add the heading [sealing] )"
        R"(and a line such as uids = "700000-700999")",
        queue.name);
  }
  if (queue.root.empty() || std::ranges::count(settings.roots, queue.root, &RootImage::name) > 0) {
    return {};
  }
  return fail("the queue {0} has the root {1}, and there is no [roots.{1}]; add it", queue.name,
              queue.root);
}

}  // namespace rota::config

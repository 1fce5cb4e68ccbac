#include "config/config.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "config/contradictions.h"
#include "config/machine_sections.h"
#include "config/rule_sections.h"
#include "config/source_text.h"
#include "config/tables.h"
#include "config/zones.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20U;

Result<void> read_nodes(const Value& value, Settings& settings) {
  const toml::array* groups = value.as_array();
  if (groups == nullptr) {
    return fail_at(value, "write [[nodes]], with two brackets, above each group of nodes");
  }
  for (const Value& group : *groups) {
    NodeSettings& nodes = settings.nodes.emplace_back();
    if (auto read = read_table(group, "[[nodes]]", node_keys(), nodes); !read) return read;
    if (nodes.names.empty()) {
      return fail_at(group, "these nodes have no names; add a line such as names = \"n[1-16]\"");
    }
  }
  return {};
}

Result<QueueEntry> read_queue(const toml::key& name, const Value& value) {
  if (const auto valid = check_name(name.str()); !valid)
    return fail_at(name, valid.error().message);
  if (!value.is_table()) {
    return fail_at(name, "a queue's keys go under a heading with its name, such as [queues.batch]");
  }
  QueueEntry entry{.settings = {.name = std::string{name.str()}}};
  const auto read = read_table(value, compose("[queues.{}]", name.str()), queue_keys(), entry);
  if (!read) return pass_on(read);

  QueueSettings& queue = entry.settings;
  if (queue.max_time && queue.default_time > *queue.max_time) {
    if (const Value* written = value.as_table()->get("default_time")) {
      return fail_at(*written, compose("default_time is above max_time; make it at most \"{}\"",
                                       format_duration(*queue.max_time)));
    }
    queue.default_time = *queue.max_time;
  }
  return entry;
}

Result<void> read_queues(const Value& value, Settings& settings) {
  const toml::table* queues = value.as_table();
  if (queues == nullptr)
    return fail_at(value, "write a heading such as [queues.batch] for each queue");
  bool default_chosen = false;
  for (const toml::key* name : in_file_order(*queues)) {
    const Result<QueueEntry> entry = read_queue(*name, *queues->get(name->str()));
    if (!entry) return pass_on(entry);
    if (entry->is_default && std::exchange(default_chosen, true)) {
      return fail_at(*name, compose("both {} and {} are the default; keep one default = true",
                                    settings.default_queue, name->str()));
    }
    if (entry->is_default) settings.default_queue = entry->settings.name;
    const bool built_in = entry->settings.name == settings.queues.front().name;
    (built_in ? settings.queues.front() : settings.queues.emplace_back()) = entry->settings;
  }
  // Or `-p main` would pass by every limit that the site has set.
  if (default_chosen && !queues->contains(settings.queues.front().name)) {
    settings.queues.erase(settings.queues.begin());
  }
  return {};
}

Result<void> read_licenses(const Value& value, Settings& settings) {
  return read_each_name(value, "write the heading [licenses], and NAME = COUNT on the lines below",
                        [&settings](const std::string& name, const Value& entry) {
                          return read_count(entry, 0).map([&](std::int32_t count) {
                            settings.licenses.push_back({name, count});
                          });
                        });
}

Result<void> read_operations(const Value& value, Settings& settings) {
  return read_named<Operation>(value,
                               {"operations", operation_keys(), "command", R"(["/bin/df", "-h"])"},
                               settings.site.operations);
}

Result<void> read_networks(const Value& value, Settings& settings) {
  return read_named<Network>(value, {"networks", network_keys(), "subnet", R"("10.1.0.0/16")"},
                             settings.site.networks);
}

Result<void> read_roots(const Value& value, Settings& settings) {
  return read_named<RootImage>(value, {"roots", root_keys(), "path", R"("/srv/images/rocky9")"},
                               settings.roots);
}

// What one section says of another.
Result<void> check_references(const toml::table& root, const Settings& settings) {
  for (const QueueSettings& queue : settings.queues) {
    const Result<void> valid = check_queue_isolation(settings, queue);
    if (!valid) return fail_at(*root["queues"][queue.name].node(), valid.error().message);
  }
  for (std::size_t index = 0; index < settings.device_rules.size(); ++index) {
    const Result<void> valid = check_rule_kind(settings, settings.device_rules[index]);
    if (!valid) return fail_at(*root["device_access"][index].node(), valid.error().message);
  }
  return {};
}

Result<void> read_libraries(const Value& value, Settings& settings) {
  return read_named<SiteLibrary>(value, {"libraries", library_keys()}, settings.site.libraries);
}

constexpr auto kSections = std::to_array<Key<Settings>>({
    {"cluster",
     [](auto& value, auto& to) { return read_table(value, "[cluster]", cluster_keys(), to); }},
    {"planner",
     [](auto& value, auto& to) { return read_table(value, "[planner]", planner_keys(), to); }},
    {"jobs", [](auto& value, auto& to) { return read_table(value, "[jobs]", jobs_keys(), to); }},
    {"nodes", read_nodes},
    {"queues", read_queues},
    {"licenses", read_licenses},
    {"access",
     [](auto& value, auto& to) { return read_table(value, "[access]", access_keys(), to.site); }},
    {"containment",
     [](auto& value, auto& to) {
       return read_table(value, "[containment]", containment_keys(), to.site);
     }},
    {"hooks",
     [](auto& value, auto& to) {
       return read_table(value, "[hooks]", hook_keys(), to.site.jobs.hooks);
     }},
    {"health",
     [](auto& value, auto& to) {
       return read_table(value, "[health]", health_keys(), to.site.health);
     }},
    {"ccm", [](auto& value,
               auto& to) { return read_table(value, "[ccm]", ccm_keys(), to.site.jobs.ccm); }},
    {"operations", read_operations},
    {"networks", read_networks},
    {"libraries", read_libraries},
    {"devices",
     [](auto& value, auto& to) {
       return read_repeated(value, "[[devices]]", device_keys(), to.site.devices, finish_devices);
     }},
    {"device_access",
     [](auto& value, auto& to) {
       return read_repeated(value, "[[device_access]]", device_rule_keys(), to.device_rules,
                            finish_device_rule);
     }},
    {"sealing",
     [](auto& value, auto& to) {
       return read_table(value, "[sealing]", sealing_keys(), to.sealing);
     }},
    {"roots", read_roots},
    {"groups", read_groups},
    {"periods", read_periods},
    {"rights", read_rights},
    {"priority",
     [](auto& value,
        auto& to) { return read_table(value, "[priority]", priority_keys(), to.priority); }},
    {"projects", read_projects},
    {"accounting",
     [](auto& value,
        auto& to) { return read_table(value, "[accounting]", accounting_keys(), to.accounting); }},
    {"notices", [](auto& value,
                   auto& to) { return read_table(value, "[notices]", notice_keys(), to.notices); }},
    {"compatibility",
     [](auto& value, auto& to) {
       return read_table(value, "[compatibility]", compatibility_keys(), to.compatibility);
     }},
    {"boot", read_boot},
    {"power", read_power},
    {"power_saving", read_power_saving},
    {"switches", read_switches},
    {"torus", read_torus},
});

void note_lines(const Value& value, const std::string& prefix, Settings& settings) {
  const auto note = [&](std::string_view name, const auto& place, const Value& inner) {
    const std::string path = compose("{}{}", prefix, name);
    settings.lines[path] = static_cast<std::int32_t>(place.source().begin.line);
    note_lines(inner, path + ".", settings);
  };
  if (const toml::table* table = value.as_table()) {
    for (const auto& entry : *table) note(entry.first.str(), entry.first, entry.second);
  } else if (value.is_array_of_tables()) {
    std::size_t index = 0;
    for (const Value& entry : *value.as_array()) note(std::to_string(index++), entry, entry);
  }
}

Result<Settings> read_sections(const toml::table& root) {
  Settings settings;
  for (const toml::key* key : in_file_order(root)) {
    const auto* section = std::ranges::find(kSections, key->str(), &Key<Settings>::name);
    if (section != kSections.end()) {
      const auto read = section->read(*root.get(key->str()), settings);
      if (!read) return pass_on(read);
    } else if (const auto heading = heading_of(key->str()); !heading.empty()) {
      return fail_at(
          *key, compose("{} stands above every heading; move it under {}", key->str(), heading));
    } else {
      return fail_at(*key, compose("there is no section {}; {}", in_quotes(key->str()),
                                   nearest_of<Settings>(*key, kSections)));
    }
  }
  note_lines(root, "", settings);
  if (settings.timezone.empty()) settings.zone = std::make_shared<const Zone>(local_zone());
  return check_references(root, settings)
      .and_then([&] { return resolve_hours(root, settings); })
      .and_then([&] { return refuse_contradictions(settings); })
      .map([&settings] { return std::move(settings); });
}

Result<toml::table> parse_toml(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    std::string reason = printable(error.description());
    const bool repeated = reason.find("cannot redefine") != std::string::npos;
    const std::string cure =
        repeated ? "keep only one" : cure_for_line(text, error.source().begin.line);
    if (reason.starts_with("Error while")) reason.front() = 'e';
    return fail_at(error, cure.empty() ? reason : compose("{}; {}", reason, cure));
  }
}

}  // namespace

Result<Settings> parse_settings(std::string_view text, const std::string& file_name) {
  Result<Settings> settings = normalise(text).and_then(parse_toml).and_then(read_sections);
  if (!settings) return fail("{}:{}", file_name, settings.error().message);
  settings->text = text;
  return settings;
}

Result<std::string> read_settings_text(const std::string& path) {
  // Another user's pipe, as under sudo, and a socket cannot be opened again by name.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{
      path == "/dev/stdin" ? ::fdopen(::dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re"),
      std::fclose};
  std::string text;
  std::array<char, BUFSIZ> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (text.size() > kMaxFileBytes) {
      return fail("{} is larger than {} MiB, so it is not a configuration file", path,
                  kMaxFileBytes >> 20U);
    }
  }
  if (!file || std::ferror(file.get()) != 0) return fail_errno("cannot read " + path);
  return text;
}

Result<Settings> read_settings(const std::string& path) {
  return read_settings_text(path).and_then(
      [&path](const std::string& text) { return parse_settings(text, path); });
}

}  // namespace rota::config

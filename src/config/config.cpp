#include "config/config.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "config/keys.h"
#include "config/source_text.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20U;

template <typename Located>
Failure fail_at(const Located& place, const std::string& message) {
  return fail("{}: {}", place.source().begin.line, message);
}

// toml++ sorts keys by name, but the mistake to report is the first in the file.
std::vector<const toml::key*> in_file_order(const toml::table& table) {
  std::vector<const toml::key*> keys;
  for (const auto& entry : table) keys.push_back(&entry.first);
  std::ranges::sort(keys, [](const toml::key* left, const toml::key* right) {
    return left->source().begin < right->source().begin;
  });
  return keys;
}

template <typename Target>
std::string nearest_of(const toml::key& key, std::span<const Key<Target>> keys) {
  std::vector<std::string> names;
  for (const Key<Target>& known : keys) names.emplace_back(known.name);
  const auto nearest = nearest_word(lower_case(key.str()), names);
  if (nearest) return compose("did you mean {}?", *nearest);
  if (const auto heading = heading_of(key.str()); !heading.empty()) {
    return compose("move it under {}", heading);
  }
  return "use one of " + join(names, ", ");
}

template <typename Target>
Result<void> read_table(const Value& value, const std::string& heading,
                        std::span<const Key<Target>> keys, Target& target) {
  const toml::table* table = value.as_table();
  if (table == nullptr) {
    return fail_at(value,
                   compose("write the heading {}, and its keys on the lines below", heading));
  }
  for (const toml::key* key : in_file_order(*table)) {
    const auto known = std::ranges::find(keys, key->str(), &Key<Target>::name);
    if (known == keys.end()) {
      return fail_at(*key, compose("{} has no key {}; {}", heading, in_quotes(key->str()),
                                   nearest_of(*key, keys)));
    }
    if (const auto read = known->read(*table->get(key->str()), target); !read) {
      return fail_at(*key, compose("{}: {}", key->str(), read.error().message));
    }
  }
  return {};
}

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
  return {};
}

Result<void> read_licenses(const Value& value, Settings& settings) {
  const toml::table* licenses = value.as_table();
  if (licenses == nullptr) {
    return fail_at(value, "write the heading [licenses], and NAME = COUNT on the lines below");
  }
  for (const toml::key* name : in_file_order(*licenses)) {
    const Result<std::int32_t> count = check_name(name->str()).and_then([&] {
      return read_count(*licenses->get(name->str()), 0);
    });
    if (!count) {
      return fail_at(*name, compose("{}: {}", printable(name->str()), count.error().message));
    }
    settings.licenses.push_back({std::string{name->str()}, *count});
  }
  return {};
}

// A section with a table for each name, as [networks.NAME] has.
template <typename Entry>
struct NamedTables {
  std::string_view section;
  std::span<const Key<Entry>> keys;
  std::string_view required_key;  // May be empty.
  std::string_view example;       // Of that key's value.
};

template <typename Entry>
Result<void> read_named(const Value& value, const NamedTables<Entry>& form,
                        std::vector<Entry>& entries) {
  const std::string cure = compose("write a heading such as [{}.NAME] for each", form.section);
  const toml::table* tables = value.as_table();
  if (tables == nullptr) return fail_at(value, cure);
  for (const toml::key* name : in_file_order(*tables)) {
    const toml::table* table = tables->get(name->str())->as_table();
    if (table == nullptr) return fail_at(*name, cure + ", and its keys below it");
    if (const auto valid = check_name(name->str()); !valid) {
      return fail_at(*name, valid.error().message);
    }
    Entry& entry = entries.emplace_back(Entry{.name = std::string{name->str()}});
    const std::string heading = compose("[{}.{}]", form.section, entry.name);
    if (auto read = read_table(*table, heading, form.keys, entry); !read) return read;
    if (!form.required_key.empty() && !table->contains(form.required_key)) {
      return fail_at(*name, compose("{0} has no {1}; add a line such as {1} = {2}", heading,
                                    form.required_key, form.example));
    }
  }
  return {};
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

// A section with any number of tables, as [[devices]] has.
template <typename Entry>
Result<void> read_repeated(const Value& value, const std::string& heading,
                           std::span<const Key<Entry>> keys, std::vector<Entry>& entries,
                           Result<void> (*finish)(std::vector<Entry>&)) {
  const toml::array* tables = value.as_array();
  if (tables == nullptr) return fail_at(value, compose("write {}, with two brackets", heading));
  for (const Value& table : *tables) {
    if (auto read = read_table(table, heading, keys, entries.emplace_back()); !read) return read;
    if (const auto whole = finish(entries); !whole) return fail_at(table, whole.error().message);
  }
  return {};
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
});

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
  return check_references(root, settings).map([&settings] { return std::move(settings); });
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
  return settings;
}

Result<std::string> read_settings_text(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "re"),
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

// The forms that a section takes, and their readers. Every error starts "LINE: ". Only this
// folder's sources include this header.
#pragma once

#include <algorithm>

#include "config/keys.h"
#include "model/text.h"

namespace rota::config {

template <typename Located>
Failure fail_at(const Located& place, const std::string& message) {
  return fail("{}: {}", place.source().begin.line, message);
}

// toml++ sorts keys by name, but the mistake to report is the first in the file.
inline std::vector<const toml::key*> in_file_order(const toml::table& table) {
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

// A section whose keys are names that the site chose, as [licenses] is.
template <typename Read>
Result<void> read_each_name(const Value& value, const std::string& form, const Read& read) {
  const toml::table* table = value.as_table();
  if (table == nullptr) return fail_at(value, form);
  for (const toml::key* key : in_file_order(*table)) {
    const std::string name{key->str()};
    const Result<void> taken =
        check_name(name).and_then([&] { return read(name, *table->get(name)); });
    if (!taken) return fail_at(*key, compose("{}: {}", printable(name), taken.error().message));
  }
  return {};
}

}  // namespace rota::config

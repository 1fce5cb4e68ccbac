// Reading a profile's TOML. Every error starts "FILE:LINE: ".
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "check/probe/host.h"
#include "check/tests.h"
#include "check/versions.h"
#include "config/config.h"
#include "config/source_text.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::check {
namespace {

constexpr std::size_t kMostRules = 2000;
constexpr int kMostFiles = 16;

Result<Words> read_words(const toml::node& value, bool several) {
  Words words;
  const toml::array* list = several ? value.as_array() : nullptr;
  if (list == nullptr && value.is_string()) words.push_back(value.as_string()->get());
  for (std::size_t i = 0; list != nullptr && i < list->size(); ++i) {
    if (!(*list)[i].is_string()) return fail("write each entry of the list in quotes");
    words.push_back((*list)[i].as_string()->get());
  }
  if (list == nullptr && words.empty()) return fail("write a text in quotes");
  for (const std::string& word : words) {
    if (trim(word).empty() || word.find('\0') != std::string::npos) {
      return fail("a text is empty, or holds a null character");
    }
  }
  return words;
}

Result<std::string> check_word(std::string word, const Parameter& parameter) {
  if (parameter.form == Form::Size) {
    if (parse_unsigned(word)) return fail("{0} has no unit; write \"{0}G\" or \"{0}M\"", word);
    return parse_memory(word).map([](Mebibytes size) { return std::to_string(size); });
  }
  if (parameter.form == Form::Version && first_version(word) != word) {
    return fail("{} is not a version such as \"2.6.32\"", in_quotes(word));
  }
  if (parameter.form == Form::Path || parameter.form == Form::Paths) {
    if (!word.starts_with('/')) return fail("{} does not begin with /", in_quotes(word));
    while (word.size() > 1 && word.ends_with('/')) word.pop_back();
  }
  const auto listed = split(parameter.choices, ' ');
  const Words choices{listed.begin(), listed.end()};
  if (!parameter.choices.empty() && std::ranges::find(choices, word) == choices.end()) {
    return fail("there is no {}{}", in_quotes(word), suggestion(word, choices));
  }
  return word;
}

Result<Words> read_parameter(const toml::node& value, const Parameter& parameter) {
  if (parameter.form == Form::Flag) {
    if (!value.is_boolean()) return fail("write true or false, without quotes");
    return Words{value.as_boolean()->get() ? "true" : "false"};
  }
  if (parameter.form == Form::Number || parameter.form == Form::Share) {
    const double most = parameter.form == Form::Share ? 1 : 1e9;
    const double number = value.value<double>().value_or(-1);
    if (std::isnan(number) || number < 0 || number > most) {
      return fail("write a number from 0 to {:.0f}, without quotes", most);
    }
    return Words{compose("{}", number)};
  }
  Result<Words> words =
      read_words(value, parameter.form == Form::Texts || parameter.form == Form::Paths);
  for (std::size_t i = 0; words && i < words->size(); ++i) {
    const Result<std::string> word = check_word((*words)[i], parameter);
    if (!word) return pass_on(word);
    (*words)[i] = *word;
  }
  return words;
}

// The first mistake in the file is the one to report, and toml++ sorts keys by name.
std::vector<const toml::key*> keys_by_line(const toml::table& table) {
  std::vector<const toml::key*> keys;
  for (const auto& entry : table) keys.push_back(&entry.first);
  std::ranges::stable_sort(keys, {}, [](const toml::key* key) { return key->source().begin.line; });
  return keys;
}

// What follows "FILE:".
Result<toml::table> parse_profile_text(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    const std::string cure = config::cure_for_line(text, line);
    return fail("{}: {}{}{}", line, printable(error.description()), cure.empty() ? "" : "; ", cure);
  }
}

Result<std::string> find_profile(const std::string& name, const std::string& shipped,
                                 const std::string& beside) {
  if (name.find('/') != std::string::npos || name.ends_with(".toml")) {
    return name.starts_with('/') || beside.empty() ? name : beside + "/" + name;
  }
  Words names;
  for (const std::string& file : probe::names_in(shipped)) {
    if (file.ends_with(".toml")) names.push_back(file.substr(0, file.size() - 5));
  }
  if (std::ranges::find(names, name) != names.end()) return compose("{}/{}.toml", shipped, name);
  if (names.empty()) return fail("{} holds no profiles; install Rota's share folder", shipped);
  return fail(ErrorKind::NotFound, "there is no profile {} (a file's name needs a / or .toml){}",
              in_quotes(name), suggestion(name, names));
}

class ProfileReader {
 public:
  ProfileReader(Profile& profile, std::string path, const std::string& shipped, int& files)
      : profile_(profile), path_(std::move(path)), shipped_(shipped), files_(files) {}

  Result<void> read() {
    const Result<std::string> text = config::read_settings_text(path_);
    if (!text) return pass_on(text);
    const Result<toml::table> root = config::normalise(*text).and_then(parse_profile_text);
    if (!root) return fail("{}:{}", path_, root.error().message);
    if (const toml::node* bases = root->get("extends")) {
      if (auto read = read_bases(*bases); !read) return read;
    }
    profile_.icr_version.clear();
    profile_.title.clear();
    for (const toml::key* key : keys_by_line(*root)) {
      if (auto read = read_top_key(*key, *root->get(key->str())); !read) return read;
    }
    return {};
  }

 private:
  template <typename Located>
  Failure fail_at(const Located& place, const std::string& message) const {
    return fail("{}:{}: {}", path_, place.source().begin.line, message);
  }

  Result<void> read_bases(const toml::node& value) {
    const Result<Words> names = read_words(value, true);
    if (!names) return fail_at(value, "extends: " + names.error().message);
    for (const std::string& name : *names) {
      if (++files_ > kMostFiles) {
        return fail_at(value, compose("extends goes in a circle, or to over {} files", kMostFiles));
      }
      const Result<std::string> path = find_profile(name, shipped_, os::parent_path(path_));
      if (!path) return fail_at(value, path.error().message);
      const Result<void> read = ProfileReader{profile_, *path, shipped_, files_}.read();
      if (read) continue;
      return read.error().kind == ErrorKind::Invalid ? read : fail_at(value, read.error().message);
    }
    return {};
  }

  Result<void> read_top_key(const toml::key& key, const toml::node& value) {
    const std::string name{key.str()};
    if (name == "extends") return {};
    if (name == "rule") return read_rules(value);
    if (name == "subclusters") return read_subclusters(value);
    if (name != "title" && name != "shell" && name != "icr_version") {
      const Words known{"title", "extends", "icr_version", "shell", "subclusters", "rule"};
      return fail_at(key,
                     compose("there is no key {}{}", in_quotes(name), suggestion(name, known)));
    }
    const Result<Words> text = read_parameter(value, {.name = name});
    if (!text) return fail_at(key, compose("{}: {}", name, text.error().message));
    if (name == "title") profile_.title = text->front();
    if (name == "shell") profile_.shell += text->front() + "\n";
    if (name == "icr_version") {
      if (!is_short_version(text->front())) return fail_at(key, "icr_version: write X.Y or X.Y.Z");
      profile_.icr_version = text->front();
    }
    return {};
  }

  Result<void> read_subclusters(const toml::node& value) {
    if (!value.is_table())
      return fail_at(value, "write [subclusters], and NAME = \"n[1-4]\" below");
    std::set<std::string> named;
    for (const toml::key* key : keys_by_line(*value.as_table())) {
      const Result<Words> hosts =
          read_words(*value.as_table()->get(key->str()), true).and_then([](const Words& lists) {
            return parse_host_list(join(lists, ","));
          });
      if (!hosts) return fail_at(*key, hosts.error().message);
      for (const std::string& host : *hosts) {
        if (!named.insert(host).second) return fail_at(*key, host + " is in two sub-clusters");
        profile_.subclusters[host] = key->str();
      }
    }
    return {};
  }

  Result<void> read_rules(const toml::node& value) {
    if (!value.is_array_of_tables()) return fail_at(value, "write [[rule]], with two brackets");
    std::set<std::string> numbers;
    for (const toml::node& entry : *value.as_array()) {
      const std::string number =
          (*entry.as_table())["number"].value_exact<std::string>().value_or("");
      if (number.empty() || !std::ranges::all_of(number, [](char letter) {
            return is_digit(letter) || is_letter(letter) || letter == '.' || letter == '-';
          })) {
        return fail_at(
            entry, "a rule needs a number of letters, digits, . and -, such as number = \"4.2\"");
      }
      if (!numbers.insert(number).second) {
        return fail_at(entry, compose("there is already a rule {}; keep only one", number));
      }
      auto rule = std::ranges::find(profile_.rules, number, &Rule::number);
      if (rule == profile_.rules.end()) rule = profile_.rules.insert(rule, {.number = number});
      if (profile_.rules.size() > kMostRules) {
        return fail_at(entry, compose("a profile may have {} rules", kMostRules));
      }
      rule->place = compose("{}:{}", path_, entry.source().begin.line);
      if (auto read = read_rule(*entry.as_table(), *rule); !read) return read;
    }
    return {};
  }

  Result<void> choose_test(const toml::table& table, Rule& rule) const {
    const toml::node* named = table.get("test");
    if (named == nullptr && rule.test != nullptr) return {};
    if (named == nullptr) {
      return fail_at(table, compose("rule {} is new, so it needs a test, such as test = \"script\"",
                                    rule.number));
    }
    const std::string name = named->value_or(std::string{});
    Words names;
    for (const Test& test : all_tests()) {
      names.emplace_back(test.name);
      if (test.name != name) continue;
      std::erase_if(rule.keys,
                    [](auto& key) { return key.first != "title" && key.first != "cure"; });
      rule.test = &test;
      return {};
    }
    return fail_at(*named,
                   compose("there is no test {}{}", in_quotes(name), suggestion(name, names)));
  }

  Result<void> read_rule(const toml::table& table, Rule& rule) const {
    if (auto chosen = choose_test(table, rule); !chosen) return chosen;
    std::vector<Parameter> parameters = common_parameters();
    parameters.insert(parameters.end(), rule.test->parameters.begin(), rule.test->parameters.end());
    for (const toml::key* key : keys_by_line(table)) {
      const auto known = std::ranges::find(parameters, key->str(), &Parameter::name);
      if (known == parameters.end()) {
        Words names;
        for (const Parameter& parameter : parameters) names.emplace_back(parameter.name);
        return fail_at(*key, compose("the test {} has no key {}{}", rule.test->name,
                                     in_quotes(key->str()), suggestion(key->str(), names)));
      }
      Result<Words> value = read_parameter(*table.get(key->str()), *known);
      if (!value) return fail_at(*key, compose("{}: {}", key->str(), value.error().message));
      rule.keys[std::string{key->str()}] = std::move(*value);
    }
    for (const Parameter& parameter : parameters) {
      const bool needed =
          parameter.required || (parameter.name == "cure" && rule.test->run != nullptr);
      if (needed && rule.texts(parameter.name).empty()) {
        return fail_at(table, compose("rule {} has no {}; add it", rule.number, parameter.name));
      }
    }
    return {};
  }

  Profile& profile_;
  std::string path_;
  const std::string& shipped_;
  int& files_;
};

// `settled` holds false for the rules on the way here, and true for those found sound.
Result<void> check_parts(const Profile& profile, const Rule& whole,
                         std::map<const Rule*, bool>& settled) {
  if (whole.test->run != nullptr) return {};
  if (const auto [seen, fresh] = settled.emplace(&whole, false); !fresh) {
    if (seen->second) return {};
    return fail("{}: rule {} is among its own parts", whole.place, whole.number);
  }
  for (const std::string& number :
       whole.has("rules") ? whole.texts("rules") : Words{whole.number}) {
    if (std::ranges::none_of(profile.rules, [&](const Rule& rule) {
          return &rule != &whole && rule.is_under(number);
        })) {
      return fail("{}: there is no rule under {} to be its part", whole.place, in_quotes(number));
    }
  }
  for (const Rule* part : profile.parts_of(whole)) {
    if (auto sound = check_parts(profile, *part, settled); !sound) return sound;
  }
  settled[&whole] = true;
  return {};
}

}  // namespace

Result<Profile> load_profile(const std::string& name, const std::string& shipped) {
  const Result<std::string> path = find_profile(name, shipped, "");
  if (!path) return pass_on(path);
  Profile profile{.name = name};
  int files = 1;
  if (auto read = ProfileReader{profile, *path, shipped, files}.read(); !read) return pass_on(read);
  if (profile.rules.empty()) return fail("{}:1: the profile has no [[rule]]", *path);
  std::map<const Rule*, bool> settled;
  for (const Rule& rule : profile.rules) {
    if (auto sound = check_parts(profile, rule, settled); !sound) return pass_on(sound);
  }
  return profile;
}

}  // namespace rota::check

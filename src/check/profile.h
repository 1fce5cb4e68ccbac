// Profile: the rules that `rota check` holds a cluster to. docs/check.md gives the file's form.
#pragma once

#include "check/probe/question.h"

namespace rota::check {

struct Test;

enum class Level : std::uint8_t { Shall, Advisory, Off };
enum class Subject : std::uint8_t { Cluster, Application, Performance };

struct Rule {
  std::string number;
  std::string place;  // FILE:LINE.
  const Test* test = nullptr;
  // Every key, as checked against its test's parameters. A size is in MiB.
  std::map<std::string, Words, std::less<>> keys;

  bool has(std::string_view key) const { return keys.contains(key); }
  Words texts(std::string_view key) const;
  std::string text(std::string_view key, std::string_view otherwise = "") const;
  double figure(std::string_view key, double otherwise = 0) const;
  bool flag(std::string_view key) const { return text(key) == "true"; }
  Level level() const;
  Subject subject() const;
  // Whether its number is `outer`, or goes on from it as 4.2.7 does from 4.2.
  bool is_under(std::string_view outer) const;
};

struct Profile {
  std::string name;
  std::string title;
  std::string icr_version;  // What passing it lets /etc/intel/icr say. Never inherited.
  std::string shell;        // Comes before each rule's script.
  std::map<std::string, std::string> subclusters;  // By host.
  std::vector<Rule> rules;

  // Those whose outcomes a rule with the test `parts` sums up.
  std::vector<const Rule*> parts_of(const Rule& whole) const;
};

// `name` is that of a file in `shipped`, less its .toml, or else a path. An error about the file's
// contents starts "FILE:LINE: ".
Result<Profile> load_profile(const std::string& name, const std::string& shipped);

}  // namespace rota::check

// The kinds of test that a profile's rules can name. A new one is a function in judges/, and an
// entry in tests.cpp and in docs/check.md.
#pragma once

#include "check/survey.h"

namespace rota::check {

enum class Form : std::uint8_t { Text, Texts, Path, Paths, Number, Share, Size, Version, Flag };

struct Parameter {
  std::string_view name;
  Form form = Form::Text;
  bool required = false;
  std::string_view choices;  // With spaces between. Empty allows any text.
};

struct Test {
  std::string_view name;
  Verdict (*run)(const Rule& rule, const Survey& survey);  // Null for `parts`.
  std::string_view role;                                   // The default of `on`.
  std::vector<Parameter> parameters;
  Subject subject = Subject::Cluster;
};

const std::vector<Test>& all_tests();
// Those of every rule.
std::vector<Parameter> common_parameters();

}  // namespace rota::check

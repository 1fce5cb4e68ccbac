// Finding the odd host among many that should agree.
//
// Hosts first give only a digest of their answer. One host for each distinct digest then gives the
// whole, so a thousand equal hosts cost a thousand short answers and no long one.
#pragma once

#include "check/survey.h"

namespace rota::check {

// Hosts that give the same answer.
struct Camp {
  Words hosts;
  Facts facts;
};

struct Oddity {
  std::string name;
  Words hosts;
  std::optional<std::string> value;  // Empty if they lack the fact.
  Words usual_hosts;
  std::optional<std::string> usual;
  bool tied = false;  // No value has more hosts than theirs, so each side is named.
};

// Without their facts.
std::vector<Camp> find_camps(const Survey& survey, const Words& hosts, Question question,
                             Verdict& verdict);
// Asks one host of each. A camp whose host fails is dropped.
void fill_camps(const Survey& survey, std::vector<Camp>& camps, const Question& question,
                Verdict& verdict);
// Fact by fact, in the order of their names.
std::vector<Oddity> find_oddities(const std::vector<Camp>& camps);
// "NAME is VALUE, but on n[1-3] it is USUAL", with `verb` for "is".
void report_oddity(const Oddity& oddity, Verdict& verdict, std::string_view verb = "is");

}  // namespace rota::check

// How scontrol reads its words, and words its failures.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_ref.h"
#include "model/result.h"

namespace rota::compat::control {

using Words = std::span<const std::string>;

// A command, an entity or a key. It is read in any case, and may be cut to `shortest` letters.
struct Keyword {
  std::string_view name;
  std::size_t shortest = 0;
  std::string_view cure;  // If Rota refuses it: what to do instead.

  bool matches(std::string_view typed) const;
  Failure refusal() const;
};

// `table` has rows with a Keyword named `word`. The first row that matches, or null.
template <typename Table>
const typename Table::value_type* find_row(const Table& table, std::string_view typed) {
  for (const auto& row : table) {
    if (row.word.matches(typed)) return &row;
  }
  return nullptr;
}

template <typename Table>
std::vector<Keyword> keywords_of(const Table& table) {
  std::vector<Keyword> keywords;
  keywords.reserve(table.size());
  for (const auto& row : table) keywords.push_back(row.word);
  return keywords;
}

// "; did you mean X?", or a pointer to --help.
std::string nearest_keyword(std::string_view typed, const std::vector<Keyword>& keywords);
// For --help: those that work, and those that are refused.
std::string keyword_paragraphs(std::string_view title, const std::vector<Keyword>& keywords);

struct Assignment {
  std::string key;
  std::string value;
  char sign = 0;  // Of KEY+=VALUE and KEY-=VALUE.
};
// KEY=VALUE or KEY VALUE, any number of times.
Result<std::vector<Assignment>> read_assignments(Words words);
// Fails if it has a sign.
Result<void> check_plain(const Assignment& assignment);
// "KEY=VALUE: " and the cause.
Failure bad_value(const Assignment& assignment, const Error& cause);

// 7, 7_3, 7_[1-3] or several between commas or blanks.
Result<std::vector<JobRef>> read_job_list(std::string_view text);

// What the options have said.
struct Manner {
  bool one_line = false;
  bool details = false;
  bool quiet = false;
};

// These write to stderr, and return 1. A mistake on the command line is told even with --quiet.
int report_mistake(std::string_view text);
int report_failure(const Manner& manner, std::string_view text);
// "CALL error: ...", where `call` is the function of Slurm's library that scripts know from it.
int report_call(const Manner& manner, std::string_view call, const Error& error);
int report_job(const Manner& manner, std::string_view job, const Error& error);
// Slurm's "Job 7 not found", which goes to stdout.
int report_absent(const Manner& manner, std::string_view kind, std::string_view name);

}  // namespace rota::compat::control

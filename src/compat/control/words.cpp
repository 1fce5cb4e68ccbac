#include "compat/control/words.h"

#include <algorithm>

#include "cli/output.h"
#include "cli/selection.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

std::string wrapped_names(std::string_view title, const std::vector<Keyword>& keywords,
                          bool refused) {
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::size_t column = kWidth;
  for (const Keyword& keyword : keywords) {
    if (keyword.cure.empty() == refused) continue;
    if (column + 1 + keyword.name.size() > kWidth) {
      text += "\n ";
      column = 1;
    }
    text += compose(" {}", keyword.name);
    column += 1 + keyword.name.size();
  }
  return text.empty() ? "" : compose("\n\n{}{}:{}", title, refused ? ", refused" : "", text);
}

}  // namespace

bool Keyword::matches(std::string_view typed) const {
  return typed.size() >= shortest && lower_case(name).starts_with(lower_case(typed));
}

Failure Keyword::refusal() const { return fail("Rota does not support {}; {}", name, cure); }

std::string nearest_keyword(std::string_view typed, const std::vector<Keyword>& keywords) {
  std::vector<std::string> names;
  for (const Keyword& keyword : keywords) {
    if (keyword.cure.empty()) names.push_back(lower_case(keyword.name));
  }
  const auto nearest = nearest_word(lower_case(typed), names);
  return nearest ? compose("; did you mean {}?", *nearest) : "; `scontrol --help` lists them";
}

std::string keyword_paragraphs(std::string_view title, const std::vector<Keyword>& keywords) {
  return wrapped_names(title, keywords, false) + wrapped_names(title, keywords, true);
}

Result<std::vector<Assignment>> read_assignments(Words words) {
  std::vector<Assignment> assignments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::size_t equals = word->find('=');
    Assignment& next = assignments.emplace_back(Assignment{.key = word->substr(0, equals)});
    if (equals != std::string::npos) {
      next.value = word->substr(equals + 1);
      if (!next.key.ends_with('+') && !next.key.ends_with('-')) continue;
      next.sign = next.key.back();
      next.key.pop_back();
    } else if (Keyword{"Nice", 2}.matches(next.key)) {
      continue;  // The one key that may stand alone.
    } else if (++word == words.end()) {
      return fail("Invalid input: {}; write KEY=VALUE", in_quotes(next.key));
    } else {
      next.value = *word;
    }
  }
  return assignments;
}

Result<void> check_plain(const Assignment& assignment) {
  if (assignment.sign == 0) return {};
  return fail("{0} does not take {1}=; write {0}= and the whole value", assignment.key,
              assignment.sign);
}

Failure bad_value(const Assignment& assignment, const Error& cause) {
  return fail(cause.kind, "Invalid {} value {}: {}", assignment.key, in_quotes(assignment.value),
              cause.message);
}

Result<std::vector<JobRef>> read_job_list(std::string_view text) {
  std::string list{trim(text)};
  std::ranges::replace_if(
      list, [](char letter) { return letter == ' ' || letter == '\n'; }, ',');
  Result<std::vector<JobRef>> refs = cli::parse_job_refs({list});
  if (!refs || refs->empty()) return fail(ErrorKind::NotFound, "{} names no job", in_quotes(text));
  return refs;
}

int report_mistake(std::string_view text) {
  cli::remark(text);
  return 1;
}

int report_failure(const Manner& manner, std::string_view text) {
  return manner.quiet ? 1 : report_mistake(text);
}

int report_call(const Manner& manner, std::string_view call, const Error& error) {
  std::string_view opening;
  if (error.kind == ErrorKind::Denied) opening = "Access/permission denied: ";
  if (error.kind == ErrorKind::Unavailable) {
    opening = "Unable to contact slurm controller (connect failure): ";
  }
  return report_failure(manner, compose("{} error: {}{}", call, opening, error.message));
}

int report_job(const Manner& manner, std::string_view job, const Error& error) {
  std::string_view opening = "Requested operation is not possible";
  if (error.kind == ErrorKind::Denied) opening = "Access/permission denied";
  if (error.kind == ErrorKind::NotFound) opening = "Invalid job id specified";
  if (error.kind == ErrorKind::Unavailable) opening = "Unable to contact slurm controller";
  return report_failure(manner, compose("{} for job {}: {}", opening, job, error.message));
}

int report_absent(const Manner& manner, std::string_view kind, std::string_view name) {
  if (!manner.quiet) cli::print_line(compose("{} {} not found", kind, printable(name)));
  return 1;
}

}  // namespace rota::compat::control

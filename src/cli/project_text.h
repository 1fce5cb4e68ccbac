// Projects and their members' usage as text, for `rota usage` and `rota project`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "wire/account_requests.h"

namespace rota::cli {

// Those who ran something, and those who might have. Unix groups are looked up on this host.
std::map<std::string, Duration> usage_by_member(const wire::ProjectView& project);

// "Normal", or "Low" for a project that runs only in gaps or not at all.
std::string_view priority_word(const wire::ProjectView& project);
// "2027-01-01 to 2027-01-31", or "for ever".
std::string period_text(const wire::ProjectView& project);
// Hours, or "-".
std::string amount_cell(std::optional<Duration> amount);
// A sentence for each quota, and one if the project is overdrawn.
std::vector<std::string> quota_sentences(const wire::ProjectList& list,
                                         const wire::ProjectView& project);

// Granted and used, with a line for each member.
void print_project_usage(const wire::ProjectList& list);
void print_project_usage_csv(const wire::ProjectList& list);
std::string project_json(const wire::ProjectList& list, const wire::ProjectView& project,
                         bool with_usage);

}  // namespace rota::cli

#include "client/pbs_job.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {

Result<void> PbsJob::set(std::string_view option, std::string_view value) const {
  const Option* entry = find_option(table, option);
  ROTA_ASSERT(entry != nullptr);
  return entry->apply(value);
}

Result<void> PbsJob::set_count(std::string_view option, std::uint64_t count) const {
  return set(option, std::to_string(count));
}

void PbsJob::annotate(std::string_view attribute, std::string_view value) const {
  std::vector<Annotation>& all = spec().annotations;
  const auto found = std::ranges::find(all, attribute, &Annotation::name);
  if (found != all.end()) {
    found->value = value;
  } else {
    all.push_back({std::string{attribute}, std::string{value}});
  }
}

std::string PbsJob::annotation(std::string_view attribute) const {
  const std::vector<Annotation>& all = spec().annotations;
  const auto found = std::ranges::find(all, attribute, &Annotation::name);
  return found == all.end() ? "" : found->value;
}

void PbsJob::warn(const PbsItem& item, std::string_view text) const {
  spec().warnings.push_back(compose("{}{}: {}", item.place, item.name, text));
}

Result<void> blame(const PbsItem& item, const Result<void>& outcome) {
  if (outcome) return {};
  return fail("{}{}: {}", item.place, printable(item.name), outcome.error().message);
}

Failure unknown_pbs_name(const PbsItem& item, const std::vector<std::string>& known) {
  const std::optional<std::string> nearest = nearest_word(item.name.substr(3), known);
  if (!nearest) return fail("Rota does not support this; it has {}", join(known, ", "));
  return fail("there is no such name (the nearest is {0}); write: {1}{2}{0}={3}", *nearest,
              item.place.empty() ? "" : "#PBS ", item.name.substr(0, 3), shell_quoted(item.value));
}

std::string home_folder() {
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return home;
  const passwd* account = ::getpwuid(::geteuid());
  return account != nullptr ? account->pw_dir : "/";
}

std::string own_user_name() {
  const passwd* account = ::getpwuid(::geteuid());
  return account != nullptr ? account->pw_name : std::to_string(::geteuid());
}

std::string own_group_name() {
  const group* entry = ::getgrgid(::getegid());
  return entry != nullptr ? entry->gr_name : std::to_string(::getegid());
}

}  // namespace rota::client

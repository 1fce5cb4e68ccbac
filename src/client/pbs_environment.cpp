// translate_pbs_environment(): -v, -V, and the PBS_O_ variables that describe the submitter.
#include <algorithm>
#include <cstdlib>

#include "client/pbs_job.h"
#include "model/text.h"

namespace rota::client {
namespace {

// Splits at the commas that are outside a quoted value and have no backslash before them.
std::vector<std::string_view> split_variable_list(std::string_view list) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at == list.size() || list[at] == ',') {
      pieces.push_back(list.substr(start, at - start));
      start = at + 1;
    } else if (list.substr(at).starts_with("\\,")) {
      ++at;
    } else if ((list[at] == '"' || list[at] == '\'') && at > 0 && list[at - 1] == '=') {
      const std::size_t close = list.find(list[at], at + 1);
      if (close != std::string_view::npos) at = close;
    }
  }
  return pieces;
}

// A=x\,y becomes A="x,y", which is how --export takes it.
Result<std::string> with_commas_quoted(std::string_view piece) {
  const std::size_t start = piece.find('=') + 1;
  std::string value{piece.substr(start)};
  std::size_t at = value.find("\\,");
  if (at == std::string::npos || value[0] == '"' || value[0] == '\'') return std::string{piece};
  for (; at != std::string::npos; at = value.find("\\,", at + 1)) value.erase(at, 1);
  const char quote = value.find('"') == std::string::npos ? '"' : '\'';
  if (value.find(quote) == std::string::npos)
    return compose("{0}{1}{2}{1}", piece.substr(0, start), quote, value);
  return fail("{} has a comma and both kinds of quote; export it, and give only its name",
              in_quotes(piece));
}

Result<void> add_variables(const PbsJob& job, const PbsItem& item, std::string& exports) {
  for (std::string_view piece : split_variable_list(item.value)) {
    take_while(piece, " \t");
    if (piece.empty()) continue;
    const std::string name{piece.substr(0, piece.find('='))};
    if (name.empty() || name.find_first_of(" \t,") != std::string::npos) {
      return fail("{} is not a variable; write NAME or NAME=VALUE", in_quotes(piece));
    }
    if (name == piece && std::getenv(name.c_str()) == nullptr) {
      const std::string text = compose(
          "{} is not set here; a value with a comma is written \"NAME='a,b'\"", in_quotes(name));
      // No variable is called so: this is the rest of a value, as in SIZES=1,2,3.
      if (!is_letter(name[0]) && name[0] != '_') return fail("{}", text);
      job.warn(item, text);
      continue;
    }
    const Result<std::string> entry = with_commas_quoted(piece);
    if (!entry) return pass_on(entry);
    exports += ',' + *entry;
  }
  return {};
}

void describe_submitter(PbsJob& job) {
  std::vector<std::string>& entries = job.extras.environment;
  entries.push_back("PBS_O_HOME=" + home_folder());
  for (const char* name : {"LANG", "LOGNAME", "PATH", "MAIL", "SHELL", "TZ"}) {
    if (const char* value = std::getenv(name))
      entries.push_back(compose("PBS_O_{}={}", name, value));
  }
  if (std::getenv("LOGNAME") == nullptr) entries.push_back("PBS_O_LOGNAME=" + own_user_name());
  if (job.is_pro()) entries.emplace_back("PBS_O_SYSTEM=Linux");
  if (job.asked.has("-d")) entries.push_back("PBS_O_INITDIR=" + job.spec().directory);
  job.annotate("Variable_List",
               compose("{},PBS_O_WORKDIR={}", join(entries, ","), job.spec().submit_directory));
}

}  // namespace

Result<void> translate_pbs_environment(PbsJob& job) {
  if (job.use == PbsUse::Alter) return {};
  describe_submitter(job);
  const bool own_defaults = job.use == PbsUse::Submit;
  if (!own_defaults && !job.asked.has("-v")) return {};
  std::string exports = job.request.exports.value_or(own_defaults ? "NONE" : "ALL");
  if (job.asked.has("-V")) exports = "ALL";
  if (job.extras.interactive) exports += ",TERM";
  for (const PbsItem& item : job.asked.items()) {
    if (item.name != "-v") continue;
    if (auto added = blame(item, add_variables(job, item, exports)); !added) return added;
  }
  Result<void> set = job.set("export", exports);
  if (set && own_defaults) set = job.set("get-user-env");
  return set;
}

}  // namespace rota::client

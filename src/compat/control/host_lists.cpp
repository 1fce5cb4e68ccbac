// `scontrol show hostnames`, `hostlist` and `hostlistsorted`, which need no cluster.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "cli/output.h"
#include "compat/control/commands.h"
#include "compat/slurm_line.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/natural_order.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

using Names = std::vector<std::string>;

// The parts of a valid list that lie between commas or blanks outside brackets.
std::vector<std::string_view> patterns_of(std::string_view list) {
  std::vector<std::string_view> patterns;
  std::size_t begin = 0;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at < list.size() && list[at] == '[') at = list.find(']', at);
    if (at < list.size() && list[at] != ',' && !trim(list.substr(at, 1)).empty()) continue;
    if (at > begin) patterns.push_back(list.substr(begin, at - begin));
    begin = at + 1;
  }
  return patterns;
}

// Slurm keeps a name that is repeated, as in a[1-2,2],a1, and machine files depend on that.
Result<Names> names_with_repeats(std::string_view list) {
  if (Result<Names> valid = parse_host_list(list); !valid) return valid;
  Names names;
  const auto add = [&names](std::string_view pattern) {
    for (std::string& name : parse_host_list(pattern).value_or(Names{}))
      names.push_back(std::move(name));
  };
  for (const std::string_view pattern : patterns_of(list)) {
    const std::size_t open = pattern.find('[');
    if (open == std::string_view::npos) {
      add(pattern);
      continue;
    }
    const std::size_t close = pattern.find(']');
    for (const std::string_view range : split(pattern.substr(open + 1, close - open - 1), ','))
      add(compose("{}[{}{}", pattern.substr(0, open), range, pattern.substr(close)));
  }
  return names;
}

Result<std::string> read_host_file(const std::string& path) {
  // Another user's pipe, as under sudo, and a socket cannot be opened again by name.
  const std::unique_ptr<FILE, int (*)(FILE*)> file{
      path == "/dev/stdin" ? ::fdopen(::dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re"),
      std::fclose};
  if (!file) return fail_errno(compose("cannot read {}", in_quotes(path)));
  std::string text(kMaxScriptBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) return fail_errno(compose("cannot read {}", in_quotes(path)));
  if (text.size() <= kMaxScriptBytes) return text;
  return fail("{} has more than {} MiB; name a file of host names", in_quotes(path),
              kMaxScriptBytes >> 20U);
}

int print_host_list(const std::string& list, bool sorted) {
  if (list.empty()) {
    return report_mistake("name the hosts, as in n1,n2,n3, or a file of them by its whole path");
  }
  const std::string source = list == "-" ? "/dev/stdin" : list;
  Result<Names> names = source.starts_with('/')
                            ? read_host_file(source).and_then(names_with_repeats)
                            : names_with_repeats(source);
  if (!names) return report_mistake("Invalid hostlist: " + names.error().message);
  if (sorted) std::ranges::sort(*names, naturally_before);
  cli::print_line(format_host_list(*names));
  return 0;
}

}  // namespace

int show_host_names(const Manner& /*manner*/, const std::string& list) {
  const char* text = list.empty() ? std::getenv("SLURM_JOB_NODELIST") : list.c_str();
  if (text == nullptr) text = std::getenv("SLURM_NODELIST");
  // Slurm's status is 0, so a script that also runs outside jobs goes on.
  if (text == nullptr) return report_as("scontrol", "host list is empty", 0);
  const Result<Names> names = names_with_repeats(text);
  if (!names) return report_mistake("Invalid hostlist: " + names.error().message);
  for (const std::string& name : *names) cli::print_line(name);
  return 0;
}

int show_host_list(const Manner& /*manner*/, const std::string& list) {
  return print_host_list(list, false);
}

int show_sorted_host_list(const Manner& /*manner*/, const std::string& list) {
  return print_host_list(list, true);
}

}  // namespace rota::compat::control

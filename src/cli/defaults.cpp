#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/clusters.h"
#include "client/job_defaults.h"
#include "client/locate.h"
#include "client/typing_slips.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

using client::DefaultOptions;
using client::DefaultsFile;
using client::DefaultsLine;

struct DefaultsEdit {
  std::string cluster;  // Empty for all of them.
  std::vector<DefaultsLine> added;
  std::vector<std::string> unset;
  bool clear = false;

  bool changes() const { return clear || !added.empty() || !unset.empty(); }
};

Result<void> check_addition(const DefaultsLine& line, DefaultOptions& options) {
  if (line.names_cluster()) {
    if (!line.cluster.empty()) return fail("--cluster sets the default cluster; leave out --for");
    return client::find_clusters(line.value).map([](const auto& /*found*/) {});
  }
  return options.check(line).map([](const auto& warnings) { report_notes(warnings, {}); });
}

// `own` is how many of the table's first options are the command's own.
Result<void> collect_additions(const client::Command& command, std::size_t own,
                               const client::Arguments& line, DefaultOptions& options,
                               DefaultsEdit& edit) {
  for (const client::Setting& setting : line.settings) {
    if (setting.option < command.options.data() + own) continue;
    Result<DefaultsLine> added =
        options.find(setting.option->name).and_then([&](const client::Option* option) {
          return client::make_defaults_line(edit.cluster, std::string{option->name}, setting.value);
        });
    if (!added) return pass_on(added);
    if (Result<void> sound = check_addition(*added, options); !sound) return sound;
    edit.added.push_back(std::move(*added));
  }
  if (edit.added.empty() || edit.cluster.empty()) return {};
  return client::check_cluster_name(edit.cluster)
      .and_then([&edit] { return client::find_clusters(edit.cluster); })
      .map([](const auto& /*found*/) {});
}

Result<void> unset_default(DefaultsFile& file, const DefaultsEdit& edit, std::string_view typed,
                           const DefaultOptions& options) {
  take_while(typed, "-");
  const Result<const client::Option*> option = options.find(typed);
  // A name that is no option may be a slip in the file, and can be unset too.
  const std::string_view name = option ? (*option)->name : typed;
  const std::size_t removed = std::erase_if(file.lines, [&](const DefaultsLine& line) {
    return line.cluster == edit.cluster && !name.empty() && line.name == name;
  });
  if (removed > 0) return {};
  if (!option) return pass_on(option);
  remark(compose("rota: you keep no default for --{}{}", name,
                 edit.cluster.empty() ? "" : " on " + edit.cluster));
  return {};
}

// The new lines go after the last option of their cluster. Comments stay where they are.
void add_defaults(DefaultsFile& file, const DefaultsEdit& edit, DefaultOptions& options) {
  if (edit.added.empty()) return;
  std::vector<DefaultsLine>& lines = file.lines;
  std::erase_if(lines, [&](const DefaultsLine& kept) {
    return kept.cluster == edit.cluster && !kept.name.empty() &&
           std::ranges::any_of(edit.added, [&](const DefaultsLine& added) {
             return added.name == kept.name || options.contradict(kept, added);
           });
  });
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [&edit](const DefaultsLine& line) {
    return line.cluster == edit.cluster && (line.heading || !line.name.empty());
  });
  auto place = last.base();
  if (last == lines.rend() && edit.cluster.empty()) {
    place = std::ranges::find(lines, true, &DefaultsLine::heading);
  } else if (last == lines.rend()) {
    lines.push_back({.text = compose("[{}]", edit.cluster), .cluster = edit.cluster});
    place = lines.end();
  }
  lines.insert(place, edit.added.begin(), edit.added.end());
}

Result<DefaultsFile> edited_defaults(const DefaultsEdit& edit, DefaultOptions& options) {
  // Whatever is wrong with the file, it can be cleared.
  Result<DefaultsFile> file = edit.clear && edit.cluster.empty()
                                  ? DefaultsFile{.path = client::defaults_path()}
                                  : client::read_defaults();
  if (!file) return file;
  options.rename(*file);
  std::erase_if(file->lines, [&edit](const DefaultsLine& line) {
    return edit.clear && line.cluster == edit.cluster;
  });
  for (const std::string& name : edit.unset) {
    if (auto gone = unset_default(*file, edit, name, options); !gone) return pass_on(gone);
  }
  add_defaults(*file, edit, options);
  return file;
}

// A link stays one, since people keep such files in a repository.
Result<void> store_defaults(const DefaultsFile& file) {
  const std::string text = file.text();
  if (text.size() > client::kMaxDefaultsBytes) {
    return fail("the defaults would be past the limit of {} KiB; keep fewer or shorter ones",
                client::kMaxDefaultsBytes >> 10U);
  }
  std::string real(PATH_MAX, '\0');
  const bool exists = ::realpath(file.path.c_str(), real.data()) != nullptr;
  real.resize(real.find('\0'));
  return os::replace_file(exists ? real : file.path, text, 0600);
}

Result<void> change_defaults(const DefaultsEdit& edit, DefaultOptions& options) {
  const std::string path = client::defaults_path();
  if (path.empty()) return fail("there is no place for defaults; set HOME or XDG_CONFIG_HOME");
  const std::string folder = os::parent_path(path);
  const Result<os::Descriptor> lock = client::make_private_directories(folder).and_then(
      [&folder] { return os::open_file(folder, O_RDONLY | O_DIRECTORY); });
  if (!lock) return pass_on(lock);
  ::flock(lock->get(), LOCK_EX);  // Some network file systems cannot, which is no reason to refuse.
  return edited_defaults(edit, options).and_then(store_defaults);
}

std::string as_option(const DefaultsLine& line) {
  if (line.value.empty()) return "--" + line.name;
  return compose("--{}={}", line.name, printable(client::shell_quoted(line.value)));
}

void print_defaults(const DefaultsFile& file, bool json) {
  Json all = Json::array();
  for (const DefaultsLine& line : file.lines) {
    if (line.name.empty()) continue;
    all.push_back({{"name", line.name},
                   {"value", text_or_null(line.value)},
                   {"cluster", text_or_null(line.cluster)},
                   {"line", line.number}});
    if (json) continue;
    print_line(as_option(line) + (line.cluster.empty() ? "" : "  # on " + line.cluster));
  }
  if (json) return print_line(text_of({{"file", text_or_null(file.path)}, {"defaults", all}}));
  remark(all.empty() ? compose("You keep no defaults. `rota defaults -t 2h` would put one in {}.",
                               file.path.empty() ? "~/.config/rota/defaults" : file.path)
                     : compose("They are kept in {}.", file.path));
}

}  // namespace

int defaults(const std::vector<std::string>& arguments) {
  DefaultsEdit edit;
  bool json = false;
  std::vector<client::Option> table = {
      json_option(json),
      {"unset", 0, "NAMES", "forget these: time,partition", client::add_words(edit.unset)},
      {"clear", 0, "", "forget all of them", client::set_flag(edit.clear)},
      {"for", 0, "CLUSTER", "change only those for this cluster", client::set_text(edit.cluster)}};
  const std::size_t own = table.size();
  table.push_back({"cluster", 'M', "NAMES", "where commands go: a cluster, several, or any",
                   client::no_effect()});
  client::JobRequest unused;
  const client::Command command{
      .name = "rota defaults",
      .usage = "[OPTIONS]",
      .summary =
          "Shows your usual options, or adds to them. `rota submit`, `run`, `shell` and `when`\n"
          "take them where neither the script nor the command line says otherwise.",
      .options = client::with_job_options(std::move(table), unused),
      .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  DefaultOptions options;
  if (auto sound = collect_additions(command, own, *line, options, edit); !sound) {
    return report(sound.error(), kBadUsage);
  }
  const Result<void> changed = edit.changes() ? change_defaults(edit, options) : Result<void>{};
  const Result<DefaultsFile> file = changed.and_then(client::load_job_defaults);
  if (!file) return report(file.error());
  print_defaults(*file, json);
  return 0;
}

}  // namespace rota::cli

// The configuration while it is being imported.
//
// A translator takes from a Record the settings that it deals with, and leftovers.h accounts for
// the rest, so none can be lost. A value that cannot be read counts as absent, and the first such
// becomes the import's error.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/slurm/import.h"
#include "model/time.h"

namespace rota::config::slurm {

// The settings of a node, a partition or the cluster. They must outlive it.
class Record {
 public:
  // Returns the setting that this one replaces, if any.
  const Setting* set(const Setting& setting);
  // `key` is in lower case. These two give null if it is absent or its value is empty.
  const Setting* find(std::string_view key) const;
  const Setting* take(std::string_view key);
  std::vector<const Setting*> rest() const;

 private:
  std::map<std::string, const Setting*, std::less<>> settings_;
};

// One table of the TOML file. `origin` becomes a comment.
struct Table {
  std::string heading;
  std::vector<std::string> lines;

  void put(std::string_view key, const std::string& toml, std::string_view origin = "");
};

// Values as TOML. Text must be printable ASCII.
std::string toml_key(std::string_view name);
std::string toml_text(std::string_view text);
std::string toml_list(const std::vector<std::string>& texts);
std::string toml_duration(Duration duration);
std::string toml_memory(std::int64_t mebibytes);

// The words between commas, in lower case. None for null.
std::vector<std::string> words_of(const Setting* setting);
bool has_word(const Setting* setting, std::string_view word);

struct Draft {
  std::string file;  // slurm.conf.
  Table cluster{"[cluster]"};
  Table planner{"[planner]"};
  Table jobs{"[jobs]"};
  std::vector<Table> nodes;
  std::vector<Table> queues;
  Table priority{"[priority]"};
  Table licenses{"[licenses]"};
  Table access{"[access]"};
  Table containment{"[containment]"};
  Table hooks{"[hooks]"};
  Table health{"[health]"};
  Table notices{"[notices]"};

  std::vector<Note> notes;
  std::map<std::string, std::string> not_needed;  // By their lower case.
  std::optional<Error> error;

  // These four do nothing with null.
  void leave_out(const Setting* setting, std::string advice);
  void note_change(const Setting* setting, std::string advice);
  void do_without(const Setting* setting);
  void refuse(const Setting* setting, std::string_view cure);
  // For a default of Slurm's, which stands on no line.
  void note_default(std::string key, std::string advice);

  // These give nothing for null. The first two also give nothing for UNLIMITED.
  std::optional<std::int64_t> number(const Setting* setting, std::int64_t most);
  // Rounded up to minutes, as Slurm does.
  std::optional<Duration> time(const Setting* setting);
  std::optional<bool> flag(const Setting* setting);
  // In seconds.
  std::optional<Duration> interval(const Setting* setting);
  // Mebibytes. Nothing for 0, which is no limit.
  std::optional<std::int64_t> memory(const Setting* setting);
  // False, with a note, unless Rota allows it as a name, a Unix group or an absolute path.
  bool allows_name(const Setting* setting, std::string_view name);
  bool allows_group(const Setting* setting, std::string_view name);
  bool allows_path(const Setting* setting);
};

}  // namespace rota::config::slurm

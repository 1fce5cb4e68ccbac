// A slurm.conf as Rota's configuration. Every setting in it is carried over, is named in a note, or
// is named among those that Rota does not need.
#pragma once

#include <string>
#include <vector>

#include "config/slurm/conf_file.h"

namespace rota::config::slurm {

struct Note {
  Place place;
  std::string key;
  std::string value;
  bool carried = false;  // It is in the file, but Rota will not do quite the same.
  std::string advice;
};

struct Imported {
  std::string text;  // TOML that loads without a warning, with the rest as comments.
  std::vector<Note> notes;
  std::vector<std::string> not_needed;  // Keys.
};

// It also reads cgroup.conf and gres.conf, if they lie beside `path`. What Slurm itself would not
// start with is an error, which starts "FILE:LINE: ".
Result<Imported> import_configuration(const std::string& path, const Files& files);

// The notes and the keys for a person, an entry each. Notes that say the same share an entry.
std::vector<std::string> account_of(const Imported& imported);

}  // namespace rota::config::slurm

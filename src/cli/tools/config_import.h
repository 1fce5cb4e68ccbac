// `rota config import`.
#pragma once

#include <optional>
#include <string>

namespace rota::cli {

struct ImportOptions {
  std::optional<std::string> output;  // Else stdout.
  bool force = false;
};

int import_slurm_conf(const std::string& file, const ImportOptions& options, bool json);

}  // namespace rota::cli

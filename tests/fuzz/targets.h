// The fuzz targets. One program holds them all, and ROTA_FUZZ picks one; scripts/fuzz runs it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rota::fuzz {

struct Target {
  std::string name;
  void (*run)(std::string_view input);  // It crashes, or fails an assertion, on a fault.
  std::vector<std::string> seeds;
};

std::vector<Target> wire_targets();
std::vector<Target> text_targets();
std::vector<Target> program_targets();
std::vector<Target> slurm_targets();
Target slurm_conf_target();
// Gives an encoded Request to a small cluster, as the controller would.
void serve_request(std::string_view input);

}  // namespace rota::fuzz

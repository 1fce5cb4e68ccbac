// Without ROTA_FUZZ, writes each target's seeds to a folder of its name, and prints the names.
#include <cstdio>
#include <cstdlib>

#include "os/files.h"
#include "targets.h"

namespace rota::fuzz {
namespace {

std::vector<Target> all_targets() {
  std::vector<Target> targets = wire_targets();
  for (Target& target : text_targets()) targets.push_back(std::move(target));
  for (Target& target : program_targets()) targets.push_back(std::move(target));
  for (Target& target : slurm_targets()) targets.push_back(std::move(target));
  targets.push_back(slurm_conf_target());
  return targets;
}

void write_seeds(const Target& target) {
  ROTA_ASSERT(os::make_directories(target.name));
  for (std::size_t index = 0; index < target.seeds.size(); ++index) {
    ROTA_ASSERT(os::write_file(compose("{}/seed-{}", target.name, index), target.seeds[index]));
  }
  ROTA_ASSERT(std::puts(target.name.c_str()) >= 0);
}

auto choose() {
  const char* const name = std::getenv("ROTA_FUZZ");
  for (const Target& target : all_targets()) {
    if (name == nullptr) write_seeds(target);
    if (name != nullptr && target.name == name) return target.run;
  }
  if (name != nullptr) (void)std::fputs("ROTA_FUZZ names no target\n", stderr);
  std::exit(name == nullptr ? 0 : 2);
}

auto chosen() {
  static const auto kChosen = choose();
  return kChosen;
}

}  // namespace
}  // namespace rota::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  rota::fuzz::chosen();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  rota::fuzz::chosen()({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)

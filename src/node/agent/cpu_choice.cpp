#include "node/agent/cpu_choice.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace rota::node {

std::vector<std::uint32_t> choose_cpus(std::vector<Cpu> cpus, std::size_t count) {
  std::uint32_t least = UINT32_MAX;
  for (const Cpu& cpu : cpus) least = std::min(least, cpu.jobs);
  std::map<std::uint32_t, std::size_t> free_in_domain;
  std::map<std::uint32_t, std::size_t> free_in_core;
  for (const Cpu& cpu : cpus) {
    if (cpu.jobs != least) continue;
    ++free_in_domain[cpu.domain];
    ++free_in_core[cpu.core];
  }
  // The smallest that holds the job, and after those the largest.
  const auto fit = [count, all = cpus.size()](std::size_t room) {
    return room >= count ? room : 2 * all + 1 - room;
  };
  const auto rank = [&](const Cpu& cpu) {
    return std::tuple{cpu.jobs,   fit(free_in_domain[cpu.domain]),
                      cpu.domain, fit(free_in_core[cpu.core]),
                      cpu.core,   cpu.number};
  };
  std::sort(cpus.begin(), cpus.end(),
            [&rank](const Cpu& one, const Cpu& other) { return rank(one) < rank(other); });
  cpus.resize(std::min(count, cpus.size()));
  std::vector<std::uint32_t> numbers;
  numbers.reserve(cpus.size());
  for (const Cpu& cpu : cpus) numbers.push_back(cpu.number);
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

}  // namespace rota::node

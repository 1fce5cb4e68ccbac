// Which of a node's CPUs a job gets.
#pragma once

#include <cstdint>
#include <vector>

namespace rota::node {

// A hardware thread.
struct Cpu {
  std::uint32_t number = 0;  // The kernel's.
  std::uint32_t core = 0;
  std::uint32_t domain = 0;  // Its NUMA node.
  std::uint32_t jobs = 0;    // How many are bound to it.
};

// Those that this process may use, from hwloc, with neighbours side by side.
std::vector<Cpu> detect_cpus();
// The most that one core has, and at least 1.
std::uint32_t threads_per_core(const std::vector<Cpu>& cpus);

// The numbers of `count` CPUs, or of all if there are fewer; ascending. The least used go first, so
// jobs overlap only on a node that declares more CPUs than it has. Among those it takes the fullest
// domain that holds the job, and whole cores before parts of cores.
std::vector<std::uint32_t> choose_cpus(std::vector<Cpu> cpus, std::size_t count);

}  // namespace rota::node

// What rota-check does as a task of a job. Each line that it prints begins with its node's name,
// and goes on with figures, or with "error" and the cause.
#pragma once

#include "check/probe/question.h"

namespace rota::check::measure {

// Bytes a second, of a triad over so much memory in all, with a thread on each of the task's CPUs.
Result<double> memory_bandwidth(std::uint64_t bytes);

struct Solved {
  double gigaflops = 0;  // Of all threads together.
  double residual = 0;   // The worst, scaled as HPL does: below 16 is right.
  std::string library;
};
// Each thread solves a dense system of its own, by the first of `libraries` that loads.
Result<Solved> solve_systems(int order, std::size_t threads, const Words& libraries);

// Prints "port N". Then for each line "FROM TO ADDRESS PORT" of stdin that has this node as FROM,
// prints "TO BYTES_A_SECOND SECONDS": the slower direction, and half a round trip. It serves only
// callers that know the key, which is the first line.
Result<void> measure_links(const std::string& node, std::uint64_t bytes);

void say(const std::string& node, const std::string& text);
// `words` are "memory MIB", "linpack ORDER THREADS LIBRARY..." or "links MIB". False if they are
// none of these.
bool run_task(const Words& words);

}  // namespace rota::check::measure

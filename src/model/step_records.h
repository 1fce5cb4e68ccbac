// How the records of a job's steps are put together.
//
// Each node tells what a step's tasks did there, and the first of the step's nodes also describes
// it. So a record needs no word from the step's client, and is whole even if that was killed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/job.h"

namespace rota {

// Steps with higher numbers are known only while they run.
inline constexpr std::uint32_t kMaxStepRecords = 1000;
inline constexpr std::size_t kMaxStepNameBytes = 64;
// A longer host list is left out, and the job's stands in for it.
inline constexpr std::size_t kMaxStepNodesBytes = 256;

// Adds the usage of a task, or of another node's tasks.
void add_step_usage(StepRecord& step, const Usage& usage);
void add_step_exit(StepRecord& step, ExitStatus exit);
// `steps` is by number, and stays so. A step has ended once it has on every node that was heard.
void merge_step(std::vector<StepRecord>& steps, const StepRecord& part);

}  // namespace rota

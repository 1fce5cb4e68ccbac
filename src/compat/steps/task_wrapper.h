// srun stands between a task and its program where the tasks of a step differ: for --multi-prog,
// --task-prolog, --task-epilog, and an input file for each task. It then runs as the task.
#pragma once

#include <string>
#include <vector>

#include "model/fields.h"
#include "model/result.h"

namespace rota::compat {

struct TaskWishes {
  std::string prolog;
  std::string epilog;
  std::string input;  // A name pattern.
  ROTA_FIELDS(prolog, epilog, input)
};

// The words to put before the command. With `multi_prog`, the text of a file, the command's first
// word is dropped and the others follow each task's own.
Result<std::vector<std::string>> task_wrapper(const TaskWishes& wishes,
                                              const std::string& multi_prog);

// Whether srun's arguments begin with such words.
bool is_wrapped_task(const std::vector<std::string>& arguments);
int run_wrapped_task(const std::vector<std::string>& arguments);

}  // namespace rota::compat

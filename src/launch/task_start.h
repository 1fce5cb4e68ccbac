// Starts one process of a job: its script, or a task of a step.
//
// Everything that a user chose (folder, files, profile, program) is touched only in the child, as
// that user. So root follows no user's link, and a hung file system stalls no supervisor.
//
// A task that needs no other identity, fence or preparation starts as an os::QuickChild, and any
// other by fork(). The two must give a task the same surroundings and the same errors.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "launch/containment.h"
#include "launch/job_variables.h"
#include "os/descriptor.h"

namespace rota::os {
class QuickChild;
}

namespace rota::launch {

// Absolute paths.
struct StandardFiles {
  std::string input;
  std::string output;
  std::string error;
  bool append = false;
  // The job has temporary folders of its own. Paths in those still mean the node's, since the files
  // are to outlive the job.
  bool private_tmp = false;
  // Missing folders of the output and the error are made, as for logs/%j/out.
  bool make_folders = false;
};

// Below /tmp, /var/tmp or /dev/shm.
bool in_temporary_folder(std::string_view path);
// `node_root` is the node's "/" if the job has private temporary folders, and else -1.
Result<os::Descriptor> open_standard_file(int node_root, const std::string& path, int flags);

// All above 2; -1 is /dev/null.
using StandardDescriptors = std::array<int, 3>;

// A descriptor of the caller's, and the number above 4 that it has in the task.
struct Inherited {
  int source = -1;
  int target = -1;
};

struct TaskPlan {
  const User& owner;
  const Payload& context;            // For its environment, umask and limits.
  std::vector<std::string> command;  // Its first word is looked up in the task's own PATH.
  std::string_view noun;             // What errors call that word: "program", "hook".
  std::string directory;
  std::variant<StandardFiles, StandardDescriptors> streams;
  Environment variables;                    // They win over the context's.
  bool unlimited_locking = false;           // The context's limit on locked memory does not apply.
  std::function<Result<void>()> first_act;  // If set, the child calls it once it is the owner.
  std::vector<Inherited> inherited;
  std::vector<std::uint32_t> cpus;  // Empty is all of the job's.
};

struct StartedTask {
  pid_t process = 0;
  os::Descriptor complaint;
  std::shared_ptr<const os::QuickChild> quick;  // In place of `complaint`, if it was not forked.

  // Once the process has ended: why it never became the program, if it did not.
  std::optional<Error> start_failure() const;
};

// The caller has one thread, and ignores no signal.
Result<StartedTask> start_task(Containment& containment, const TaskPlan& plan);

// The exit code of a task that could not start, as a shell has it: 127 or 126.
int start_failure_code(const Error& failure);

}  // namespace rota::launch

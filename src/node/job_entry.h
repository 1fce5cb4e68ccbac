// How a process from outside, such as a login, gets into a running job. It takes root and the
// spool, and neither daemon. The PAM module links this file, so it uses little of the rest.
//
// While a job is open its supervisor keeps a locked file in the spool that describes the fence.
// A newcomer goes in first and looks for that file afterwards; the supervisor removes the file
// first and looks for newcomers afterwards. So nobody gets into a job and outlives it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace rota::node {

// The way to a namespace that a supervisor holds.
struct NamespaceLink {
  std::string path;  // Empty if the job has none of the kind.
  std::uint64_t inode = 0;
};

struct JobEntry {
  std::string path;  // Of the file.
  std::uint64_t job = 0;
  uid_t owner = 0;
  std::uint64_t mark = 0;            // See node/process_tree.h.
  std::vector<std::string> cgroups;  // Folders. Empty in the fallback.
  NamespaceLink mounts;
  NamespaceLink ipc;
  std::vector<std::uint32_t> cpus;     // Empty if the job is not bound.
  std::vector<std::string> variables;  // NAME=VALUE.
};

// The jobs of `owner` that can be entered now, the newest first.
std::vector<JobEntry> find_job_entries(const std::string& spool, uid_t owner);

// Moves the calling process, which has one thread, into the job: its cgroups, namespaces, CPUs and
// mark. The current folder may become "/". The caller sets the variables. WrongState if the job
// has ended meanwhile; after any failure the process may be partly inside, and must give up.
Result<void> enter_job(const JobEntry& entry);
// At the end of a login. Where no cgroup counts for the job, adds what the caller's children used.
void leave_job(const JobEntry& entry);

// The supervisor's side.
class OpenEntry {
 public:
  struct Visits {
    bool any = false;
    std::uint64_t user_milliseconds = 0;
    std::uint64_t system_milliseconds = 0;
    std::uint64_t peak_memory_kib = 0;
  };

  static Result<OpenEntry> open(const JobEntry& entry);
  // Nobody gets in after this.
  Visits close();

 private:
  std::string path_;
  os::Descriptor file_;
};

// Parts of entering that the job's own processes share. All are for the calling process.
void bind_to_cpus(const std::vector<std::uint32_t>& cpus);
void carry_mark(std::uint64_t mark);
// Lifts the limit on locked memory, which RDMA needs, and drops a shield against the OOM killer.
void shed_daemon_settings();

}  // namespace rota::node

// JobRoot: a root of a job's own, for `--root` and for sealed jobs.
//
// It is a tmpfs that holds a read-only copy of each of the image's entries. Where something must be
// mounted that the image has no place for, the folder above is rebuilt in the same way. So an image
// is never written to, and may lie on any file system.
#pragma once

#include <string>
#include <vector>

#include "launch/job_variables.h"
#include "os/descriptor.h"

namespace rota::node {

class JobRoot {
 public:
  // Makes it the root of the caller's mount namespace, with /proc, /sys and /dev. Nothing else of
  // the node can be reached afterwards, so copy what is to be mounted first.
  Result<void> enter(const launch::JobSite& site, const std::string& job_folder);
  // Makes `path` exist. Call it while nothing writable is mounted, and it cannot change the node.
  Result<void> make_way(const std::string& path, bool folder);
  Result<void> make_read_only();

 private:
  Result<void> rebuild(const std::string& source, const std::string& target,
                       bool (*wanted)(std::string_view));

  std::vector<os::Descriptor> own_mounts_;
};

// What the job needs of the node, other than its user's folders: the site's binds for this root,
// Rota's programs, the run's own files, and name service files, which this writes.
Result<std::vector<BindMount>> binds_for_root(const launch::JobSite& site,
                                              const std::string& job_folder);

// Whether a user's folder there would cover what an image is chosen for.
bool belongs_to_image(const std::string& path);

}  // namespace rota::node

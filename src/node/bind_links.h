// BindLinks: a user's binds as symbolic links, where the supervisor may not mount.
//
// Jobs that run in one folder, such as an array's, share a link. Each holds a lock that stands for
// it, and the last one removes it.
#pragma once

#include <string>
#include <vector>

#include "launch/job_variables.h"
#include "os/descriptor.h"

namespace rota::node {

class BindLinks {
 public:
  explicit BindLinks(const launch::JobSite& site) : site_(site) {}

  // Both act as the job's owner.
  Result<void> make();
  void remove();

 private:
  struct Link {
    os::Descriptor folder;
    std::string path;
    std::string text;
  };

  Result<void> make_one(const std::string& source, const std::string& target);

  const launch::JobSite& site_;
  std::vector<Link> links_;
};

}  // namespace rota::node

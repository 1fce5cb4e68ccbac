// ReadAhead: reads the scripts of the jobs that are next in line, and so brings them into the
// kernel's cache. After a long wait they have left it, and each launch would stop the event loop
// for the disk.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "controller/reading_thread.h"
#include "core/cluster.h"

namespace rota::controller {

class ReadAhead {
 public:
  ReadAhead(wire::EventLoop& loop, std::string store_path)
      : loop_(loop), path_(std::move(store_path)) {}

  // After each pass, while its effects are still in the cluster.
  void keep_up(const core::Cluster& cluster);

 private:
  wire::EventLoop& loop_;
  std::string path_;
  std::size_t launches_ = 0;  // Since the last look at the line.
  std::vector<JobId> line_;   // As it was then, sorted.
  std::shared_ptr<bool> reading_ = std::make_shared<bool>(false);
  ReadingThread thread_;
};

}  // namespace rota::controller

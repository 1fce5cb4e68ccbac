// Follower: brings this head's store and files up to what etcd has.
//
// It reads the log. If the commits that it needs have been cut from that, it first reads the pages
// that have changed since its own last commit: all of them for a new head.
#pragma once

#include "controller/failover/layout.h"
#include "controller/failover/membership.h"

namespace rota::controller::failover {

struct Progress {
  bool whole = false;
  std::uint64_t behind = 0;
  bool is_head = false;  // Not if it has been removed.
  std::string active;    // Empty if none is.
  bool caught_up() const { return whole && behind == 0; }
};

class Follower {
 public:
  // `on_page` is called now and then during a long load.
  Follower(etcd::Client& client, store::Replica& replica, HeadPaths paths, std::string name,
           std::function<void()> on_page)
      : client_(client),
        replica_(replica),
        paths_(std::move(paths)),
        name_(std::move(name)),
        on_page_(std::move(on_page)) {}

  // Copies some of what is missing.
  Result<Progress> step();
  // All of it, for one who holds the lease. It also undoes any edit of the configuration file.
  Result<void> finish();

 private:
  Result<void> replay(store::Position& position, const std::vector<etcd::Pair>& entries,
                      bool reaches_end);
  Result<void> load_pages(store::Position position, const Checkpoint& checkpoint,
                          etcd::Revision seen);
  Result<void> load_page(const etcd::Pair& pair, std::int64_t history_from);
  Result<void> drop_unlisted(const std::vector<etcd::Pair>& listed, std::int64_t history_from);
  Result<void> place_files();

  etcd::Client& client_;
  store::Replica& replica_;
  HeadPaths paths_;
  std::string name_;
  std::function<void()> on_page_;
  bool files_changed_ = true;
  std::optional<std::string> configuration_;  // As last placed.
};

}  // namespace rota::controller::failover

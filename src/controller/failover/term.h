// Term: the active controller's side of etcd. Each commit to the store goes into etcd's log first,
// and is made here only once etcd has it; so the store is never ahead of what a standby can get.
// Two threads keep the snapshot and watch the other heads.
#pragma once

#include <atomic>

#include "controller/failover/duty.h"
#include "controller/failover/snapshot.h"
#include "store/store.h"

namespace rota::controller::failover {

class Term final : public Duty {
 public:
  // The store at `paths` must have caught up.
  static Result<std::unique_ptr<Term>> begin(const Membership& membership, const HeadPaths& paths,
                                             std::unique_ptr<Lease> lease);
  struct Stores {
    store::Store writer, files, snapshot;
  };
  Term(const Membership& membership, HeadPaths paths, std::unique_ptr<Lease> lease, Stores stores);
  ~Term() override;

  // The controller's own connection, whose writes go through etcd.
  store::Store& writer() { return stores_.writer; }

  Result<void> confirm() const override { return lease_->confirm(); }
  wire::FailoverStatus status() const override;
  Result<void> share_roster(const std::string& content) override;
  Result<void> share_configuration(const std::string& host,
                                   const std::function<Result<void>()>& apply) override;

 private:
  Result<void> append(store::Replica& replica, std::vector<store::RowName> changed,
                      const std::function<Result<void>()>& commit);
  void await_room();
  Result<void> share(store::SharedFile file, const std::string& content);
  void keep_snapshot();
  Result<void> watch_heads();
  void watch();

  std::string name_;
  HeadPaths paths_;
  std::unique_ptr<Lease> lease_;
  Stores stores_;
  store::Replica writer_rows_{stores_.writer.database()};
  store::Replica file_rows_{stores_.files.database()};  // For the event loop's thread.
  store::Replica snapshot_rows_{stores_.snapshot.database()};
  etcd::Client log_client_;  // For whichever thread has SQLite's write lock.
  etcd::Client snapshot_client_;
  etcd::Client watch_client_;
  Snapshot snapshot_{snapshot_client_, *lease_, snapshot_rows_};

  std::atomic<std::uint64_t> log_bytes_ = 0;  // Since the last checkpoint.
  std::atomic<std::uint64_t> log_limit_ = 0;  // Zero until this term has made one.
  std::atomic<bool> troubled_ = false;        // A write was refused, or the snapshot failed.
  std::uint64_t watches_ = 0;
  mutable std::mutex mutex_;
  wire::FailoverStatus status_;
  std::optional<Ticker> keeper_;
  std::optional<Ticker> watcher_;
};

}  // namespace rota::controller::failover

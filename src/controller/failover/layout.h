// What a cluster keeps in etcd, under a prefix of its own:
//
//   head/NAME         the address of each head's controller
//   standby/NAME      how a running standby is doing; it lasts as long as that one's lease
//   active            the name of the active controller; likewise
//   log/COMMIT        the rows that a commit changed
//   page/TABLE/N[/ID] the snapshot: a page of rows, or one large row of it
//   checkpoint        the commit up to which the pages hold every change
//   part/...          the pieces of the log's and the pages' values; see shelf.h
//
// The pages, and then the log after the checkpoint, give the store. A page may be newer than the
// checkpoint, since the log then only writes its rows again.
#pragma once

#include "controller/etcd/client.h"
#include "store/replica/replica.h"

namespace rota::controller::failover {

inline constexpr const char* kHeadKeys = "head/";
inline constexpr const char* kStandbyKeys = "standby/";
inline constexpr const char* kActiveKey = "active";
inline constexpr const char* kLogKeys = "log/";
inline constexpr const char* kPageKeys = "page/";
inline constexpr const char* kCheckpointKey = "checkpoint";

// The log's value is a Commit, a page's a store::Page, and a large row's a Commit too.
using Commit = std::vector<store::RowImage>;

struct Checkpoint {
  std::int64_t format = 0;  // The store's.
  std::string generation;
  std::uint64_t commits = 0;
  // Pages of ended jobs below this number may have been dropped from etcd, for room.
  std::int64_t history_from = 0;
  ROTA_FIELDS(format, generation, commits, history_from)
};

// NotFound if there is none, and a failure too for another format.
Result<Checkpoint> checkpoint_in(const etcd::Found& found);
Result<Checkpoint> read_checkpoint(etcd::Client& client);

std::string log_key(std::uint64_t commit);
etcd::Keys log_after(std::uint64_t commit);
std::string page_key(const store::PageName& page);
std::string large_row_key(const store::RowName& row);

struct SnapshotKey {
  store::PageName page;
  bool is_large_row = false;
};
Result<SnapshotKey> parse_snapshot_key(std::string_view key);

// Without the members of etcd.
Result<wire::FailoverStatus> read_heads(etcd::Client& client);
std::vector<wire::EtcdMember> read_members(etcd::Client& client);

}  // namespace rota::controller::failover

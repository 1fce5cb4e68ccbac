#include "controller/failover/snapshot.h"

#include <algorithm>

#include "model/codec.h"
#include "store/schema.h"
#include "wire/net/digest.h"

namespace rota::controller::failover {
namespace {

using store::PageName;

bool is_history(const PageName& page) {
  return page.table == store::kJobsTable || page.table == store::kPayloadsTable ||
         page.table == store::kRunsTable;
}

etcd::Keys with_large_rows(const PageName& page) { return etcd::keys_under(page_key(page)); }

}  // namespace

Result<void> Snapshot::wipe() {
  sizes_.clear();
  return client_.read({{{kCheckpointKey}}})
      .and_then([this](const etcd::Outcome& /*now*/) {
        return shelf_.remove(etcd::keys_under(kCheckpointKey));
      })
      .and_then([this] { return shelf_.remove(etcd::keys_under(kLogKeys)); })
      .and_then([this] { return shelf_.remove(etcd::keys_under(kPageKeys)); })
      .and_then([this] { return client_.compact(); })
      .and_then([this] { return client_.make_room(); });
}

Result<void> Snapshot::seed(std::uint64_t quota) {
  Checkpoint checkpoint{store::kFormatVersion, wire::random_secret(), 1};
  Result<void> seeded =
      wipe()
          .and_then([&] { return write_all(checkpoint, quota); })
          .and_then([&] { return conclude(checkpoint, quota); })
          .and_then([&] {
            return replica_.set_position(
                {checkpoint.generation, checkpoint.commits, client_.revision(), true});
          });
  if (!seeded) (void)wipe();
  return seeded;
}

// The history goes last, and its newest first, for as long as there is room.
Result<void> Snapshot::write_all(Checkpoint& checkpoint, std::uint64_t quota) {
  Result<std::vector<PageName>> pages = replica_.pages();
  const Result<std::set<std::int64_t>> in_use = pages ? replica_.pages_in_use() : pass_on(pages);
  if (!in_use) return pass_on(in_use);
  const auto is_optional = [&](const PageName& page) {
    return is_history(page) && !in_use->contains(page.number);
  };
  std::ranges::sort(*pages, {}, [&](const PageName& page) {
    return std::pair{is_optional(page), -page.number};
  });
  std::uint64_t bytes = 0;
  std::optional<std::int64_t> last_optional;
  for (const PageName& page : *pages) {
    if (is_optional(page) && last_optional.value_or(page.number) != page.number &&
        bytes > quota / 2) {
      checkpoint.history_from = page.number + 1;
      break;
    }
    if (is_optional(page)) last_optional = page.number;
    if (Result<void> written = write_page(page, {}); !written) return written;
    bytes += bytes_of(with_large_rows(page));
  }
  return {};
}

Result<void> Snapshot::advance(std::uint64_t quota) {
  const Result<store::Position> position = replica_.position();
  Result<Checkpoint> checkpoint = position ? read_checkpoint(client_) : pass_on(position);
  if (!checkpoint) return pass_on(checkpoint);
  Result<void> advanced =
      list_pages()
          .and_then([&] { return write_changes(*checkpoint, position->commits); })
          .and_then([&] {
            checkpoint->commits = position->commits;
            return conclude(*checkpoint, quota);
          });
  if (!advanced) sizes_.clear();
  return advanced.and_then([this] { return client_.compact(); });
}

Result<void> Snapshot::list_pages() {
  if (!sizes_.empty()) return {};
  return client_.list(etcd::keys_under(kPageKeys)).map([this](const std::vector<etcd::Pair>& all) {
    for (const etcd::Pair& pair : all) sizes_[pair.key] = shelved_bytes(pair);
  });
}

Result<Snapshot::Changes> Snapshot::changes_between(std::uint64_t first, std::uint64_t last) {
  constexpr std::uint64_t kAtOnce = 128;
  Changes changes;
  for (; first <= last; first += kAtOnce) {
    const auto entries =
        client_.list({log_key(first), log_key(std::min(first + kAtOnce, last + 1))});
    if (!entries) return pass_on(entries);
    for (const etcd::Pair& entry : *entries) {
      const Result<Commit> commit = unshelve(client_, entry).and_then([](const auto& content) {
        return codec::decode<Commit>(content.value_or(""));
      });
      if (!commit) return pass_on(commit);
      for (const store::RowImage& row : *commit)
        changes[PageName::of(row.name)].insert(row.name.id);
    }
  }
  return changes;
}

Result<void> Snapshot::write_changes(const Checkpoint& checkpoint, std::uint64_t commits) {
  Result<Changes> changes = changes_between(checkpoint.commits + 1, commits);
  if (!changes) return pass_on(changes);
  for (const auto& [page, ids] : *changes) {
    // A job that is requeued after it left etcd needs its script and its runs there again.
    if (page.table == store::kJobsTable && !sizes_.contains(page_key(page))) {
      changes->try_emplace({store::kPayloadsTable, page.number});
      changes->try_emplace({store::kRunsTable, page.number});
    }
    if (Result<void> written = write_page(page, ids); !written) return written;
  }
  return {};
}

Result<void> Snapshot::write_page(const PageName& name, const std::set<std::int64_t>& changed) {
  const Result<store::Page> page = replica_.read_page(name);
  if (!page) return pass_on(page);
  if (page->rows.empty() && page->large.empty()) return remove(with_large_rows(name));
  for (const std::int64_t id : changed) {
    if (std::ranges::binary_search(page->large, id)) continue;
    Result<void> removed = remove(etcd::keys_under(large_row_key({name.table, id})));
    if (!removed) return removed;
  }
  for (const std::int64_t id : page->large) {
    const std::string key = large_row_key({name.table, id});
    if (sizes_.contains(key) && !changed.contains(id)) continue;
    Result<void> written = replica_.read_rows({{name.table, id}}).and_then([&](const Commit& row) {
      return put(key, codec::encode(row));
    });
    if (!written) return written;
  }
  return put(page_key(name), codec::encode(*page));
}

Result<void> Snapshot::put(const std::string& key, const std::string& content) {
  return shelf_.replace(key, content).map([&](Shelved shelved) { sizes_[key] = shelved.bytes; });
}

Result<void> Snapshot::remove(const etcd::Keys& keys) {
  if (bytes_of(keys) == 0) return {};
  return shelf_.remove(keys).map(
      [&] { sizes_.erase(sizes_.lower_bound(keys.key), sizes_.lower_bound(keys.end)); });
}

std::uint64_t Snapshot::bytes_of(const etcd::Keys& keys) const {
  std::uint64_t bytes = 0;
  for (auto at = sizes_.lower_bound(keys.key); at != sizes_.end() && at->first < keys.end; ++at) {
    bytes += at->second;
  }
  return bytes;
}

// The newest page of jobs stays whatever its size: the next id is counted from it.
Result<std::vector<PageName>> Snapshot::surplus(std::uint64_t quota) {
  std::vector<PageName> dropped;
  std::uint64_t bytes = bytes_of(etcd::keys_under(kPageKeys));
  if (bytes <= quota / 2) return dropped;
  const Result<std::set<std::int64_t>> in_use = replica_.pages_in_use();
  if (!in_use) return pass_on(in_use);
  std::set<std::int64_t> numbers;
  for (const auto& [key, size] : sizes_) {
    const Result<SnapshotKey> parsed = parse_snapshot_key(key);
    if (parsed && is_history(parsed->page)) numbers.insert(parsed->page.number);
  }
  for (const std::int64_t number : numbers) {
    if (bytes <= quota / 2 || number == *numbers.rbegin()) break;
    if (in_use->contains(number)) continue;
    for (const char* table : {store::kPayloadsTable, store::kRunsTable, store::kJobsTable}) {
      bytes -= bytes_of(with_large_rows(dropped.emplace_back(PageName{table, number})));
    }
  }
  return dropped;
}

// The checkpoint says that pages may be missing before they are, or a standby would delete its own.
Result<void> Snapshot::conclude(Checkpoint checkpoint, std::uint64_t quota) {
  const Result<std::vector<PageName>> dropped = surplus(quota);
  if (!dropped) return pass_on(dropped);
  if (!dropped->empty()) {
    checkpoint.history_from = std::max(checkpoint.history_from, dropped->back().number + 1);
  }
  std::vector<etcd::Step> steps = removal_of({kLogKeys, log_key(checkpoint.commits + 1)});
  steps.emplace_back(etcd::Put{kCheckpointKey, codec::encode(checkpoint)});
  if (const auto moved = shelf_.change({kCheckpointKey}, steps); !moved) return pass_on(moved);
  for (const PageName& page : *dropped) {
    if (Result<void> removed = remove(with_large_rows(page)); !removed) return removed;
  }
  return {};
}

}  // namespace rota::controller::failover

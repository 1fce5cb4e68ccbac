#include "controller/failover/term.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "model/codec.h"
#include "wire/private_file.h"

namespace rota::controller::failover {
namespace {

constexpr std::uint64_t kLongestLog = std::uint64_t{16} << 20U;
constexpr Duration kKeeperPause{50};
constexpr Duration kPauseInTrouble{1000};
constexpr Duration kWatchPause{500};
constexpr std::uint64_t kWatchesPerInspection = 10;

// A commit that a power cut takes from this disk is read from etcd again.
Result<store::Store> open_unsynced(const HeadPaths& paths) {
  Result<store::Store> opened = store::Store::open_reader(paths.store());
  if (!opened) return opened;
  const Result<void> set = opened->database().run_script(
      "PRAGMA query_only = OFF; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST;"
      "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 67108864;");
  if (!set) return pass_on(set);
  return opened;
}

}  // namespace

Result<std::unique_ptr<Term>> Term::begin(const Membership& membership, const HeadPaths& paths,
                                          std::unique_ptr<Lease> lease) {
  Result<store::Store> writer = open_unsynced(paths);
  Result<store::Store> files = writer ? open_unsynced(paths) : pass_on(writer);
  Result<store::Store> snapshot = files ? store::Store::open_reader(paths.store()) : pass_on(files);
  if (!snapshot) return pass_on(snapshot);
  auto term =
      std::make_unique<Term>(membership, paths, std::move(lease),
                             Stores{std::move(*writer), std::move(*files), std::move(*snapshot)});
  if (const Result<void> seen = term->watch_heads(); !seen) return pass_on(seen);
  term->keeper_.emplace(kKeeperPause, [&self = *term] { self.keep_snapshot(); });
  term->watcher_.emplace(kWatchPause, [&self = *term] { self.watch(); });
  return term;
}

Term::Term(const Membership& membership, HeadPaths paths, std::unique_ptr<Lease> lease,
           Stores stores)
    : name_(membership.name),
      paths_(std::move(paths)),
      lease_(std::move(lease)),
      stores_(std::move(stores)),
      log_client_(membership.access, membership.prefix),
      snapshot_client_(membership.access, membership.prefix),
      watch_client_(membership.access, membership.prefix) {
  for (store::Replica* rows : {&writer_rows_, &file_rows_}) {
    rows->database().set_witness([this, rows](auto changed, const auto& commit) {
      return append(*rows, std::move(changed), commit);
    });
  }
}

// Giving up first cuts short what the threads are at.
Term::~Term() { (void)lease_->give_up("it is stopping"); }

Result<void> Term::append(store::Replica& replica, std::vector<store::RowName> changed,
                          const std::function<Result<void>()>& commit) {
  Result<store::Position> position = replica.position();
  const Result<Commit> rows = position ? replica.read_rows(std::move(changed)) : pass_on(position);
  if (!rows) return pass_on(rows);
  await_room();
  const Result<Shelved> shelved =
      Shelf{log_client_, *lease_}.add(log_key(++position->commits), codec::encode(*rows));
  if (!shelved) {
    troubled_ = true;
    return pass_on(shelved);
  }
  position->revision = shelved->revision;
  const Result<void> kept = replica.set_position(*position).and_then(commit);
  log_bytes_ += shelved->bytes;
  // It is in etcd, so it must not be refused; but this store is now behind.
  if (!kept) return lease_->give_up(kept.error().message);
  return {};
}

// A log that outran the snapshot could fill etcd and leave no room for the pages that replace it.
void Term::await_room() {
  while (log_limit_ != 0 && log_bytes_ > 3 * log_limit_ && !troubled_ && lease_->confirm()) {
    std::this_thread::sleep_for(Duration{5});
  }
}

void Term::keep_snapshot() {
  if (!lease_->confirm() || (log_bytes_ < log_limit_ && !troubled_)) return;
  const bool mending = troubled_;
  const std::uint64_t covered = log_bytes_;
  const Result<void> room = mending ? snapshot_client_.make_room() : Result<void>{};
  const std::uint64_t quota = etcd::quota_of(snapshot_client_.members());
  const Result<void> advanced = room.and_then([&] { return snapshot_.advance(quota); });
  if (advanced) {
    log_bytes_ -= covered;
    log_limit_ = std::min(quota / 32, kLongestLog);
    if (mending) troubled_ = false;
  } else if (lease_->confirm()) {
    if (!mending) spdlog::warn("cannot write the snapshot: {}", advanced.error().message);
    troubled_ = true;
    std::this_thread::sleep_for(kPauseInTrouble);
  }
}

Result<void> Term::watch_heads() {
  return read_heads(watch_client_).map([this](wire::FailoverStatus fresh) {
    const auto own = std::ranges::find(fresh.heads, name_, &wire::HeadStatus::name);
    if (own == fresh.heads.end() || own->state != wire::HeadState::Active) {
      (void)lease_->give_up("etcd no longer names it");
    }
    const std::lock_guard lock{mutex_};
    fresh.members = std::move(status_.members);
    status_ = std::move(fresh);
  });
}

void Term::watch() {
  if (!lease_->confirm() || !watch_heads() || watches_++ % kWatchesPerInspection != 0) return;
  std::vector<wire::EtcdMember> members = read_members(watch_client_);
  for (const wire::EtcdMember& member : members) {
    if (member.problem.ends_with("NOSPACE")) troubled_ = true;
  }
  const std::lock_guard lock{mutex_};
  status_.members = std::move(members);
}

wire::FailoverStatus Term::status() const {
  const std::lock_guard lock{mutex_};
  return status_;
}

Result<void> Term::share(store::SharedFile file, const std::string& content) {
  return file_rows_.database().write([&] { return file_rows_.set_file(file, content); });
}

Result<void> Term::share_roster(const std::string& content) {
  return share(store::SharedFile::Roster, content);
}

Result<void> Term::share_configuration(const std::string& host,
                                       const std::function<Result<void>()>& apply) {
  const std::vector<wire::HeadStatus> heads = status().heads;
  if (host != name_ && std::ranges::count(heads, host, &wire::HeadStatus::name) > 0) {
    return fail(ErrorKind::WrongState,
                "{} is a standby, whose file is only a copy; edit {} on {} and reload there", host,
                paths_.config_file, name_);
  }
  constexpr auto kFile = store::SharedFile::Configuration;
  const Result<std::string> old = file_rows_.file(kFile);
  const Result<std::string> fresh = old ? wire::read_private_file(paths_.config_file) : old;
  if (!fresh) return pass_on(fresh);
  if (Result<void> shared = share(kFile, *fresh); !shared) return shared;
  Result<void> applied = apply();
  if (applied) return applied;
  return share(kFile, *old).and_then([&applied] { return applied; });
}

}  // namespace rota::controller::failover

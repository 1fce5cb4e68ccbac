#include "controller/failover/follower.h"

#include <algorithm>

#include "controller/failover/shelf.h"
#include "model/codec.h"

namespace rota::controller::failover {
namespace {

constexpr std::uint32_t kCommitsAtOnce = 128;

// As after etcd was restored from an older snapshot of its own.
Result<void> check_not_ahead(const store::Position& position, const Checkpoint& checkpoint,
                             const etcd::Found& last_commit) {
  if (position.generation != checkpoint.generation || position.commits <= checkpoint.commits ||
      (!last_commit.pairs.empty() && last_commit.pairs[0].revision == position.revision)) {
    return {};
  }
  return fail(ErrorKind::System,
              "etcd has lost commits that this head has; stop the other controllers, and run `rota "
              "failover enable --replace` here");
}

}  // namespace

Result<Progress> Follower::step() {
  using Detail = etcd::Get::Detail;
  Result<store::Position> position = replica_.position();
  if (!position) return pass_on(position);
  const Result<etcd::Outcome> outcome =
      client_.read({{{kCheckpointKey}},
                    {{log_key(position->commits)}, Detail::Names},
                    {log_after(position->commits), Detail::Values, kCommitsAtOnce},
                    {log_after(position->commits), Detail::Count},
                    {{kHeadKeys + name_}},
                    {{kActiveKey}}});
  if (!outcome) return pass_on(outcome);
  const std::vector<etcd::Found>& found = outcome->found;
  const Result<Checkpoint> checkpoint = checkpoint_in(found[0]);
  Result<void> done =
      checkpoint ? check_not_ahead(*position, *checkpoint, found[1]) : pass_on(checkpoint);
  if (!done) return pass_on(done);

  Progress progress{.is_head = !found[4].pairs.empty(),
                    .active = found[5].pairs.empty() ? "" : found[5].pairs[0].value};
  if (position->generation != checkpoint->generation || position->commits < checkpoint->commits) {
    return load_pages(*position, *checkpoint, outcome->revision).map([&progress] {
      return progress;
    });
  }
  const std::uint64_t last = position->commits + found[3].count;
  done = replay(*position, found[2].pairs, found[2].pairs.size() == found[3].count);
  if (done && position->whole && files_changed_) done = place_files();
  progress.whole = position->whole;
  progress.behind = last - position->commits;
  return done.map([&progress] { return progress; });
}

Result<void> Follower::replay(store::Position& position, const std::vector<etcd::Pair>& entries,
                              bool reaches_end) {
  if (entries.empty() && position.whole) return {};
  return replica_.database().write([&]() -> Result<void> {
    for (const etcd::Pair& entry : entries) {
      if (entry.key != log_key(position.commits + 1)) {
        return fail(ErrorKind::System, "the log in etcd lacks commit {}", position.commits + 1);
      }
      const Result<std::optional<std::string>> content = unshelve(client_, entry);
      if (!content) return pass_on(content);
      if (!content->has_value()) return replica_.set_position(position);  // It has just been cut.
      const Result<Commit> commit = codec::decode<Commit>(content->value_or(""));
      Result<void> written = commit ? replica_.write_rows(*commit) : pass_on(commit);
      if (!written) return written;
      files_changed_ |= std::ranges::any_of(*commit, [](const store::RowImage& row) {
        return row.name.table == store::kSharedFilesTable;
      });
      ++position.commits;
      position.revision = entry.revision;
    }
    position.whole |= reaches_end;
    return replica_.set_position(position);
  });
}

// A page that was written before this copy's last commit has nothing that the copy lacks.
Result<void> Follower::load_pages(store::Position position, const Checkpoint& checkpoint,
                                  etcd::Revision seen) {
  if (position.generation != checkpoint.generation) position = {checkpoint.generation};
  position.whole = false;
  files_changed_ = true;
  if (Result<void> marked = replica_.set_position(position); !marked) return marked;
  const Result<std::vector<etcd::Pair>> listed = client_.list(etcd::keys_under(kPageKeys));
  const Result<Checkpoint> latest = listed ? read_checkpoint(client_) : pass_on(listed);
  if (!latest) return pass_on(latest);
  if (latest->generation != checkpoint.generation) return {};
  for (const etcd::Pair& pair : *listed) {
    if (pair.revision <= position.revision) continue;
    on_page_();
    if (Result<void> loaded = load_page(pair, latest->history_from); !loaded) return loaded;
  }
  return drop_unlisted(*listed, latest->history_from).and_then([&] {
    return replica_.set_position({checkpoint.generation, checkpoint.commits, seen});
  });
}

Result<void> Follower::load_page(const etcd::Pair& pair, std::int64_t history_from) {
  const Result<SnapshotKey> key = parse_snapshot_key(pair.key);
  const Result<std::optional<std::string>> content = key ? unshelve(client_, pair) : pass_on(key);
  if (!content) return pass_on(content);
  const std::optional<std::string>& bytes = *content;
  if (!bytes) return {};
  return replica_.database().write([&] {
    if (key->is_large_row) {
      return codec::decode<Commit>(*bytes).and_then(
          [this](const Commit& row) { return replica_.write_rows(row); });
    }
    return codec::decode<store::Page>(*bytes).and_then([&](const store::Page& page) {
      return replica_.write_page(key->page, page, key->page.number < history_from);
    });
  });
}

Result<void> Follower::drop_unlisted(const std::vector<etcd::Pair>& listed,
                                     std::int64_t history_from) {
  const Result<std::vector<store::PageName>> pages = replica_.pages();
  if (!pages) return pass_on(pages);
  for (const store::PageName& page : *pages) {
    if (std::ranges::binary_search(listed, page_key(page), {}, &etcd::Pair::key)) continue;
    on_page_();
    Result<void> dropped = replica_.database().write(
        [&] { return replica_.write_page(page, {}, page.number < history_from); });
    if (!dropped) return dropped;
  }
  return {};
}

Result<void> Follower::place_files() {
  const Result<std::string> configuration = replica_.file(store::SharedFile::Configuration);
  if (!configuration) return pass_on(configuration);
  return place_shared_files(replica_, paths_, name_, configuration_ != *configuration).map([&] {
    configuration_ = *configuration;
    files_changed_ = false;
  });
}

Result<void> Follower::finish() {
  files_changed_ = true;
  configuration_.reset();
  while (true) {
    const Result<Progress> progress = step();
    if (!progress) return pass_on(progress);
    if (progress->caught_up()) return {};
  }
}

}  // namespace rota::controller::failover

#include "controller/failover/layout.h"

#include <algorithm>

#include "model/codec.h"
#include "model/text.h"
#include "store/schema.h"

namespace rota::controller::failover {
namespace {

wire::HeadStatus status_of_head(const etcd::Pair& head, const etcd::Found& active,
                                const etcd::Found& standbys) {
  const std::string name = head.key.substr(std::string_view{kHeadKeys}.size());
  wire::HeadStatus status;
  const auto report = std::ranges::find(standbys.pairs, kStandbyKeys + name, &etcd::Pair::key);
  if (!active.pairs.empty() && active.pairs[0].value == name) {
    status.state = wire::HeadState::Active;
  } else if (report != standbys.pairs.end()) {
    status = codec::decode<wire::HeadStatus>(report->value).value_or(status);
  }
  status.name = name;
  status.address = head.value;
  return status;
}

}  // namespace

Result<Checkpoint> checkpoint_in(const etcd::Found& found) {
  if (found.pairs.empty()) {
    return fail(ErrorKind::NotFound,
                "etcd holds nothing of this cluster; run `rota failover enable` on the head that "
                "was active last");
  }
  Result<Checkpoint> checkpoint = codec::decode<Checkpoint>(found.pairs[0].value);
  if (checkpoint && checkpoint->format == store::kFormatVersion) return checkpoint;
  return fail(ErrorKind::System,
              "etcd holds this cluster in another format; install the same release on every head");
}

Result<Checkpoint> read_checkpoint(etcd::Client& client) {
  return client.read({{{kCheckpointKey}}}).and_then([](const etcd::Outcome& outcome) {
    return checkpoint_in(outcome.found[0]);
  });
}

std::string log_key(std::uint64_t commit) { return compose("{}{:019}", kLogKeys, commit); }

etcd::Keys log_after(std::uint64_t commit) {
  return {log_key(commit + 1), etcd::keys_under(kLogKeys).end};
}

std::string page_key(const store::PageName& page) {
  return compose("{}{}/{:019}", kPageKeys, page.table, page.number);
}

std::string large_row_key(const store::RowName& row) {
  return compose("{}/{:019}", page_key(store::PageName::of(row)), row.id);
}

Result<SnapshotKey> parse_snapshot_key(std::string_view key) {
  const std::vector<std::string_view> parts = split(key, '/');
  const std::uint64_t number =
      parse_unsigned(parts.size() > 2 ? parts[2] : "").value_or(UINT64_MAX);
  if (number >= INT64_MAX >> store::PageName::kBits) {
    return fail(ErrorKind::System, "etcd has a key that Rota did not write, {}", in_quotes(key));
  }
  return SnapshotKey{{std::string{parts[1]}, static_cast<std::int64_t>(number)}, parts.size() > 3};
}

Result<wire::FailoverStatus> read_heads(etcd::Client& client) {
  const Result<etcd::Outcome> outcome =
      client.read({{etcd::keys_under(kHeadKeys)},
                   {{kActiveKey}},
                   {etcd::keys_under(kStandbyKeys)},
                   {{kCheckpointKey}},
                   {etcd::keys_under(kLogKeys), etcd::Get::Detail::Count}});
  if (!outcome) return pass_on(outcome);
  const std::vector<etcd::Found>& found = outcome->found;
  const Checkpoint checkpoint = checkpoint_in(found[3]).value_or(Checkpoint{});
  wire::FailoverStatus status{
      .commits = checkpoint.commits + found[4].count,
      .history_from = static_cast<JobId>(checkpoint.history_from << store::PageName::kBits)};
  for (const etcd::Pair& head : found[0].pairs) {
    status.heads.push_back(status_of_head(head, found[1], found[2]));
  }
  return status;
}

std::vector<wire::EtcdMember> read_members(etcd::Client& client) {
  std::vector<wire::EtcdMember> members;
  for (etcd::Member& member : client.members()) members.push_back(std::move(member.status));
  return members;
}

}  // namespace rota::controller::failover

#include "controller/failover/shelf.h"

#include <zstd.h>

#include "model/codec.h"
#include "model/text.h"
#include "wire/net/digest.h"

namespace rota::controller::failover {
namespace {

constexpr std::size_t kPartBytes = std::size_t{256} << 10U;
constexpr std::uint64_t kKeyOverhead = 256;
constexpr std::uint64_t kLargestContent = std::uint64_t{4} << 30U;
constexpr Duration kRetryPause{50};

struct Label {
  std::string stamp;  // Of this one write.
  std::uint64_t bytes = 0;
  std::string packed;  // Empty if it is in parts.
  ROTA_FIELDS(stamp, bytes, packed)
};

// Sorts after the key's own name, and before every longer one that is in use.
std::string parts_of(const std::string& key) { return compose("part/{}#", key); }

std::string part_key(const std::string& key, const Label& label, std::size_t offset) {
  return compose("{}{}/{:06}", parts_of(key), label.stamp, offset / kPartBytes);
}

std::string squeeze(const std::string& content) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext{
      ZSTD_createCCtx(), ZSTD_freeCCtx};
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(content.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(kContext.get(), packed.data(), packed.size(), content.data(), content.size());
  ROTA_ASSERT(ZSTD_isError(size) == 0);
  packed.resize(size);
  return packed;
}

Failure damaged_value(const std::string& key) {
  return fail(ErrorKind::System,
              "{} is damaged in etcd; run `rota failover enable --replace` on the active head",
              in_quotes(key));
}

Result<std::optional<std::string>> unsqueeze(const std::string& key, const std::string& packed) {
  const std::uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > kLargestContent) return damaged_value(key);
  std::string content(size, '\0');
  if (ZSTD_decompress(content.data(), size, packed.data(), packed.size()) != size) {
    return damaged_value(key);
  }
  return content;
}

// As many as there are, a few at a time.
Result<std::string> read_parts(etcd::Client& client, const std::string& key, const Label& label) {
  std::string packed;
  while (packed.size() < label.bytes) {
    const etcd::Keys rest{part_key(key, label, packed.size()), parts_of(key) + label.stamp + '0'};
    const Result<etcd::Outcome> outcome = client.read({{.keys = rest, .limit = 4}});
    if (!outcome) return pass_on(outcome);
    const std::size_t before = packed.size();
    for (const etcd::Pair& part : outcome->found[0].pairs) packed += part.value;
    if (packed.size() < before + kPartBytes) break;
  }
  return packed;
}

const etcd::Pair* labelled(const etcd::Outcome& outcome, const std::string& label) {
  const std::vector<etcd::Pair>& pairs = outcome.found[0].pairs;
  return !pairs.empty() && pairs[0].value == label ? pairs.data() : nullptr;
}

}  // namespace

Result<Shelved> Shelf::add(const std::string& key, const std::string& content) {
  return put(key, content, true);
}

Result<Shelved> Shelf::replace(const std::string& key, const std::string& content) {
  return put(key, content, false);
}

Result<Shelved> Shelf::put(const std::string& key, const std::string& content, bool is_new) {
  const std::string packed = squeeze(content);
  Label label{wire::random_secret(), packed.size()};
  const etcd::Keys own = etcd::keys_under(parts_of(key) + label.stamp);
  const etcd::Revision known = is_new ? 0 : client_.revision();
  etcd::Transaction last{.guards = {lease_.fence(), {{key}, etcd::Guard::Is::Less, known + 1}},
                         .otherwise = {etcd::Get{{key}}}};
  Result<etcd::Revision> written = known;
  std::size_t offset = 0;
  for (; written && offset + kPartBytes < packed.size(); offset += kPartBytes) {
    const std::string part = part_key(key, label, offset);
    written = change({}, {etcd::Put{part, packed.substr(offset, kPartBytes)}});
  }
  if (is_new && offset == 0) {
    label.packed = packed;
  } else {
    last.steps = {etcd::Put{part_key(key, label, offset), packed.substr(offset)},
                  etcd::Delete{{parts_of(key), own.key}},
                  etcd::Delete{{own.end, etcd::keys_under(parts_of(key)).end}}};
  }
  const std::string value = codec::encode(label);
  last.steps.emplace_back(etcd::Put{key, value});
  if (written) written = conclude(last, value);
  if (written) return Shelved{*written, packed.size() + kKeyOverhead};
  if (offset > 0 && written.error().kind != ErrorKind::Unavailable) {
    (void)change({}, {etcd::Delete{own}});
  }
  return pass_on(written);
}

Result<etcd::Revision> Shelf::conclude(const etcd::Transaction& transaction,
                                       const std::string& label) {
  const Result<etcd::Outcome> outcome = insist(transaction);
  if (outcome && outcome->held) return outcome->revision;
  const bool may_yet_arrive = in_doubt_;
  const Result<etcd::Outcome> look = outcome ? outcome : insist({.steps = transaction.otherwise});
  if (!look) return lease_.give_up(look.error().message);
  if (const etcd::Pair* pair = labelled(*look, label)) return pair->revision;
  if (outcome) return lease_.give_up("etcd has fenced it off");
  if (may_yet_arrive) return lease_.give_up("the outcome of a write is unknown");
  return pass_on(outcome);
}

Result<etcd::Outcome> Shelf::insist(const etcd::Transaction& transaction) {
  for (in_doubt_ = false;; in_doubt_ = true) {
    if (const Result<void> held = lease_.confirm(); !held) return pass_on(held);
    Result<etcd::Outcome> outcome = client_.run(transaction);
    if (outcome || outcome.error().kind != ErrorKind::Unavailable) return outcome;
    std::this_thread::sleep_for(kRetryPause);
  }
}

// Under the fence, only an earlier try of this very call can have changed `keys`.
Result<etcd::Revision> Shelf::change(const etcd::Keys& keys, std::vector<etcd::Step> steps) {
  etcd::Transaction transaction{{lease_.fence()}, std::move(steps)};
  const etcd::Guard fence = lease_.fence();
  transaction.otherwise = {etcd::Get{fence.keys}};
  if (!keys.key.empty()) {
    transaction.guards.push_back({keys, etcd::Guard::Is::Less, client_.revision() + 1});
  }
  const Result<etcd::Outcome> outcome = insist(transaction);
  if (!outcome) return pass_on(outcome);
  if (outcome->held) return outcome->revision;
  const std::vector<etcd::Pair>& active = outcome->found[0].pairs;
  if (in_doubt_ && !active.empty() && active[0].revision == fence.revision)
    return outcome->revision;
  return lease_.give_up("etcd has fenced it off");
}

Result<void> Shelf::remove(const etcd::Keys& keys) {
  return change(keys, removal_of(keys)).map([](etcd::Revision /*revision*/) {});
}

std::vector<etcd::Step> removal_of(const etcd::Keys& keys) {
  return {etcd::Delete{keys}, etcd::Delete{{"part/" + keys.key, "part/" + keys.end}}};
}

std::uint64_t shelved_bytes(const etcd::Pair& pair) {
  return codec::decode<Label>(pair.value).value_or(Label{}).bytes + kKeyOverhead;
}

Result<std::optional<std::string>> unshelve(etcd::Client& client, etcd::Pair pair) {
  while (true) {
    const Result<Label> label = codec::decode<Label>(pair.value);
    if (!label) return damaged_value(pair.key);
    if (!label->packed.empty()) return unsqueeze(pair.key, label->packed);
    const Result<std::string> packed = read_parts(client, pair.key, *label);
    if (!packed) return pass_on(packed);
    if (packed->size() == label->bytes) return unsqueeze(pair.key, *packed);
    Result<etcd::Outcome> now = client.read({{{pair.key}}});
    if (!now) return pass_on(now);
    if (now->found[0].pairs.empty()) return std::nullopt;
    if (labelled(*now, pair.value) != nullptr) return damaged_value(pair.key);
    pair = std::move(now->found[0].pairs[0]);
  }
}

}  // namespace rota::controller::failover

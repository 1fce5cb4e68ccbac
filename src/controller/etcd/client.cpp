#include "controller/etcd/client.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "model/overloaded.h"
#include "model/text.h"

namespace rota::etcd {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;

constexpr Duration kInspectionTime = 1s;
constexpr Duration kLongestAnswerTime = 10s;
constexpr Duration kChoreTime = 60s;
constexpr std::uint64_t kDefaultQuota = std::uint64_t{2} << 30U;

std::string to_base64(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  const int padding =
      static_cast<int>(text.ends_with('=')) + static_cast<int>(text.ends_with("=="));
  bytes.resize(static_cast<std::size_t>(std::max(size - padding, 0)));
  return bytes;
}

// The gateway leaves out every member that has its default, and writes 64-bit numbers as text.
const Json& member_of(const Json& object, const char* name) {
  static const Json kNothing;
  const auto found = object.find(name);
  return found == object.end() ? kNothing : *found;
}

std::string_view text_of(const Json& object, const char* name) {
  const auto* text = member_of(object, name).get_ptr<const std::string*>();
  return text == nullptr ? std::string_view{} : *text;
}

std::uint64_t number_of(const Json& object, const char* name) {
  const Json& value = member_of(object, name);
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  return parse_unsigned(text_of(object, name)).value_or(0);
}

std::string keys_json(const std::string& prefix, const Keys& keys) {
  return compose(R"("key":"{}","range_end":"{}")", to_base64(prefix + keys.key),
                 keys.end.empty() ? "" : to_base64(prefix + keys.end));
}

std::string steps_json(const std::string& prefix, const std::vector<Step>& steps) {
  const Overloaded write{
      [&](const Get& get) {
        return compose(R"({{"request_range":{{{},"limit":{},"keys_only":{},"count_only":{}}}}})",
                       keys_json(prefix, get.keys), get.limit, get.detail == Get::Detail::Names,
                       get.detail == Get::Detail::Count);
      },
      [&](const Put& put) {
        return compose(R"({{"request_put":{{"key":"{}","value":"{}","lease":"{}"}}}})",
                       to_base64(prefix + put.key), to_base64(put.value),
                       static_cast<std::int64_t>(put.lease));
      },
      [&](const Delete& removal) {
        return compose(R"({{"request_delete_range":{{{}}}}})", keys_json(prefix, removal.keys));
      }};
  std::vector<std::string> items;
  items.reserve(steps.size());
  for (const Step& step : steps) items.push_back(std::visit(write, step));
  return join(items, ",");
}

std::string transaction_json(const std::string& prefix, const Transaction& transaction) {
  constexpr std::array kRelations{"EQUAL", "LESS", "GREATER"};
  std::vector<std::string> guards;
  guards.reserve(transaction.guards.size());
  for (const Guard& guard : transaction.guards) {
    guards.push_back(compose(R"({{{},"target":"MOD","result":"{}","mod_revision":"{}"}})",
                             keys_json(prefix, guard.keys),
                             kRelations.at(static_cast<std::size_t>(guard.is)), guard.revision));
  }
  return compose(R"({{"compare":[{}],"success":[{}],"failure":[{}]}})", join(guards, ","),
                 steps_json(prefix, transaction.steps), steps_json(prefix, transaction.otherwise));
}

Found found_in(const Json& range, std::size_t prefix_size) {
  Found found{.count = number_of(range, "count")};
  for (const Json& pair : member_of(range, "kvs")) {
    found.pairs.push_back({from_base64(text_of(pair, "key")).erase(0, prefix_size),
                           from_base64(text_of(pair, "value")),
                           static_cast<Revision>(number_of(pair, "mod_revision")),
                           static_cast<LeaseId>(number_of(pair, "lease"))});
  }
  return found;
}

Failure refusal_in(const std::string& endpoint, const HttpReply& reply, const Json& body) {
  // gRPC's codes for a bad argument, no such lease, a compacted revision, and two denials.
  constexpr std::array<std::uint64_t, 5> kFinalCodes{3, 5, 11, 7, 16};
  const std::string_view words = body.is_object() ? text_of(body, "message") : trim(reply.body);
  if (words.ends_with("database space exceeded")) {
    return fail(ErrorKind::System, "etcd is full; restart it with a higher --quota-backend-bytes");
  }
  const bool is_final = std::ranges::count(kFinalCodes, number_of(body, "code")) > 0;
  return fail(is_final ? ErrorKind::System : ErrorKind::Unavailable, "etcd at {} answers {} {}",
              endpoint, reply.status, printable(words.substr(0, 200)));
}

std::uint64_t quota_in(const std::string& metrics) {
  constexpr std::string_view kName = "\netcd_server_quota_backend_bytes ";
  constexpr double kMost = 1e18;
  const std::size_t at = metrics.find(kName);
  if (at == std::string::npos) return 0;
  const double bytes = std::strtod(metrics.c_str() + at + kName.size(), nullptr);
  return bytes > 0 && bytes < kMost ? static_cast<std::uint64_t>(bytes) : 0;
}

std::string lease_json(LeaseId lease) {
  return compose(R"({{"ID":"{}"}})", static_cast<std::int64_t>(lease));
}

}  // namespace

class Client::Reply {
 public:
  explicit Reply(Json body) : body_(std::move(body)) {}
  const Json& body() const { return body_; }

 private:
  Json body_;
};

Keys keys_under(const std::string& prefix) { return {prefix, prefix + '\xff'}; }

std::uint64_t quota_of(const std::vector<Member>& members) {
  std::uint64_t least = UINT64_MAX;
  for (const Member& member : members) {
    if (member.status.quota != 0) least = std::min(least, member.status.quota);
  }
  return least == UINT64_MAX ? kDefaultQuota : least;
}

Client::Client(const Access& access, std::string prefix, Duration answer_time)
    : prefix_(std::move(prefix)), answer_time_(answer_time) {
  for (const std::string& endpoint : access.endpoints) members_.emplace_back(access, endpoint);
  ROTA_ASSERT(!members_.empty());
}

Result<Client::Reply> Client::call_member(Https& member, std::string_view path,
                                          const std::string& request, Duration patience) {
  const Result<HttpReply> reply = member.exchange(path, request, patience);
  if (!reply) return pass_on(reply);
  Json body = Json::parse(reply->body, nullptr, false);
  if (reply->status == 200 && body.is_object() && !body.contains("error")) {
    return Reply{std::move(body)};
  }
  return refusal_in(member.endpoint(), *reply, body);
}

// A silent member is left soon. If all are silent they may only be slow, and get ever more time.
Result<Client::Reply> Client::call(std::string_view path, const std::string& request,
                                   Duration patience) {
  const auto rounds = static_cast<std::int64_t>(failures_ / 3);
  const Duration usual = std::min(answer_time_ * (1 + rounds), kLongestAnswerTime);
  Result<void> connected = members_[current_].connect(usual);
  for (std::size_t tried = 1; !connected && tried < members_.size(); ++tried) {
    current_ = (current_ + 1) % members_.size();
    connected = members_[current_].connect(usual);
  }
  if (!connected) return pass_on(connected);
  Result<Reply> reply = call_member(members_[current_], path, request, std::max(usual, patience));
  if (reply || reply.error().kind != ErrorKind::Unavailable) {
    failures_ = 0;
  } else {
    ++failures_;
    current_ = (current_ + 1) % members_.size();
  }
  return reply;
}

Result<Outcome> Client::run(const Transaction& transaction) {
  const Result<Reply> reply = call("/v3/kv/txn", transaction_json(prefix_, transaction));
  if (!reply) return pass_on(reply);
  const Json& body = reply->body();
  Outcome outcome{member_of(body, "succeeded") == true,
                  static_cast<Revision>(number_of(member_of(body, "header"), "revision"))};
  for (const Json& response : member_of(body, "responses")) {
    outcome.found.push_back(found_in(member_of(response, "response_range"), prefix_.size()));
  }
  if (outcome.found.size() != (outcome.held ? transaction.steps : transaction.otherwise).size()) {
    return fail(ErrorKind::Unavailable, "etcd's answer does not fit the request");
  }
  revision_ = std::max(revision_, outcome.revision);
  return outcome;
}

Result<Outcome> Client::read(const std::vector<Get>& gets) {
  const Transaction transaction{.steps = {gets.begin(), gets.end()}};
  Result<Outcome> outcome = run(transaction);
  for (std::size_t tried = 1; !outcome && tried < members_.size(); ++tried) {
    outcome = run(transaction);
  }
  return outcome;
}

Result<std::vector<Pair>> Client::list(Keys keys) {
  constexpr std::uint32_t kAtOnce = 4096;
  std::vector<Pair> pairs;
  while (true) {
    Result<Outcome> outcome = read({{.keys = keys, .limit = kAtOnce}});
    if (!outcome) return pass_on(outcome);
    std::vector<Pair>& more = outcome->found[0].pairs;
    std::ranges::move(more, std::back_inserter(pairs));
    if (more.size() < kAtOnce) return pairs;
    keys.key = pairs.back().key + '\0';
  }
}

Result<LeaseId> Client::grant(std::chrono::seconds time) {
  return call("/v3/lease/grant", compose(R"({{"TTL":{}}})", time.count()))
      .map([](const Reply& reply) { return static_cast<LeaseId>(number_of(reply.body(), "ID")); });
}

Result<bool> Client::renew(LeaseId lease) {
  return call("/v3/lease/keepalive", lease_json(lease)).map([](const Reply& reply) {
    return number_of(member_of(reply.body(), "result"), "TTL") > 0;
  });
}

Result<void> Client::revoke(LeaseId lease) {
  return call("/v3/lease/revoke", lease_json(lease)).map([](const Reply& /*reply*/) {});
}

Member Client::inspect(Https& member) {
  Member found{{.endpoint = member.endpoint()}};
  const Result<Reply> reply = call_member(member, "/v3/maintenance/status", "{}", kInspectionTime);
  if (!reply) {
    found.status.problem = reply.error().message;
    return found;
  }
  const Json& body = reply->body();
  for (const Json& error : member_of(body, "errors")) {
    if (error.is_string()) found.status.problem = trim(error.get_ref<const std::string&>());
  }
  found.status.leader =
      number_of(body, "leader") == number_of(member_of(body, "header"), "member_id");
  found.status.bytes = number_of(body, "dbSize");
  found.bytes_in_use = number_of(body, "dbSizeInUse");
  if (const Result<HttpReply> metrics = member.exchange("/metrics", "", kInspectionTime)) {
    found.status.quota = quota_in(metrics->body);
  }
  return found;
}

std::vector<Member> Client::members() {
  std::vector<Member> found;
  found.reserve(members_.size());
  for (Https& member : members_) found.push_back(inspect(member));
  return found;
}

Result<void> Client::compact() {
  const Result<Outcome> now = read({{{"any"}}});
  if (!now) return pass_on(now);
  const Result<Reply> reply =
      call("/v3/kv/compaction", compose(R"({{"revision":"{}","physical":true}})", now->revision),
           kChoreTime);
  if (reply || reply.error().message.ends_with("has been compacted")) return {};
  return pass_on(reply);
}

// A member stands still meanwhile, so one at a time. Says whether all that answer now have room.
bool Client::defragment() {
  bool has_room = true;
  for (Https& connection : members_) {
    Member member = inspect(connection);
    const std::uint64_t ample = quota_of({member}) / 10 * 9;
    if (member.status.bytes > ample && member.bytes_in_use < member.status.bytes / 10 * 9) {
      (void)call_member(connection, "/v3/maintenance/defragment", "{}", kChoreTime);
      member = inspect(connection);
    }
    has_room = has_room && member.status.bytes <= ample;
  }
  return has_room;
}

Result<void> Client::make_room() {
  const Result<Reply> alarms = call("/v3/maintenance/alarm", R"({"action":"GET"})");
  if (!alarms) return pass_on(alarms);
  std::vector<std::uint64_t> full;
  for (const Json& alarm : member_of(alarms->body(), "alarms")) {
    if (text_of(alarm, "alarm") == "NOSPACE") full.push_back(number_of(alarm, "memberID"));
  }
  if (full.empty()) return {};
  if (Result<void> compacted = compact(); !compacted || !defragment()) return compacted;
  for (const std::uint64_t member : full) {
    const Result<Reply> lifted =
        call("/v3/maintenance/alarm",
             compose(R"({{"action":"DEACTIVATE","memberID":"{}","alarm":"NOSPACE"}})", member));
    if (!lifted) return pass_on(lifted);
  }
  return {};
}

}  // namespace rota::etcd

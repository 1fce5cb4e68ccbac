// Client: etcd's v3 API, through its JSON gateway. It blocks, and serves one thread.
//
// Each call is one try at one member; after a failure the next call goes to another. A failure of
// kind Unavailable leaves open whether a write took effect, or will yet. After any other it has
// taken effect or never will: etcd carries out the very write that overruns its quota.
#pragma once

#include <variant>

#include "controller/etcd/https.h"
#include "wire/admin_requests.h"

namespace rota::etcd {

using Revision = std::int64_t;
enum class LeaseId : std::int64_t {};

// One key, or with `end` those from it up to there.
struct Keys {
  std::string key;
  std::string end;
};
// Those that start with `prefix`.
Keys keys_under(const std::string& prefix);

struct Get {
  enum class Detail : std::uint8_t { Values, Names, Count };
  Keys keys;
  Detail detail = Detail::Values;
  std::uint32_t limit = 0;
};
struct Put {
  std::string key;
  std::string value;
  LeaseId lease{};
};
struct Delete {
  Keys keys;
};
using Step = std::variant<Get, Put, Delete>;

// On the revision at which each key last changed, which is 0 if there is none.
struct Guard {
  enum class Is : std::uint8_t { Equal, Less, Greater };
  Keys keys;
  Is is{};
  Revision revision = 0;
};

struct Transaction {
  std::vector<Guard> guards;
  std::vector<Step> steps;
  std::vector<Step> otherwise;
};

struct Pair {
  std::string key;
  std::string value;
  Revision revision = 0;
  LeaseId lease{};
};

struct Found {
  std::vector<Pair> pairs;
  std::uint64_t count = 0;
};

struct Outcome {
  bool held = false;
  Revision revision = 0;
  std::vector<Found> found;  // One for each step that was taken.
};

struct Member {
  wire::EtcdMember status;
  std::uint64_t bytes_in_use = 0;
};

// The least that any member has, or etcd's default.
std::uint64_t quota_of(const std::vector<Member>& members);

class Client {
 public:
  // Every key is taken to follow `prefix`.
  // A member gets `answer_time`, or more once several calls in a row have failed.
  Client(const Access& access, std::string prefix, Duration answer_time = std::chrono::seconds{1});

  Result<Outcome> run(const Transaction& transaction);
  // Several at one revision. It tries each member.
  Result<Outcome> read(const std::vector<Get>& gets);
  // However many, in several requests.
  Result<std::vector<Pair>> list(Keys keys);
  // The highest that any answer has had.
  Revision revision() const { return revision_; }

  Result<LeaseId> grant(std::chrono::seconds time);
  // False if the lease has ended.
  Result<bool> renew(LeaseId lease);
  Result<void> revoke(LeaseId lease);

  // One for each endpoint.
  std::vector<Member> members();
  // Drops the old revisions of all keys, whatever their prefix.
  Result<void> compact();
  // If etcd has raised its NOSPACE alarm: frees what can be freed, and lifts it if there is room.
  Result<void> make_room();

 private:
  class Reply;
  Result<Reply> call(std::string_view path, const std::string& request, Duration patience = {});
  static Result<Reply> call_member(Https& member, std::string_view path, const std::string& request,
                                   Duration patience);
  static Member inspect(Https& member);
  bool defragment();

  std::string prefix_;
  Duration answer_time_;
  std::vector<Https> members_;
  std::size_t current_ = 0;
  std::size_t failures_ = 0;  // In a row.
  Revision revision_ = 0;
};

}  // namespace rota::etcd

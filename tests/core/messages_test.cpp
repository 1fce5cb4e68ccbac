#include "core/messages.h"

#include <doctest/doctest.h>

#include "test_cluster.h"

namespace rota::core {
namespace {

struct PostOffice {
  Result<bool> send(const policy::Caller& sender, const MessageDraft& draft) {
    return on_message_sent(cluster, sender, draft, now);
  }
  std::vector<std::int64_t> unread(const policy::Caller& reader) {
    cluster.advance(now);
    std::vector<std::int64_t> ids;
    for (const MessageView& view : list_messages(cluster, reader, 0, SIZE_MAX))
      ids.push_back(view.id);
    CHECK(unread_messages(cluster, reader) == ids.size());
    return ids;
  }
  void read(const policy::Caller& reader, const std::vector<std::int64_t>& ids) {
    on_messages_read(cluster, reader, ids, now);
  }

  Cluster cluster{Settings{}};
  Time now = kDawn;
  policy::Caller admin = user(9, true);
};

MessageDraft draft_for(std::initializer_list<std::uint32_t> uids, std::string key = {}) {
  MessageDraft draft{.key = std::move(key), .audience = Audience::Users, .text = "hello"};
  for (const std::uint32_t uid : uids) draft.users.push_back(user(uid).user);
  return draft;
}

TEST_CASE_FIXTURE(PostOffice, "a repeated request makes no second message, even once it is read") {
  CHECK(send(admin, draft_for({1, 2, 1}, "key")) == true);
  CHECK(send(admin, draft_for({1, 2, 1}, "key")) == false);
  CHECK(unread(user(1)).size() == 1);
  read(user(1), unread(user(1)));
  CHECK(send(admin, draft_for({1, 2, 1}, "key")) == false);
  CHECK(unread(user(1)).empty());
  CHECK(unread(user(2)).size() == 1);
}

TEST_CASE_FIXTURE(PostOffice, "a late repeat of a reading cannot mark a newer message") {
  REQUIRE(send(admin, draft_for({1})));
  const std::vector<std::int64_t> first = unread(user(1));
  read(user(1), first);
  now += 48h;
  read(user(1), first);
  REQUIRE(send(admin, draft_for({1})));
  read(user(1), first);
  CHECK(unread(user(1)).size() == 1);
  CHECK(cluster.messages.all().size() == 1);
}

TEST_CASE_FIXTURE(PostOffice, "nobody sees or marks the messages of another mailbox") {
  const policy::Caller highest = user(UINT32_MAX);
  REQUIRE(send(admin, draft_for({0, UINT32_MAX})));
  REQUIRE(send(user(1), {.text = "help"}));
  CHECK(unread(user(1)).empty());
  for (const policy::Caller& owner : {user(0), highest, admin}) {
    read(user(1), unread(owner));
    CHECK(unread(owner).size() == 1);
  }
}

TEST_CASE_FIXTURE(PostOffice, "a message for everybody is shown once to each, until it expires") {
  REQUIRE(send(admin, {.audience = Audience::Everybody, .text = "down on Friday"}));
  for (const std::uint32_t uid : {5, 3, 4}) read(user(uid), unread(user(uid)));
  for (const std::uint32_t uid : {3, 4, 5}) CHECK(unread(user(uid)).empty());
  now += kUsualLifetime - 1s;
  CHECK(unread(user(1)).size() == 1);
  now += 1s;
  CHECK(unread(user(1)).empty());
}

TEST_CASE_FIXTURE(PostOffice, "one full mailbox refuses the whole message") {
  for (std::size_t i = 0; i < kMaxUnreadPerSender; ++i) REQUIRE(send(admin, draft_for({2})));
  CHECK_FALSE(send(admin, draft_for({1, 2})));
  CHECK(unread(user(1)).empty());
  CHECK(send(user(8, true), draft_for({1, 2})));
}

}  // namespace
}  // namespace rota::core

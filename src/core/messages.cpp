#include "core/messages.h"

#include <algorithm>

#include "model/text.h"
#include "model/time_text.h"

namespace rota::core {
namespace {

// A message's id is its mailbox's number followed by a serial, so a mailbox is one range of the
// register. Its last record always stays, so that no id is used twice.
enum class Mailbox : std::int64_t { Admins, Everybody, FirstUser };
constexpr std::int64_t kSerialsPerMailbox = std::int64_t{1} << 30U;
// A message that has been read stays so long without its text, so that a repeat is recognised.
constexpr Duration kRepeatTime = std::chrono::hours{1};
constexpr std::size_t kMaxMessageKey = 128;

Mailbox mailbox_of(UserId user) {
  return Mailbox{static_cast<std::int64_t>(Mailbox::FirstUser) + number(user)};
}

std::int64_t first_id_in(Mailbox mailbox) {
  return static_cast<std::int64_t>(mailbox) * kSerialsPerMailbox;
}

class MailboxContents {
 public:
  using Iterator = std::map<std::int64_t, Message>::const_iterator;

  MailboxContents(const Cluster& cluster, Mailbox mailbox)
      : begin_(cluster.messages.all().lower_bound(first_id_in(mailbox))),
        end_(cluster.messages.all().lower_bound(first_id_in(mailbox) + kSerialsPerMailbox)) {}
  Iterator begin() const { return begin_; }
  Iterator end() const { return end_; }
  bool empty() const { return begin_ == end_; }
  std::int64_t last_id() const { return std::prev(end_)->first; }

 private:
  Iterator begin_;
  Iterator end_;
};

// In the order of ids.
std::vector<Mailbox> mailboxes_of(const policy::Caller& reader) {
  std::vector<Mailbox> mailboxes = {Mailbox::Everybody, mailbox_of(reader.user.uid)};
  if (reader.admin) mailboxes.insert(mailboxes.begin(), Mailbox::Admins);
  return mailboxes;
}

bool awaits_a_reader(const Message& message, Time now) {
  return message.audience == Audience::Everybody ? message.expires > now : !message.expires;
}

bool is_unread_by(const Message& message, UserId reader, Time now) {
  return awaits_a_reader(message, now) &&
         !std::binary_search(message.readers.begin(), message.readers.end(), reader);
}

void drop_expired_messages(Cluster& cluster, Mailbox mailbox) {
  const MailboxContents contents{cluster, mailbox};
  std::vector<std::int64_t> expired;
  for (const auto& [id, message] : contents) {
    if (message.expires.value_or(kNever) <= cluster.now && id != contents.last_id()) {
      expired.push_back(id);
    }
  }
  for (const std::int64_t id : expired) cluster.messages.erase(id);
}

Result<void> check_audience(const policy::Caller& sender, const MessageDraft& draft) {
  if (draft.audience > Audience::Everybody) return fail("this kind of message is unknown");
  if (draft.audience != Audience::Admins && !sender.admin) {
    return fail(ErrorKind::Denied,
                "only an admin can write to users, and only on a host with the admin role, such "
                "as the head; without --to and --all the message goes to the admins");
  }
  if (draft.audience == Audience::Users &&
      (draft.users.empty() || draft.users.size() > kMaxRecipients)) {
    return fail("a message may go to between 1 and {} users; --all reaches everybody",
                kMaxRecipients);
  }
  if (!draft.lifetime) return {};
  if (draft.audience != Audience::Everybody) {
    return fail("--for goes with --all; any other message is kept until it is read");
  }
  if (*draft.lifetime < std::chrono::seconds{1} || *draft.lifetime > kLongestLifetime) {
    return fail("--for must be between 1s and {}", format_duration(kLongestLifetime));
  }
  return {};
}

Result<void> check_message_text(const MessageDraft& draft) {
  if (draft.key.size() > kMaxMessageKey) return fail("the message's key is too long");
  if (trim(draft.text).empty()) return fail("the message is empty; give it some text");
  if (draft.text.size() <= kMaxMessageText) return {};
  return fail("a message may have {} bytes; put the rest in a file, and name that",
              kMaxMessageText);
}

// Each with what a refusal calls its owner.
std::map<Mailbox, std::string> destinations_of(const MessageDraft& draft) {
  if (draft.audience == Audience::Admins) return {{Mailbox::Admins, "the admins"}};
  if (draft.audience == Audience::Everybody) return {{Mailbox::Everybody, "everybody"}};
  std::map<Mailbox, std::string> destinations;
  for (const User& user : draft.users) {
    destinations.emplace(mailbox_of(user.uid), in_quotes(user.name));
  }
  return destinations;
}

bool holds_repeat(const Cluster& cluster, Mailbox mailbox, UserId sender, const std::string& key) {
  const MailboxContents contents{cluster, mailbox};
  return !key.empty() && std::any_of(contents.begin(), contents.end(), [&](const auto& entry) {
    return entry.second.from.uid == sender && entry.second.key == key;
  });
}

Result<void> check_mailbox_room(const Cluster& cluster, Mailbox mailbox, const std::string& owner,
                                UserId sender) {
  std::size_t all = 0;
  std::size_t own = 0;
  for (const auto& [id, message] : MailboxContents{cluster, mailbox}) {
    if (!awaits_a_reader(message, cluster.now)) continue;
    ++all;
    if (message.from.uid == sender) ++own;
  }
  if (own < kMaxUnreadPerSender && all < kMaxUnread) return {};
  return fail(ErrorKind::WrongState,
              "{} messages {}to {} are waiting, which is the limit, so nothing was sent; write "
              "again when some have {}",
              all < kMaxUnread ? own : all, all < kMaxUnread ? "of yours " : "", owner,
              mailbox == Mailbox::Everybody ? "expired" : "been read");
}

std::string audit_line(const MessageDraft& draft) {
  if (draft.audience == Audience::Everybody) return "message --all";
  if (draft.users.size() == 1) return "message --to " + in_quotes(draft.users.front().name);
  return compose("message --to {} users", draft.users.size());
}

}  // namespace

Result<bool> on_message_sent(Cluster& cluster, const policy::Caller& sender,
                             const MessageDraft& draft, Time now) {
  cluster.advance(now);
  const Result<void> valid =
      check_audience(sender, draft).and_then([&] { return check_message_text(draft); });
  if (!valid) return pass_on(valid);
  const std::map<Mailbox, std::string> destinations = destinations_of(draft);
  if (holds_repeat(cluster, destinations.begin()->first, sender.user.uid, draft.key)) return false;
  for (const auto& [mailbox, owner] : destinations) {
    const Result<void> room = check_mailbox_room(cluster, mailbox, owner, sender.user.uid);
    if (!room) return pass_on(room);
  }

  Message message{cluster.now, sender.user, draft.audience, draft.text, draft.key};
  if (draft.audience == Audience::Everybody) {
    message.expires = cluster.now + draft.lifetime.value_or(kUsualLifetime);
  }
  for (const auto& [mailbox, owner] : destinations) {
    const MailboxContents contents{cluster, mailbox};
    cluster.messages.edit(1 + (contents.empty() ? first_id_in(mailbox) : contents.last_id())) =
        message;
    drop_expired_messages(cluster, mailbox);
  }
  if (draft.audience != Audience::Admins) cluster.audit(sender, audit_line(draft));
  return true;
}

void on_messages_read(Cluster& cluster, const policy::Caller& reader,
                      std::span<const std::int64_t> ids, Time now) {
  cluster.advance(now);
  const UserId uid = reader.user.uid;
  const std::vector<Mailbox> mailboxes = mailboxes_of(reader);
  for (const std::int64_t id : ids) {
    if (std::ranges::count(mailboxes, Mailbox{id / kSerialsPerMailbox}) == 0 ||
        !cluster.messages.all().contains(id) ||
        !is_unread_by(cluster.messages.at(id), uid, cluster.now)) {
      continue;
    }
    Message& message = cluster.messages.edit(id);
    if (message.audience == Audience::Everybody) {
      message.readers.insert(std::ranges::lower_bound(message.readers, uid), uid);
    } else {
      message.text.clear();
      message.text.shrink_to_fit();
      message.expires = cluster.now + kRepeatTime;
    }
  }
  for (const Mailbox mailbox : mailboxes) drop_expired_messages(cluster, mailbox);
}

std::vector<MessageView> list_messages(const Cluster& cluster, const policy::Caller& reader,
                                       std::int64_t after, std::size_t most) {
  std::vector<MessageView> views;
  for (const Mailbox mailbox : mailboxes_of(reader)) {
    for (const auto& [id, message] : MailboxContents{cluster, mailbox}) {
      if (views.size() == most) return views;
      if (id <= after || !is_unread_by(message, reader.user.uid, cluster.now)) continue;
      views.push_back({id, message.at, message.from.name, message.audience, message.text});
    }
  }
  return views;
}

std::size_t unread_messages(const Cluster& cluster, const policy::Caller& reader) {
  if (cluster.messages.all().empty()) return 0;
  std::size_t count = 0;
  for (const Mailbox mailbox : mailboxes_of(reader)) {
    for (const auto& [id, message] : MailboxContents{cluster, mailbox}) {
      if (is_unread_by(message, reader.user.uid, cluster.now)) ++count;
    }
  }
  return count;
}

}  // namespace rota::core

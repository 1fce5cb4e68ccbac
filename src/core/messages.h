// Messages between the admins and the users.
//
// Each user has a mailbox, the admins share one, and one is for everybody. A message is unread
// until its user, or any one admin, has read it. One for everybody is shown once to each user until
// it expires.
#pragma once

#include <span>
#include <vector>

#include "core/cluster.h"
#include "model/message.h"

namespace rota::core {

inline constexpr std::size_t kMaxMessageText = 4096;
inline constexpr std::size_t kMaxRecipients = 1000;
inline constexpr std::size_t kMaxUnreadPerSender = 50;  // In one mailbox, like the next.
inline constexpr std::size_t kMaxUnread = 10'000;
inline constexpr std::chrono::days kUsualLifetime{14};  // Of a message for everybody.
inline constexpr std::chrono::days kLongestLifetime{365};

// To all of its recipients or to none. False if it is a repeat, which changes nothing.
Result<bool> on_message_sent(Cluster& cluster, const policy::Caller& sender,
                             const MessageDraft& draft, Time now);
// Passes over ids that are not of the reader's unread messages.
void on_messages_read(Cluster& cluster, const policy::Caller& reader,
                      std::span<const std::int64_t> ids, Time now);

// The reader's first `most` unread messages with ids above `after`, by id.
std::vector<MessageView> list_messages(const Cluster& cluster, const policy::Caller& reader,
                                       std::int64_t after, std::size_t most);
// It looks only at the reader's mailboxes.
std::size_t unread_messages(const Cluster& cluster, const policy::Caller& reader);

}  // namespace rota::core

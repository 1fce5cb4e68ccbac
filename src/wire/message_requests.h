// The requests about messages, and what an agent is asked to tell a user.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/message.h"

namespace rota::wire {

enum class MessageAction : std::uint8_t { List, MarkRead, Send };

// List is answered by a MessageList, and the others by Done.
struct MessageRequest {
  MessageAction action{};
  std::int64_t after = 0;         // For List: the last id of the part before.
  std::vector<std::int64_t> ids;  // For MarkRead.
  MessageDraft draft;             // For Send.

  ROTA_FIELDS(action, after, ids, draft)
};

// One part of the caller's unread messages, by id.
struct MessageList {
  std::vector<MessageView> messages;
  bool more = false;

  ROTA_FIELDS(messages, more)
};

// A line for the least idle terminal that each of these people has on the agent's host.
struct TellUser {
  Audience audience = Audience::Users;
  std::vector<UserId> users;  // For Audience::Users.
  std::string text;

  ROTA_FIELDS(audience, users, text)
};

}  // namespace rota::wire

// Message: a note between an admin and a user, kept until it is read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

namespace rota {

enum class Audience : std::uint8_t { Admins, Users, Everybody };

// One that names several users is a record for each.
struct Message {
  Time at{};
  User from;
  Audience audience{};
  std::string text;
  std::string key;              // The client's, so that a repeated request makes no second message.
  std::optional<Time> expires;  // Of one for everybody. Any other has it once it has been read.
  std::vector<UserId> readers;  // Sorted.

  ROTA_FIELDS(at, from, audience, text, key, expires, readers)
};

// What a sender hands in.
struct MessageDraft {
  std::string key;
  Audience audience{};
  std::vector<User> users;  // For Audience::Users.
  std::string text;
  std::optional<Duration> lifetime;  // For Audience::Everybody.

  ROTA_FIELDS(key, audience, users, text, lifetime)
};

// What a reader is shown.
struct MessageView {
  std::int64_t id = 0;
  Time at{};
  std::string from;
  Audience audience{};
  std::string text;

  ROTA_FIELDS(id, at, from, audience, text)
};

}  // namespace rota

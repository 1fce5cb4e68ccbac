// What `rota check` asks its probe, rota-check, on a host. The probe only finds facts; all
// judgement is in the asker.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota::check {

inline constexpr std::string_view kProbeProgram = "rota-check";
// Where users' commands are looked for.
inline constexpr std::string_view kUsualPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

using Words = std::vector<std::string>;
using Facts = std::map<std::string, std::string>;

// probe/topics.h says what each takes and gives.
enum class Topic : std::uint8_t {
  System,
  Mounts,
  Space,
  Addresses,
  Neighbours,
  People,
  Accounts,
  Libraries,
  Runtime,
  Commands,
  Script,
  ReadFile,
  WriteFile,
  Folders,
  Files,
  Mark,
  Marks,
  Semantics,
  Lock,
  Unmark,
};

struct Question {
  Topic topic{};
  Words words;
  Words more;
  std::string user;  // As whom; empty is root.
  Duration timeout = std::chrono::seconds{60};
  bool brief = false;  // The answer is one fact: a digest of the whole answer.
  ROTA_FIELDS(topic, words, more, user, timeout, brief)
};

// Empty if there is no such fact.
std::string fact(const Facts& facts, const std::string& name);

Result<Facts> answer(const Question& question);

std::string encode_answer(const Result<Facts>& facts);
Result<Facts> decode_answer(std::string_view bytes);

}  // namespace rota::check

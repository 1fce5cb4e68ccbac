#include "check/probe/question.h"

#include <pwd.h>

#include <array>

#include "check/probe/digest.h"
#include "check/probe/topics.h"
#include "model/codec.h"
#include "model/text.h"
#include "os/users.h"

namespace rota::check {
namespace {

struct EncodedAnswer {
  std::optional<Error> error;
  Words names_and_values;
  ROTA_FIELDS(error, names_and_values)
};

// In the order of Topic.
constexpr std::array kAnswerers{
    probe::system_facts,
    probe::mounts,
    probe::space,
    probe::addresses,
    probe::neighbours,
    probe::people,
    probe::accounts,
    probe::libraries,
    probe::runtime,
    probe::commands,
    probe::script,
    probe::read_text_file,
    probe::write_text_file,
    probe::folders,
    probe::files,
    probe::mark,
    probe::marks,
    probe::semantics,
    probe::contend_for_lock,
    probe::unmark,
};

Result<void> become_named(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) return fail(ErrorKind::NotFound, "there is no user {}", in_quotes(name));
  return os::become({.uid = UserId{entry->pw_uid}, .gid = entry->pw_gid, .name = name});
}

}  // namespace

std::string fact(const Facts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second;
}

Result<Facts> answer(const Question& question) {
  const auto topic = static_cast<std::size_t>(question.topic);
  if (topic >= kAnswerers.size()) return fail("its Rota is older than the head's; update it");
  if (!question.user.empty()) {
    if (const auto became = become_named(question.user); !became) return pass_on(became);
  }
  Result<Facts> facts = kAnswerers.at(topic)(question);
  if (!facts || !question.brief) return facts;
  return Facts{{"", probe::digest_of(*facts)}};
}

std::string encode_answer(const Result<Facts>& facts) {
  if (!facts) return codec::encode(EncodedAnswer{.error = facts.error()});
  EncodedAnswer encoded;
  for (const auto& [name, value] : *facts) {
    encoded.names_and_values.push_back(name);
    encoded.names_and_values.push_back(value);
  }
  return codec::encode(encoded);
}

Result<Facts> decode_answer(std::string_view bytes) {
  const Result<EncodedAnswer> encoded = codec::decode<EncodedAnswer>(bytes);
  if (!encoded) return fail("its answer cannot be read; it begins {}", in_quotes(bytes));
  if (encoded->error) return Failure{*encoded->error};
  Facts facts;
  const Words& words = encoded->names_and_values;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) facts.emplace(words[i], words[i + 1]);
  return facts;
}

}  // namespace rota::check

#include "web/access/tokens.h"

#include <unistd.h>

#include <algorithm>

#include "model/codec.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "web/json.h"
#include "web/log.h"
#include "wire/net/digest.h"

namespace rota::web {
namespace {

constexpr std::size_t kMostTokensOfAKind = 100;  // For each user.
constexpr std::size_t kLongestTokenName = 200;
constexpr std::uint32_t kTokenFileFormat = 1;

struct TokenFile {
  std::uint32_t format = 0;
  std::vector<Token> tokens;
  ROTA_FIELDS(format, tokens)
};

IssuedToken mint_token(const TokenOrder& order, Duration life, std::string secret) {
  const Time now = wall_clock();
  Token token{.id = wire::random_secret().substr(0, 12),
              .hash = wire::digest_of(secret),
              .uid = order.uid,
              .user = order.user,
              .name = order.name,
              .kind = order.kind,
              .created = now,
              .expires = std::min(now + life, order.not_after)};
  return {std::move(token), std::move(secret)};
}

std::vector<Token> good_tokens(const std::map<std::string, Token>& table,
                               std::optional<uid_t> owner) {
  const Time now = wall_clock();
  std::vector<Token> found;
  for (const auto& [hash, token] : table) {
    if (token.expires > now && token.uid == owner.value_or(token.uid)) found.push_back(token);
  }
  std::ranges::stable_sort(found, {}, &Token::created);
  return found;
}

void drop_expired_tokens(std::map<std::string, Token>& table) {
  std::erase_if(table,
                [now = wall_clock()](const auto& entry) { return entry.second.expires <= now; });
}

Result<void> check_life(Duration life, Duration longest) {
  if (life > Duration::zero() && life <= longest) return {};
  return fail("a life of {} is not allowed; ask for between 1s and {}", format_duration(life),
              format_duration(longest));
}

}  // namespace

std::string_view token_kind_name(TokenKind kind) {
  return kind == TokenKind::Session ? "session" : "bearer";
}

std::string token_json(const Token& token, const std::string& secret) {
  Json json = {{"id", token.id},
               {"user", token.user},
               {"name", token.name.empty() ? Json() : Json(token.name)},
               {"kind", token_kind_name(token.kind)},
               {"created", format_rfc3339(token.created)},
               {"expires", format_rfc3339(token.expires)}};
  if (!secret.empty()) json["token"] = secret;
  return json_text(json);
}

Result<void> Tokens::load() {
  if (::access(file_.c_str(), F_OK) != 0) return {};
  const Result<std::string> bytes = os::read_file(file_);
  if (!bytes) return pass_on(bytes);
  Result<TokenFile> kept = codec::decode<TokenFile>(*bytes);
  if (!kept || kept->format != kTokenFileFormat) {
    return fail(ErrorKind::System, "{} is {}; remove it, and everybody signs in again", file_,
                kept && kept->format > kTokenFileFormat ? "from a newer release" : "damaged");
  }
  for (Token& token : kept->tokens) {
    token.expires = std::min(token.expires, token.created + longest_life_);
    tokens_[token.hash] = token;
  }
  return {};
}

Result<void> Tokens::save(Change& change) {
  drop_expired_tokens(tokens_);
  const TokenFile file{kTokenFileFormat, good_tokens(tokens_, std::nullopt)};
  change.readers.unlock();
  Result<void> saved = os::replace_file(file_, codec::encode(file), 0600);
  change.readers.lock();
  return saved;
}

Result<IssuedToken> Tokens::issue(const TokenOrder& order) {
  Change change = begin_change();
  return issue_during(change, order);
}

Result<IssuedToken> Tokens::issue_during(Change& change, const TokenOrder& order) {
  const bool is_session = order.kind == TokenKind::Session;
  const Duration usual = std::chrono::days{is_session ? 1 : 30};
  const Duration life = order.life.value_or(std::min(usual, longest_life_));
  if (const Result<void> allowed = check_life(life, longest_life_); !allowed)
    return pass_on(allowed);
  if (order.name.size() > kLongestTokenName)
    return fail("the name is past the limit of {} bytes; shorten it", kLongestTokenName);
  std::vector<Token> own = good_tokens(tokens_, order.uid);
  std::erase_if(own, [&order](const Token& token) { return token.kind != order.kind; });
  if (own.size() >= kMostTokensOfAKind) {
    if (!is_session) {
      return fail(ErrorKind::WrongState,
                  "you have {} tokens, which is the limit; `rota web revoke` ends some",
                  own.size());
    }
    tokens_.erase(own.front().hash);
  }
  // The prefix lets people and scanners tell what a leaked one is for.
  IssuedToken issued = mint_token(order, life, "rota_" + wire::random_secret());
  tokens_[issued.token.hash] = issued.token;
  if (const Result<void> saved = save(change); !saved) {
    tokens_.erase(issued.token.hash);
    return pass_on(saved);
  }
  log_line(compose("{} has the new {} token {}, until {}", order.user, token_kind_name(order.kind),
                   issued.token.id, format_rfc3339(issued.token.expires)));
  return issued;
}

Result<IssuedToken> Tokens::make_link(const TokenOrder& order) {
  const Duration life = order.life.value_or(std::chrono::minutes{10});
  if (const Result<void> allowed = check_life(life, std::chrono::days{1}); !allowed)
    return pass_on(allowed);
  const std::scoped_lock lock{mutex_};
  drop_expired_tokens(links_);
  if (const std::vector<Token> own = good_tokens(links_, order.uid);
      own.size() >= kMostTokensOfAKind) {
    links_.erase(own.front().hash);
  }
  IssuedToken link = mint_token(order, life, wire::random_secret());
  links_[link.token.hash] = link.token;
  return link;
}

Result<IssuedToken> Tokens::redeem(const std::string& code, TokenKind kind,
                                   const std::string& name) {
  const std::string hash = wire::digest_of(code);
  Change change = begin_change();
  const auto link = links_.find(hash);
  if (link == links_.end() || link->second.expires <= wall_clock()) {
    return fail(ErrorKind::NotFound,
                "the link has been used or has expired; get another with `rota web login`");
  }
  Result<IssuedToken> issued =
      issue_during(change, {link->second.uid, link->second.user, name, kind});
  if (issued) links_.erase(hash);
  return issued;
}

std::shared_ptr<const Token> Tokens::find(const std::string& secret) const {
  const std::string hash = wire::digest_of(secret);
  const std::scoped_lock lock{mutex_};
  const auto found = tokens_.find(hash);
  if (found == tokens_.end() || found->second.expires <= wall_clock()) return nullptr;
  return std::make_shared<const Token>(found->second);
}

bool Tokens::is_good(const Token& token) const {
  const std::scoped_lock lock{mutex_};
  return token.expires > wall_clock() && tokens_.contains(token.hash);
}

std::optional<uid_t> Tokens::holder(const std::string& user) const {
  const std::scoped_lock lock{mutex_};
  for (const Table* table : {&tokens_, &links_}) {
    for (const Token& token : good_tokens(*table, std::nullopt)) {
      if (token.user == user) return token.uid;
    }
  }
  return std::nullopt;
}

std::vector<Token> Tokens::list(std::optional<uid_t> owner) const {
  const std::scoped_lock lock{mutex_};
  return good_tokens(tokens_, owner);
}

Result<std::vector<Token>> Tokens::revoke(std::optional<uid_t> owner,
                                          const std::optional<std::string>& id) {
  Change change = begin_change();
  std::vector<Token> ended = good_tokens(tokens_, owner);
  if (id) {
    std::erase_if(ended, [&id](const Token& token) { return token.id != *id; });
    // The id is not quoted, since a secret is easily given in its place.
    if (ended.empty())
      return fail(ErrorKind::NotFound, "you have no token with that id; see `rota web tokens`");
  } else {
    for (const Token& link : good_tokens(links_, owner)) links_.erase(link.hash);
  }
  for (const Token& token : ended) {
    tokens_.erase(token.hash);
    log_line(compose("the token {} of {} is revoked", token.id, token.user));
  }
  if (const Result<void> saved = save(change); !saved) {
    return fail(ErrorKind::System, "it is revoked only until the server restarts: {}",
                saved.error().message);
  }
  return ended;
}

}  // namespace rota::web

// Tokens: who may use the server, and until when.
//
// Invariants:
//  - A secret is known only to its holder. Here it is found by its SHA-256, so neither the file nor
//    the time that a look-up takes gives one away.
//  - A token is on the disk before its secret is given out.
//  - A look-up never waits for the disk.
//  - One-time links live only in memory.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota::web {

enum class TokenKind : std::uint8_t { Bearer, Session };

struct Token {
  std::string id;  // Public.
  std::string hash;
  uid_t uid = 0;
  std::string user;
  std::string name;
  TokenKind kind{};
  Time created{};
  Time expires{};
  ROTA_FIELDS(id, hash, uid, user, name, kind, created, expires)
};

struct TokenOrder {
  uid_t uid = 0;
  std::string user;
  std::string name;
  TokenKind kind{};
  std::optional<Duration> life;  // By default a day for a session, and 30 for a bearer token.
  Time not_after = kNever;
};

struct IssuedToken {
  Token token;
  std::string secret;
};

std::string_view token_kind_name(TokenKind kind);
std::string token_json(const Token& token, const std::string& secret = "");

class Tokens {
 public:
  Tokens(std::string file, Duration longest_life)
      : file_(std::move(file)), longest_life_(longest_life) {}
  // Before any other call.
  Result<void> load();

  Result<IssuedToken> issue(const TokenOrder& order);
  // The secret is the link's code.
  Result<IssuedToken> make_link(const TokenOrder& order);
  // Spends a code. NotFound if it is spent, unknown or too old.
  Result<IssuedToken> redeem(const std::string& code, TokenKind kind, const std::string& name);

  // Null unless it is good.
  std::shared_ptr<const Token> find(const std::string& secret) const;
  bool is_good(const Token& token) const;
  // The number of the user of that name, if that user has a token or a link.
  std::optional<uid_t> holder(const std::string& user) const;
  // Oldest first. With no owner, everybody's.
  std::vector<Token> list(std::optional<uid_t> owner) const;
  // With no id, all of the owner's, and the owner's links too.
  Result<std::vector<Token>> revoke(std::optional<uid_t> owner,
                                    const std::optional<std::string>& id);

 private:
  using Table = std::map<std::string, Token>;  // By hash.

  // Keeps other changes of the file out while it lives, and readers too except during save().
  struct Change {
    std::unique_lock<std::mutex> writers;
    std::unique_lock<std::mutex> readers;
  };

  Change begin_change() { return {std::unique_lock{changing_}, std::unique_lock{mutex_}}; }
  Result<IssuedToken> issue_during(Change& change, const TokenOrder& order);
  Result<void> save(Change& change);

  std::string file_;
  Duration longest_life_;
  std::mutex changing_;
  mutable std::mutex mutex_;
  Table tokens_;
  Table links_;
};

}  // namespace rota::web

// Roster: the hosts of an installed cluster, with their tokens and certificates. It lives beside
// the authority, in one file that every change replaces whole before it takes effect.
//
// Invariants:
//  - A token's secret is never stored, only its hash.
//  - A token certifies one key. Asking again with that key gives the same certificate.
//  - A certificate that the roster does not know, as after a restore, is good unless its host was
//    dismissed after it was issued.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wire/net/authority.h"

namespace rota::wire {

// In the controller's folder.
inline constexpr const char* kAuthorityFolder = "/authority";
inline constexpr const char* kRosterFile = "/roster";  // In that one.

// What a host may be called: it is written in host lists, node files and certificates.
Result<void> check_host_name(const std::string& name);

class Roster {
 public:
  // Saves `authority` and an empty roster. Others reach the head at `head_host`, and its agent has
  // the name `head_name`.
  static Result<Roster> create(const std::string& directory, const Authority& authority,
                               const std::string& head_name, const std::string& head_host);
  static Result<Roster> open(const std::string& directory);

  const Authority& authority() const { return authority_; }
  const std::string& head_host() const { return book_.head_host; }
  // An empty `name` keeps the head's.
  Result<void> move_head(const std::string& host, const std::string& name = "");
  // For a cluster with several heads, of which `name` is active. `share` gets each new file first.
  using Share = std::function<Result<void>(const std::string& content)>;
  void preside(std::string name, Share share);

  // A token for each host, which replaces any that it has not used.
  Result<std::vector<std::string>> invite(const std::vector<Identity>& hosts, Time now,
                                          Duration lifetime);
  // Uses a token. The host's older certificates are revoked.
  Result<Signed> join(const std::string& secret, const std::string& signing_request, Time now,
                      Duration lifetime);
  // As in controller/enrolment.h.
  Result<void> admit(const Identity& host, Time now);
  Result<Signed> renew(const Identity& host, const std::string& signing_request, Time now,
                       Duration lifetime);
  Result<void> revoke(const std::string& name, Time now);
  std::vector<std::string> revoked() const;
  std::vector<Identity> members() const;

 private:
  struct Token {
    std::string hash;
    std::string name;
    bool compute = false;
    bool login = false;
    bool admin = false;
    Time expires{};
    bool withdrawn = false;
    std::string key;  // These two once it is used: the key's fingerprint, and the answer.
    std::string certificate;
    ROTA_FIELDS(hash, name, compute, login, admin, expires, withdrawn, key, certificate)
  };
  struct Issued {
    std::string serial;
    std::string name;
    Interval valid;
    bool revoked = false;
    bool compute = false;
    bool login = false;
    ROTA_FIELDS(serial, name, valid, revoked, compute, login)
  };
  struct Dismissal {
    std::string name;
    Time at{};
    ROTA_FIELDS(name, at)
  };
  struct Book {
    std::string head_name;
    std::string head_host;
    std::vector<Token> tokens;
    std::vector<Issued> certificates;
    std::vector<Dismissal> dismissals;
    ROTA_FIELDS(head_name, head_host, tokens, certificates, dismissals)

    // Also covers unknown certificates issued `before`. Says whether the host had anything to lose.
    bool dismiss(const std::string& name, Time before);
    void add(const Identity& host);
    void prune(Time now);
  };

  Roster(std::string directory, Authority authority)
      : directory_(std::move(directory)), authority_(std::move(authority)) {}
  Result<void> commit(Book changed);
  bool is_head(const std::string& name) const {
    return name == (share_ ? active_head_ : book_.head_name);
  }

  std::string directory_;
  Authority authority_;
  Book book_;
  std::string active_head_;
  Share share_;
};

}  // namespace rota::wire

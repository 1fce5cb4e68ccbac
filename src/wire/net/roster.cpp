#include "wire/net/roster.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/codec.h"
#include "model/text.h"
#include "model/time_text.h"
#include "wire/net/certificate.h"
#include "wire/net/digest.h"
#include "wire/private_file.h"

namespace rota::wire {
namespace {

constexpr std::size_t kDigestLetters = 64;
// So long after it expires, a token's refusal still says why.
constexpr Duration kTokenMemory = std::chrono::days{30};
// A connection outlasts the certificate that it was made with, so those are remembered too.
constexpr int kLifetimesRemembered = 4;

Failure refuse_token(const std::string& name, const std::string& why) {
  return fail(ErrorKind::Denied, "the token for {0} {1}; get a new one with `rota node add {0}`",
              name, why);
}

Failure refuse_head(const std::string& name) {
  return fail(ErrorKind::Denied,
              "{0} is the head, which always belongs to the cluster; to keep jobs off it, use "
              "`rota node drain {0}`",
              name);
}

}  // namespace

Result<void> check_host_name(const std::string& name) {
  constexpr std::size_t kLongest = 64;  // Of a certificate's common name.
  const auto plain = [](char letter) { return is_letter(letter) || is_digit(letter); };
  const auto allowed = [plain](char letter) {
    return plain(letter) || letter == '-' || letter == '.' || letter == '_';
  };
  if (!name.empty() && name.size() <= kLongest && plain(name.front()) &&
      std::ranges::all_of(name, allowed)) {
    return {};
  }
  return fail("{} cannot name a host; use up to {} letters, digits, dots and dashes",
              in_quotes(name), kLongest);
}

bool Roster::Book::dismiss(const std::string& name, Time before) {
  bool lost = false;
  for (Token& token : tokens) {
    if (token.name == name && !std::exchange(token.withdrawn, true)) lost = true;
  }
  for (Issued& issued : certificates) {
    if (issued.name == name && !std::exchange(issued.revoked, true)) lost = true;
  }
  std::erase_if(dismissals, [&name](const Dismissal& earlier) { return earlier.name == name; });
  dismissals.push_back({name, before});
  return lost;
}

void Roster::Book::add(const Identity& host) {
  certificates.push_back({host.serial, host.name, host.valid, false, host.compute, host.login});
}

void Roster::Book::prune(Time now) {
  std::erase_if(tokens, [now](const Token& token) { return token.expires + kTokenMemory < now; });
  std::erase_if(certificates, [now](const Issued& issued) {
    return issued.valid.end + (issued.valid.end - issued.valid.begin) * kLifetimesRemembered < now;
  });
}

Result<Roster> Roster::create(const std::string& directory, const Authority& authority,
                              const std::string& head_name, const std::string& head_host) {
  Roster roster{directory, authority};
  return authority.save(directory)
      .and_then([&] { return roster.commit({.head_name = head_name, .head_host = head_host}); })
      .map([&roster] { return std::move(roster); });
}

Result<Roster> Roster::open(const std::string& directory) {
  Result<Authority> authority = Authority::load(directory);
  if (!authority) return pass_on(authority);
  const Result<std::string> file = read_private_file(directory + kRosterFile);
  if (!file) return pass_on(file);
  const std::string_view body =
      std::string_view{*file}.substr(std::min(file->size(), kDigestLetters));
  Result<Book> book = codec::decode<Book>(body);
  if (!book || !file->starts_with(digest_of(body))) {
    return fail(ErrorKind::System, "{}{} is damaged; restore it with `rota backup --restore FILE`",
                directory, kRosterFile);
  }
  Roster roster{directory, std::move(*authority)};
  roster.book_ = std::move(*book);
  return roster;
}

Result<void> Roster::commit(Book changed) {
  const std::string body = codec::encode(changed);
  const std::string content = digest_of(body) + body;
  const Result<void> shared = share_ ? share_(content) : Result<void>{};
  return shared.and_then([&] { return store_private_file(directory_ + kRosterFile, content); })
      .map([&] { book_ = std::move(changed); });
}

void Roster::preside(std::string name, Share share) {
  active_head_ = std::move(name);
  share_ = std::move(share);
}

Result<void> Roster::move_head(const std::string& host, const std::string& name) {
  Book changed = book_;
  if (!name.empty()) changed.head_name = name;
  changed.head_host = host;
  return commit(std::move(changed));
}

Result<std::vector<std::string>> Roster::invite(const std::vector<Identity>& hosts, Time now,
                                                Duration lifetime) {
  std::set<std::string> names;
  for (const Identity& host : hosts) {
    if (const Result<void> named = check_host_name(host.name); !named) return pass_on(named);
    if (is_head(host.name)) return refuse_head(host.name);
    names.insert(host.name);
  }
  Book changed = book_;
  changed.prune(now);
  for (Token& token : changed.tokens) token.withdrawn |= names.contains(token.name);
  std::vector<std::string> secrets;
  for (const Identity& host : hosts) {
    secrets.push_back(random_secret());
    changed.tokens.push_back({digest_of(secrets.back()), host.name, host.compute, host.login,
                              host.admin, now + lifetime});
  }
  return commit(std::move(changed)).map([&secrets] { return std::move(secrets); });
}

Result<Signed> Roster::join(const std::string& secret, const std::string& signing_request, Time now,
                            Duration lifetime) {
  const auto found = std::ranges::find(book_.tokens, digest_of(secret), &Token::hash);
  if (found == book_.tokens.end()) {
    return fail(ErrorKind::Denied,
                "the cluster does not know this token; copy the whole line again, or get a new "
                "one with `rota node add NAME`");
  }
  Token token = *found;
  if (token.withdrawn) return refuse_token(token.name, "was withdrawn or replaced");
  const Result<std::string> key = requester_fingerprint(signing_request);
  if (!key) return pass_on(key);
  if (token.key == *key) {
    return read_identity(parse_certificate(token.certificate).get()).map([&token](Identity host) {
      return Signed{token.certificate, std::move(host)};
    });
  }
  if (!token.key.empty()) return refuse_token(token.name, "has been used already");
  if (now >= token.expires) {
    return refuse_token(token.name, "expired at " + format_rfc3339(token.expires));
  }
  const Identity host{
      .name = token.name, .compute = token.compute, .login = token.login, .admin = token.admin};
  Result<Signed> made = authority_.sign(host, signing_request, {now, now + lifetime});
  if (!made) return made;
  token.key = *key;
  token.certificate = made->certificate;
  Book changed = book_;
  changed.dismiss(host.name, made->identity.valid.begin);
  changed.tokens[static_cast<std::size_t>(found - book_.tokens.begin())] = std::move(token);
  changed.add(made->identity);
  return commit(std::move(changed)).map([&made] { return std::move(*made); });
}

Result<void> Roster::admit(const Identity& host, Time now) {
  const auto known = std::ranges::find(book_.certificates, host.serial, &Issued::serial);
  const auto dismissal = std::ranges::find(book_.dismissals, host.name, &Dismissal::name);
  const bool unknown = known == book_.certificates.end();
  const bool revoked = unknown
                           ? dismissal != book_.dismissals.end() && host.valid.begin < dismissal->at
                           : known->revoked;
  if (unknown && now < host.valid.end) {
    book_.certificates.push_back(
        {host.serial, host.name, host.valid, revoked, host.compute, host.login});
    (void)commit(book_);  // If the disk is full, the next change saves it.
  }
  if (!revoked) return {};
  return fail(ErrorKind::Denied,
              "the certificate of {0} was revoked; get a token with `rota node add {0}`, and run "
              "its `rota join` line with --force",
              host.name);
}

Result<Signed> Roster::renew(const Identity& host, const std::string& signing_request, Time now,
                             Duration lifetime) {
  if (const Result<void> admitted = admit(host, now); !admitted) return pass_on(admitted);
  // A host could otherwise fill the roster. An honest one asks too often only if its clock is off.
  constexpr std::ptrdiff_t kMostAtOnce = 32;
  const auto is_current = [&](const Issued& issued) {
    return issued.name == host.name && !issued.revoked && now < issued.valid.begin + lifetime / 2;
  };
  if (std::ranges::count_if(book_.certificates, is_current) >= kMostAtOnce) {
    return fail(ErrorKind::Denied, "{} has renewed too often; check its clock and its disk",
                host.name);
  }
  Result<Signed> made = authority_.sign(host, signing_request, {now, now + lifetime});
  if (!made) return made;
  Book changed = book_;
  changed.prune(now);
  changed.add(made->identity);
  return commit(std::move(changed)).map([&made] { return std::move(*made); });
}

Result<void> Roster::revoke(const std::string& name, Time now) {
  if (is_head(name)) return refuse_head(name);
  Book changed = book_;
  if (!changed.dismiss(name, now)) {
    return fail(ErrorKind::NotFound, "{} has no certificate and no token", in_quotes(name));
  }
  return commit(std::move(changed));
}

std::vector<std::string> Roster::revoked() const {
  std::vector<std::string> serials;
  for (const Issued& issued : book_.certificates) {
    if (issued.revoked) serials.push_back(issued.serial);
  }
  return serials;
}

std::vector<Identity> Roster::members() const {
  std::map<std::string_view, const Issued*> newest;
  for (const Issued& issued : book_.certificates) {
    if (!issued.revoked) newest[issued.name] = &issued;
  }
  std::vector<Identity> hosts;
  hosts.reserve(newest.size());
  for (const auto& [name, issued] : newest) {
    hosts.push_back({.name = issued->name,
                     .controller = is_head(issued->name),
                     .compute = issued->compute,
                     .login = issued->login});
  }
  return hosts;
}

}  // namespace rota::wire

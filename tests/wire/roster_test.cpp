#include "wire/net/roster.h"

#include "refusal.h"
#include "scratch_folder.h"
#include "wire/net/certificate.h"
#include "wire/private_file.h"

namespace rota::wire {
namespace {

using namespace std::chrono_literals;
using Serials = std::vector<std::string>;

constexpr Duration kLifetime = std::chrono::days{90};

std::string new_request() { return make_signing_request(make_key().get()); }

struct RosterHead {
  std::string invite(const Identity& host) { return roster.invite({host}, now, 1h).value().at(0); }
  Result<Signed> join(const std::string& secret, const std::string& request = new_request()) {
    return roster.join(secret, request, now, kLifetime);
  }
  Identity add(const std::string& name) { return join(invite({.name = name})).value().identity; }
  Result<Signed> renew(const Identity& host) {
    return roster.renew(host, new_request(), now, kLifetime);
  }
  void restart() { roster = Roster::open(directory).value(); }
  std::string file() const { return read_private_file(directory + kRosterFile).value(); }
  void put_back(const std::string& content) {
    REQUIRE(write_private_file(directory + kRosterFile, content));
    restart();
  }

  test::ScratchFolder folder;
  std::string directory = folder / "authority";
  Roster roster = Roster::create(directory, Authority::create().value(), "head", "::1").value();
  Time now = wall_clock();
};

TEST_CASE_FIXTURE(RosterHead, "a token fixes the name and the roles, and only its hash is stored") {
  const std::string secret = invite({.name = "n1", .controller = true, .login = true});
  CHECK(file().find(secret) == std::string::npos);
  restart();
  const Identity host = join(secret).value().identity;
  CHECK(host.name == "n1");
  CHECK((host.login && !host.compute && !host.admin && !host.controller));
  CHECK(host.valid.end - host.valid.begin == kLifetime);
  CHECK(host.serial.size() == 32);
}

TEST_CASE_FIXTURE(RosterHead,
                  "a used token serves only the key that used it, also once it has expired") {
  const std::string secret = invite({.name = "n1"});
  const Key key = make_key();
  const Signed first = join(secret, make_signing_request(key.get())).value();
  restart();
  CHECK_REFUSED(join(secret), "has been used already");
  now += 2h;
  CHECK(join(secret, make_signing_request(key.get())).value().certificate == first.certificate);
  CHECK(roster.revoked().empty());
  REQUIRE(roster.revoke("n1", now));
  CHECK_REFUSED(join(secret, make_signing_request(key.get())), "withdrawn");
}

TEST_CASE_FIXTURE(RosterHead, "unknown, replaced and expired tokens are told apart") {
  const std::string old = invite({.name = "n1"});
  const std::string secret = invite({.name = "n1"});
  CHECK_REFUSED(join("guess"), "does not know this token");
  CHECK_REFUSED(join(old), "replaced");
  now += 1h;
  CHECK_REFUSED(join(secret), "expired at");
}

TEST_CASE_FIXTURE(RosterHead, "a damaged signing request does not use the token up") {
  const std::string secret = invite({.name = "n1"});
  CHECK_REFUSED(join(secret, ""), "signing request");
  CHECK_REFUSED(join(secret, new_request().substr(0, 100)), "signing request");
  CHECK(join(secret));
}

TEST_CASE_FIXTURE(RosterHead,
                  "bad names and the head get no token, and the head cannot be removed") {
  for (const std::string& name : Serials{"", "-n", "a b", "n1\n", std::string(65, 'n')}) {
    CHECK_REFUSED(roster.invite({{.name = name}}, now, 1h), "cannot name a host");
  }
  CHECK_REFUSED(roster.invite({{.name = "head"}}, now, 1h), "is the head");
  CHECK_REFUSED(roster.revoke("head", now), "is the head");
  CHECK(roster.revoke("n9", now).error().kind == ErrorKind::NotFound);
}

TEST_CASE_FIXTURE(RosterHead, "removal revokes every certificate of that host, and of no other") {
  const Identity first = add("n1");
  const Identity other = add("n2");
  const Identity second = renew(first).value().identity;
  REQUIRE(roster.revoke("n1", now));
  restart();
  CHECK((roster.revoked() == Serials{first.serial, second.serial}));
  CHECK_REFUSED(roster.admit(second, now), "revoked");
  CHECK_REFUSED(renew(first), "revoked");
  CHECK(roster.admit(other, now));
  CHECK(roster.admit(add("n1"), now));
  CHECK_REFUSED(roster.admit(first, now), "revoked");
}

TEST_CASE_FIXTURE(RosterHead, "a host that joins again loses its old certificate only then") {
  const Identity old = add("n1");
  const std::string secret = invite({.name = "n1"});
  CHECK(roster.admit(old, now));
  CHECK(roster.admit(join(secret).value().identity, now));
  CHECK_REFUSED(roster.admit(old, now), "revoked");
}

TEST_CASE_FIXTURE(RosterHead,
                  "a certificate newer than a restored roster is good until a removal") {
  const Identity first = add("n1");
  const std::string backup = file();
  now += 1h;
  const Identity renewed = renew(first).value().identity;
  const Identity newcomer = add("n2");
  put_back(backup);
  now += 1h;
  CHECK(roster.admit(newcomer, now));
  CHECK(roster.revoke("n2", now));
  REQUIRE(roster.revoke("n1", now));
  CHECK_REFUSED(roster.admit(renewed, now), "revoked");
  CHECK(roster.revoked().size() == 3);
}

TEST_CASE_FIXTURE(RosterHead, "a connection older than the roster's memory lasts until a removal") {
  const Identity first = add("n1");
  now += kLifetime * 10;
  REQUIRE(renew(first));
  CHECK(file().find(first.serial) == std::string::npos);
  CHECK(roster.admit(first, now));
  REQUIRE(roster.revoke("n1", now));
  CHECK_REFUSED(roster.admit(first, now), "revoked");
}

TEST_CASE_FIXTURE(RosterHead, "a host cannot fill the roster by renewing") {
  const Identity host = add("n1");
  for (int i = 0; i < 31; ++i) REQUIRE(renew(host));
  CHECK_REFUSED(renew(host), "too often");
  now += kLifetime / 3 * 2;
  CHECK(renew(host));
}

TEST_CASE_FIXTURE(RosterHead, "a join that cannot be stored has not happened") {
  const std::string secret = invite({.name = "n1"});
  std::filesystem::rename(directory, folder / "away");
  CHECK_REFUSED(join(secret), "cannot write");
  std::filesystem::rename(folder / "away", directory);
  CHECK(join(secret));
}

TEST_CASE_FIXTURE(RosterHead, "a damaged roster is named") {
  add("n1");
  std::string flipped = file();
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& content : Serials{flipped, "", file().substr(0, 70)}) {
    REQUIRE(write_private_file(directory + kRosterFile, content));
    CHECK_REFUSED(Roster::open(directory), "roster is damaged");
  }
}

}  // namespace
}  // namespace rota::wire

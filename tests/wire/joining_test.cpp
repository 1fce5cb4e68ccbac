#include "wire/net/joining.h"

#include <sys/socket.h>

#include <csignal>
#include <future>

#include "refusal.h"
#include "scratch_folder.h"
#include "wire/looping.h"
#include "wire/net/certificate.h"
#include "wire/net/newcomers.h"
#include "wire/net/roster.h"
#include "wire/private_file.h"

namespace rota::wire {
namespace {

using namespace std::chrono_literals;
using test::run_until;

bool is_closed(const Descriptor& socket) {
  char byte = 0;
  const ssize_t count = ::recv(socket.get(), &byte, 1, MSG_DONTWAIT);
  return count == 0 || (count < 0 && errno != EAGAIN);
}

// A controller that serves joining hosts on loopback.
struct Door {
  Door() { (void)std::signal(SIGPIPE, SIG_IGN); }

  Credentials issue(const Identity& identity) const {
    REQUIRE(authority.issue(identity, folder / identity.name, 1h));
    return Credentials::load(folder / identity.name).value();
  }

  // n1, with a certificate for just that time.
  Credentials dated(Interval valid) const {
    Credentials node = issue({.name = "n1", .compute = true});
    const Signed made = authority.sign(node.identity(), *node.signing_request(), valid).value();
    REQUIRE(node.renew(made.certificate));
    return node;
  }

  SecureListener serve(const Credentials& credentials) {
    const auto handler = [this](const JoinRequest& request, const std::string& /*from*/) {
      ++requests;
      const auto made = roster.join(request.secret, request.signing_request, wall_clock(), 1h);
      return made ? JoinAnswer{{}, made->certificate, 7} : JoinAnswer{made.error()};
    };
    return serve_joining(loop, credentials, {"127.0.0.1", 0}, handler).value();
  }

  Result<Joined> join(const std::string& directory) {
    auto outcome = std::async(std::launch::async,
                              [&] { return join_cluster(invitation, folder / directory); });
    run_until(loop, [&] { return outcome.wait_for(0s) == std::future_status::ready; });
    return outcome.get();
  }

  // The peer that `client` finds at a listener with the credentials `server`.
  Result<SecureChannel> meet(const Credentials& server, const Credentials& client,
                             const std::string& host = "127.0.0.1") {
    const auto open = listen_secure(loop, server, "[::]:0", [](const SecureChannel&) {}).value();
    std::optional<Result<SecureChannel>> outcome;
    const Subscription attempt =
        connect_secure(loop, client, format_address({host, parse_address(open.address)->port}),
                       [&outcome](Result<SecureChannel> done) { outcome = std::move(done); });
    run_until(loop, [&] { return outcome.has_value(); });
    return outcome.value_or(fail("no outcome"));
  }

  EventLoop loop;
  test::ScratchFolder folder;
  Authority authority = Authority::create().value();
  Roster roster = Roster::create(folder / "authority", authority, "head", "head").value();
  Credentials controller = issue({.name = "head", .controller = true});
  int requests = 0;
  SecureListener listener = serve(controller);
  Invitation invitation{parse_address(listener.address).value(),
                        roster.invite({{.name = "n1"}}, wall_clock(), 1h).value().at(0),
                        authority.fingerprint()};
};

TEST_CASE_FIXTURE(Door, "a host joins, may repeat that, and is then known to the controller") {
  const Joined lost = join("n1").value();
  CHECK_REFUSED(join("thief"), "used already");
  const Joined joined = join("n1").value();
  CHECK(joined.certificate == lost.certificate);
  CHECK(format_address(joined.controller) == "127.0.0.1:7");
  REQUIRE(keep_credentials(joined, folder / "n1"));
  const Credentials node = Credentials::load(folder / "n1").value();
  CHECK(meet(node, controller).value().peer.serial == node.identity().serial);
}

TEST_CASE_FIXTURE(Door, "a token goes to no other cluster, and to no mere node of its own") {
  SecureListener impostor;
  SUBCASE("another authority") {
    REQUIRE(Authority::create()->issue({.name = "head", .controller = true}, folder / "other"));
    SUBCASE("shows itself") {}
    SUBCASE("shows the real one") {
      REQUIRE(write_private_file(folder / "other/authority.pem",
                                 read_private_file(folder / "head/authority.pem").value()));
    }
    impostor = serve(Credentials::load(folder / "other").value());
  }
  SUBCASE("a node") { impostor = serve(issue({.name = "n2", .compute = true, .admin = true})); }
  invitation.head = parse_address(impostor.address).value();
  CHECK_REFUSED(join("n1"), "the token was not sent");
  CHECK(requests == 0);
}

TEST_CASE_FIXTURE(Door, "callers that stall or babble are dropped, and keep nobody out") {
  const Descriptor babbler = connect_tcp(invitation.head, 10s).value();
  const std::string noise(1000, 'x');
  REQUIRE(::send(babbler.get(), noise.data(), noise.size(), 0) > 0);
  run_until(loop, [&] { return is_closed(babbler); });
  std::vector<Descriptor> silent(260);
  for (Descriptor& socket : silent) {
    socket = connect_tcp(invitation.head, 10s).value();
    test::run_for(loop, 0ms);
  }
  CHECK(join("n1"));
  CHECK(is_closed(silent.front()));
}

TEST_CASE("one newcomer too many pushes out the oldest of the busiest host") {
  Newcomers newcomers{3};
  std::array<Subscription, 5> places;
  const auto add = [&](std::size_t index, const char* host) {
    places.at(index) = newcomers.add(host, [&places, index] { places.at(index).reset(); });
  };
  add(0, "friend");
  for (std::size_t index = 1; index < places.size(); ++index) add(index, "stranger");
  CHECK((places[0] && !places[1] && !places[2] && places[3] && places[4]));
}

TEST_CASE_FIXTURE(Door, "a renewed certificate is presented at once, and after a restart") {
  const Credentials node = issue({.name = "n1"});
  const std::string old = node.identity().serial;
  REQUIRE(authority.renew(Credentials{node}, 3h));
  CHECK(node.identity().serial != old);
  CHECK(meet(node, controller).value().peer.serial == node.identity().serial);
  CHECK(Credentials::load(folder / "n1")->identity().serial == node.identity().serial);
  CHECK(renewal_time(node.identity(), 9h) == node.identity().valid.begin + 2h);
  CHECK(renewal_time(node.identity(), 30min) == node.identity().valid.begin + 20min);
}

TEST_CASE_FIXTURE(Door, "a certificate for another key, name or cluster replaces nothing") {
  const Credentials node = issue({.name = "n1"});
  const Interval valid = node.identity().valid;
  const std::string request = node.signing_request().value();
  for (const Result<Signed>& wrong : {authority.sign({"n1"}, *controller.signing_request(), valid),
                                      authority.sign({"n2"}, request, valid),
                                      Authority::create()->sign({"n1"}, request, valid)}) {
    CHECK_REFUSED(node.renew(wrong.value().certificate), "not this cluster's");
  }
  CHECK_REFUSED(node.renew("nonsense"), "not this cluster's");
  CHECK(meet(node, controller).value().peer.serial == node.identity().serial);
}

TEST_CASE_FIXTURE(Door, "clocks may differ, but an expired certificate is refused") {
  const Time now = wall_clock();
  CHECK(meet(dated({now + 24h, now + 48h}), controller));
  CHECK(meet(dated({now - 24h, now - 10min}), controller));
  CHECK_REFUSED(meet(dated({now - 24h, now - 2h}), controller), "expired");
}

TEST_CASE_FIXTURE(Door, "a listener on every address tells peers one that they can dial") {
  CHECK(meet(controller, controller).value().local_host == "127.0.0.1");
  CHECK(reachable_address("[::]:7621", "10.0.0.7") == "10.0.0.7:7621");
  CHECK(reachable_address("[::]:7621", "fd00::7") == "[fd00::7]:7621");
  CHECK(reachable_address("127.0.0.1:80", "10.0.0.7") == "127.0.0.1:80");
  const std::string by_name = reachable_address("[::]:80", "");
  CHECK(reachable_address("[::]:80", "127.0.1.1") == by_name);
  CHECK(reachable_address("[::]:80", "fe80::1%eth0") == by_name);
  CHECK(reachable_address("0.0.0.0:80", "fd00::7") == by_name);
}

TEST_CASE("the head in a join line may have any form, and a cut token is refused") {
  const std::string token = std::string(32, 'a') + '.' + std::string(64, 'b');
  const auto head = [&token](const char* text) {
    return format_address(parse_invitation(text, token).value().head);
  };
  CHECK(head("head") == "head:7622");
  CHECK(head("head:99") == "head:99");
  CHECK(head("fd00::1") == "[fd00::1]:7622");
  CHECK(head("[fd00::1]") == "[fd00::1]:7622");
  CHECK(join_line(*parse_invitation("[fd00::1]:99", token)) == "rota join '[fd00::1]:99' " + token);
  CHECK(join_line(*parse_invitation("a,fd00::1,b:9", token)) ==
        "rota join a,fd00::1,'b:9' " + token);
  CHECK_REFUSED(parse_invitation("head,", token), "HOST:PORT");
  CHECK_REFUSED(parse_invitation("head:x", token), "HOST:PORT");
  CHECK_REFUSED(parse_invitation("head", token.substr(0, 90)), "cut short");
}

}  // namespace
}  // namespace rota::wire

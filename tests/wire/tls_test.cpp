#include "wire/net/tls.h"

#include "refusal.h"
#include "scratch_folder.h"
#include "wire/looping.h"
#include "wire/net/authority.h"
#include "wire/net/certificate.h"
#include "wire/net/tcp_socket.h"

namespace rota::wire {
namespace {

namespace fs = std::filesystem;
using test::run_until;

// A controller that listens on loopback.
struct Head {
  Credentials issue(const Authority& issuer, const Identity& identity) const {
    REQUIRE(issuer.issue(identity, folder / identity.name));
    return Credentials::load(folder / identity.name).value();
  }

  Result<SecureChannel> connect(const Credentials& credentials, const std::string& address) {
    std::optional<Result<SecureChannel>> outcome;
    const Subscription attempt =
        connect_secure(loop, credentials, address,
                       [&outcome](const Result<SecureChannel>& done) { outcome = done; });
    run_until(loop, [&] { return outcome.has_value(); });
    return *outcome;
  }

  // In TLS 1.3 a client finishes its handshake before the server has judged it.
  void check_turned_away(const Credentials& credentials) {
    node.attach(connect(credentials, listener.address).value().channel);
    node.channel->send("hello");
    run_until(loop, [&] { return !node.closed.empty(); });
    CHECK(head.channel == nullptr);
  }

  EventLoop loop;
  test::ScratchFolder folder;
  Authority authority = Authority::create().value();
  Credentials controller = issue(authority, {.name = "head", .controller = true});
  Credentials agent = issue(authority, {.name = "n1", .compute = true, .admin = true});
  test::Recorder head;
  test::Recorder node;
  Identity accepted;
  SecureListener listener =
      listen_secure(loop, controller, "127.0.0.1:0", [this](SecureChannel in) {
        accepted = in.peer;
        head.attach(std::move(in.channel));
      }).value();
};

TEST_CASE_FIXTURE(Head, "each end learns the other's name and roles, and frames pass") {
  const SecureChannel link = connect(agent, listener.address).value();
  CHECK(link.peer.name == "head");
  CHECK((link.peer.controller && !link.peer.compute && !link.peer.login && !link.peer.admin));
  node.attach(link.channel);
  node.channel->send("hello");
  run_until(loop, [&] { return !head.frames.empty(); });
  CHECK(head.frames == test::Frames{"hello"});
  CHECK(accepted.name == "n1");
  CHECK((!accepted.controller && accepted.compute && !accepted.login && accepted.admin));
}

TEST_CASE_FIXTURE(Head, "what is sent before a close arrives, although the peer is still writing") {
  node.attach(connect(agent, listener.address).value().channel);
  run_until(loop, [&] { return head.channel != nullptr; });
  const std::string large(4'000'000, 'x');
  node.channel->send(large);
  head.channel->send(large);
  head.channel->send("goodbye");
  head.channel->close();
  run_until(loop, [&] { return !node.closed.empty(); });
  CHECK((node.frames == test::Frames{large, "goodbye"}));
  CHECK(node.closed == "the other side closed the connection");
}

TEST_CASE_FIXTURE(Head, "a peer without a certificate is turned away") {
  SSL_CTX* tls = agent.context().tls.get();
  Owned<SSL_CTX, SSL_CTX_free> bare{SSL_CTX_new(TLS_method())};
  SSL_CTX_set1_cert_store(bare.get(), SSL_CTX_get_cert_store(tls));
  agent.context().tls = std::move(bare);
  check_turned_away(agent);
}

TEST_CASE_FIXTURE(Head, "a peer from another authority is refused by both ends") {
  const Credentials stranger = issue(Authority::create().value(), {.name = "n2", .compute = true});
  CHECK_REFUSED(connect(stranger, listener.address), "not from this cluster's authority");

  fs::copy_file(folder / "head/authority.pem", folder / "n2/authority.pem",
                fs::copy_options::overwrite_existing);
  check_turned_away(Credentials::load(folder / "n2").value());
}

TEST_CASE_FIXTURE(Head, "an address may be a host's name") {
  const std::uint16_t port = parse_address(listener.address).value().port;
  CHECK(connect(agent, compose("localhost:{}", port)).value().peer.name == "head");
}

TEST_CASE_FIXTURE(Head, "a port that is taken, or that nobody holds, is named") {
  CHECK_REFUSED(listen_secure(loop, controller, listener.address, {}), "already in use");
  listener.subscription.reset();
  CHECK_REFUSED(connect(agent, listener.address), "refused");
}

TEST_CASE_FIXTURE(Head, "a dropped attempt never calls back") {
  bool called = false;
  (void)connect_secure(loop, agent, listener.address, [&](const auto&) { called = true; });
  REQUIRE(connect(agent, listener.address));
  CHECK_FALSE(called);
}

TEST_CASE_FIXTURE(Head, "a key is private, and a missing or foreign one is named") {
  CHECK((fs::status(folder / "n1/key.pem").permissions() ==
         (fs::perms::owner_read | fs::perms::owner_write)));
  fs::rename(folder / "head/key.pem", folder / "n1/key.pem");
  CHECK_REFUSED(Credentials::load(folder / "head"), "head/key.pem: No such file");
  CHECK_REFUSED(Credentials::load(folder / "n1"), "n1/key.pem");
}

TEST_CASE("an address is a host and a port") {
  CHECK(parse_address("[::1]:80").value().host == "::1");
  CHECK(format_address({"::1", 80}) == "[::1]:80");
  for (const char* text : {"", "80", "head", ":80", "head:", "head:65536", "::1:80"}) {
    CHECK_REFUSED(parse_address(text), "HOST:PORT");
  }
}

}  // namespace
}  // namespace rota::wire

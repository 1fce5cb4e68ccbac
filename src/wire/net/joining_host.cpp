// The side of wire/net/joining.h that runs in `rota join`.
#include <openssl/err.h>

#include <algorithm>
#include <thread>

#include "model/text.h"
#include "wire/framing.h"
#include "wire/net/certificate.h"
#include "wire/net/joining.h"
#include "wire/private_file.h"
#include "wire/versioned.h"

namespace rota::wire {
namespace {

constexpr Duration kPatience = std::chrono::seconds{15};
// A head that is paused takes connections and says nothing.
constexpr Duration kPatienceAmongSeveral = std::chrono::seconds{3};
constexpr const char* kWaitingKeyFile = "/joining.pem";
constexpr std::size_t kSecretLetters = 32;
constexpr std::size_t kFingerprintLetters = 64;

bool is_hexadecimal(std::string_view text, std::size_t size) {
  return text.size() == size && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

Result<Key> waiting_key(const std::string& directory) {
  if (Result<Key> kept = read_key(directory + kWaitingKeyFile)) return kept;
  Key key = make_key();
  if (!key) return fail_openssl("cannot make a key");
  return make_private_folder(directory)
      .and_then([&] { return store_private_file(directory + kWaitingKeyFile, to_pem(key.get())); })
      .map([&key] { return std::move(key); });
}

// The handshake has shown that the peer holds its certificate's key. Dates are not looked at: a
// new host's clock may be anything.
const X509* pinned_authority(const SSL* session, const std::string& pinned) {
  X509* peer = SSL_get0_peer_certificate(session);
  const Result<Identity> identity = read_identity(peer);
  if (!identity || !identity->controller) return nullptr;
  const STACK_OF(X509)* chain = SSL_get_peer_cert_chain(session);
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    const X509* candidate = sk_X509_value(chain, i);
    EVP_PKEY* key = X509_get0_pubkey(candidate);
    if (fingerprint(key) == pinned && X509_verify(peer, key) == 1) return candidate;
  }
  return nullptr;
}

Failure no_answer(const Address& head) {
  ERR_clear_error();
  return fail(ErrorKind::Unavailable, "{} did not answer as a Rota controller does",
              format_address(head));
}

Result<JoinAnswer> ask(SSL* session, const Address& head, const JoinRequest& request) {
  std::string bytes;
  append_frame(bytes, encode_versioned(request));
  std::size_t count = 0;
  if (SSL_write_ex(session, bytes.data(), bytes.size(), &count) != 1) return no_answer(head);
  FrameReader incoming;
  while (true) {
    const auto frame = incoming.next();
    if (!frame) return pass_on(frame);
    if (const auto& whole = *frame) return decode_versioned<JoinAnswer>(*whole);
    const std::span<char> room = incoming.room();
    if (SSL_read_ex(session, room.data(), room.size(), &count) != 1) return no_answer(head);
    incoming.filled(count);
  }
}

Result<Address> parse_head(const std::string& head) {
  if (head.ends_with(']')) return parse_address(compose("{}:{}", head, kJoinPort));
  if (head.empty() || head.starts_with('[') || std::ranges::count(head, ':') == 1) {
    return parse_address(head);
  }
  return Address{head, kJoinPort};
}

std::vector<Address> heads_of(const Invitation& invitation) {
  std::vector<Address> heads = invitation.standbys;
  heads.insert(heads.begin(), invitation.head);
  return heads;
}

Result<Joined> join_at(const Address& head, const Invitation& invitation, const Key& key) {
  const Result<Descriptor> socket =
      connect_tcp(head, invitation.standbys.empty() ? kPatience : kPatienceAmongSeveral);
  if (!socket) return pass_on(socket);
  const Owned<SSL_CTX, SSL_CTX_free> tls{SSL_CTX_new(TLS_client_method())};
  const Owned<SSL, SSL_free> session{tls ? SSL_new(tls.get()) : nullptr};
  if (!session || SSL_set_min_proto_version(session.get(), TLS1_3_VERSION) != 1 ||
      SSL_set_fd(session.get(), socket->get()) != 1) {
    return fail_openssl("cannot set up TLS");
  }
  if (SSL_connect(session.get()) != 1) return no_answer(head);
  const X509* authority = pinned_authority(session.get(), invitation.fingerprint);
  if (authority == nullptr) {
    ERR_clear_error();
    return fail(ErrorKind::Denied,
                "{} is not the controller of the cluster that made this token, so the token was "
                "not sent; check the address, and copy the whole line again",
                format_address(head));
  }
  const Result<JoinAnswer> answer =
      ask(session.get(), head, {invitation.secret, make_signing_request(key.get())});
  if (!answer) return pass_on(answer);
  if (const auto& error = answer->error) return Failure{*error};
  return Joined{{head.host, answer->controller_port},
                to_pem(authority),
                answer->certificate,
                to_pem(key.get()),
                answer->cluster};
}

}  // namespace

std::string join_line(const Invitation& invitation) {
  std::vector<std::string> words;
  for (const Address& head : heads_of(invitation)) {
    words.push_back(head.port == kJoinPort ? head.host : compose("'{}'", format_address(head)));
  }
  return compose("rota join {} {}.{}", join(words, ","), invitation.secret, invitation.fingerprint);
}

Result<Invitation> parse_invitation(const std::string& head, const std::string& token) {
  const std::vector<std::string_view> parts = split(trim(token), '.');
  if (parts.size() != 2 || !is_hexadecimal(parts[0], kSecretLetters) ||
      !is_hexadecimal(parts[1], kFingerprintLetters)) {
    return fail(
        "the token is cut short or mistyped; copy the whole line that `rota init` or "
        "`rota node add` printed");
  }
  std::vector<Address> heads;
  for (const std::string_view word : split(head, ',')) {
    const Result<Address> address = parse_head(std::string{word});
    if (!address) return pass_on(address);
    heads.push_back(*address);
  }
  return Invitation{heads.front(),
                    std::string{parts[0]},
                    std::string{parts[1]},
                    {heads.begin() + 1, heads.end()}};
}

// With several heads it waits out a failover, during which none answers.
Result<Joined> join_cluster(const Invitation& invitation, const std::string& directory) {
  const Result<Key> key = waiting_key(directory);
  if (!key) return pass_on(key);
  const auto end = std::chrono::steady_clock::now() + kPatience;
  while (true) {
    std::vector<std::string> causes;
    for (const Address& head : heads_of(invitation)) {
      Result<Joined> joined = join_at(head, invitation, *key);
      if (joined || joined.error().kind != ErrorKind::Unavailable) return joined;
      causes.push_back(joined.error().message);
    }
    if (invitation.standbys.empty() || std::chrono::steady_clock::now() > end) {
      return fail(ErrorKind::Unavailable, "{}", join(causes, "; "));
    }
    std::this_thread::sleep_for(Duration{250});
  }
}

Result<void> keep_credentials(const Joined& joined, const std::string& directory) {
  ::unlink((directory + kCertificateFile).c_str());
  return store_private_file(directory + kAuthorityFile, joined.authority)
      .and_then([&] { return store_private_file(directory + kKeyFile, joined.key); })
      .and_then(
          [&] { return store_private_file(directory + kCertificateFile, joined.certificate); })
      .map([&directory] { ::unlink((directory + kWaitingKeyFile).c_str()); });
}

}  // namespace rota::wire

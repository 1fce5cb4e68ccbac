#include "controller/etcd/https.h"

#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "wire/net/certificate.h"
#include "wire/net/tcp_socket.h"

namespace rota::etcd {
namespace {

constexpr std::size_t kLongestReply = std::size_t{256} << 20U;

using ClientContext = wire::Owned<SSL_CTX, SSL_CTX_free>;

Failure tls_failure(const std::string& what) {
  return fail(ErrorKind::Unavailable, "{}", wire::fail_openssl(what).value().message);
}

Result<ClientContext> client_context(const Access& access) {
  ClientContext tls{SSL_CTX_new(TLS_client_method())};
  if (!tls) return tls_failure("cannot set up TLS");
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_load_verify_file(tls.get(), access.authority_file.c_str()) != 1) {
    return tls_failure("cannot read etcd's authority " + access.authority_file);
  }
  if (SSL_CTX_use_certificate_chain_file(tls.get(), access.certificate_file.c_str()) != 1) {
    return tls_failure("cannot read the certificate " + access.certificate_file);
  }
  if (SSL_CTX_use_PrivateKey_file(tls.get(), access.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1) {
    return tls_failure("cannot use the key " + access.key_file);
  }
  return tls;
}

bool expect_host(SSL* session, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) return true;
  return SSL_set1_host(session, host.c_str()) == 1 &&
         SSL_set_tlsext_host_name(session, host.c_str()) == 1;
}

// Between requests, the only thing to read is that the member has hung up.
bool has_hung_up(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP};
  return ::poll(&watched, 1, 0) != 0;
}

}  // namespace

struct Https::Connection {
  wire::Descriptor socket;
  wire::Owned<SSL, SSL_free> session;
};

Https::Https(Access access, std::string endpoint)
    : access_(std::move(access)), endpoint_(std::move(endpoint)) {}
Https::Https(Https&& other) noexcept = default;
Https& Https::operator=(Https&& other) noexcept = default;
Https::~Https() = default;

Failure Https::broken() const {
  const auto verdict = SSL_get_verify_result(connection_->session.get());
  if (verdict != X509_V_OK) {
    ERR_clear_error();
    return fail(ErrorKind::Unavailable, "the certificate of etcd at {} is refused: {}", endpoint_,
                X509_verify_cert_error_string(verdict));
  }
  if (ERR_peek_error() != 0) return tls_failure("cannot talk to etcd at " + endpoint_);
  return fail(ErrorKind::Unavailable, "etcd at {} did not answer", endpoint_);
}

Result<void> Https::connect(Duration patience) {
  if (connection_ && !has_hung_up(connection_->socket.get())) return {};
  connection_.reset();
  ERR_clear_error();
  const Result<wire::Address> address = wire::parse_address(endpoint_);
  if (!address) return fail(ErrorKind::Unavailable, "{}", address.error().message);
  const Result<ClientContext> tls = client_context(access_);
  if (!tls) return pass_on(tls);
  Result<wire::Descriptor> socket = wire::connect_tcp(*address, patience);
  if (!socket) return pass_on(socket);
  wire::tune_connection(socket->get());
  wire::Owned<SSL, SSL_free> session{SSL_new(tls->get())};
  if (!session || !expect_host(session.get(), address->host) ||
      SSL_set_fd(session.get(), socket->get()) != 1) {
    return tls_failure("cannot set up TLS");
  }
  connection_ = std::make_unique<Connection>(Connection{std::move(*socket), std::move(session)});
  if (SSL_connect(connection_->session.get()) == 1) return {};
  Failure failure = broken();
  connection_.reset();
  return failure;
}

Result<HttpReply> Https::exchange(std::string_view path, std::string_view body, Duration patience) {
  if (const Result<void> connected = connect(patience); !connected) return pass_on(connected);
  const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO}) {
    ::setsockopt(connection_->socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
  Result<HttpReply> reply =
      converse(compose("{} {} HTTP/1.1\r\nHost: {}\r\nContent-Type: application/json\r\n"
                       "Content-Length: {}\r\n\r\n{}",
                       body.empty() ? "GET" : "POST", path, endpoint_, body.size(), body));
  if (!reply) connection_.reset();
  return reply;
}

Result<HttpReply> Https::converse(const std::string& request) {
  SSL* session = connection_->session.get();
  std::array<char, 16384> piece{};
  std::size_t count = 0;
  ERR_clear_error();
  // A member that refuses the certificate may hang up mid-write; its reason is still to be read.
  const bool sent = SSL_write_ex(session, request.data(), request.size(), &count) == 1;
  if (!sent && !has_hung_up(connection_->socket.get())) return broken();
  for (std::string bytes; bytes.size() < kLongestReply;) {
    if (SSL_read_ex(session, piece.data(), piece.size(), &count) != 1) return broken();
    bytes.append(piece.data(), count);
    Result<std::optional<HttpReply>> reply = parse_http_reply(bytes);
    if (!reply) break;
    if (std::optional<HttpReply>& whole = *reply) return std::move(*whole);
  }
  return fail(ErrorKind::Unavailable, "{} does not answer as etcd does", endpoint_);
}

}  // namespace rota::etcd

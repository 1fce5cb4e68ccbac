#include "wire/net/tls.h"

#include <openssl/err.h>
#include <sys/resource.h>

#include <algorithm>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/error.hpp>
#include <deque>

#include "wire/net/acceptor.h"
#include "wire/net/certificate.h"
#include "wire/net/newcomers.h"
#include "wire/net/stream_channel.h"
#include "wire/net/tcp_socket.h"
#include "wire/net/tls_stream.h"

namespace rota::wire {
namespace {

using Tcp = asio::ip::tcp;

constexpr Duration kSetupTime = std::chrono::seconds{10};

struct TlsTransport {
  using Stream = TlsStream;
  static constexpr bool kLinger = true;
  // Frames carry their lengths, so an end without TLS's closing alert hides nothing.
  static std::string describe(const std::error_code& error) {
    if (error.category() == asio::error::get_ssl_category() &&
        ERR_GET_REASON(static_cast<unsigned>(error.value())) ==
            SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED) {
      return "this host's certificate has expired; get a token with `rota node add`, and run its "
             "`rota join` line with --force";
    }
    return error == asio::error::eof ? "the other side closed the connection" : error.message();
  }
};

// One connection, from its first packet until it is a channel or has failed.
class Setup : public std::enable_shared_from_this<Setup> {
 public:
  using OnDone = std::function<void(Result<SecureChannel>)>;

  Setup(EventLoop& loop, const Credentials& credentials, OnDone on_done)
      : channel_(
            std::make_shared<StreamChannel<TlsTransport>>(loop, credentials.context().tls.get())),
        resolver_(loop.context().io),
        is_controller_(credentials.identity().controller),
        on_done_(std::move(on_done)),
        deadline_(loop.after(kSetupTime, [this] { give_up("no answer came in time"); })) {}

  void accept(Descriptor accepted, Newcomers& newcomers) {
    place_ = newcomers.add(remote_host(accepted.get()), [this] { cancel(); });
    if (adopt(std::move(accepted), Tcp::v4())) shake_hands(TlsStream::Side::Server);
  }

  void connect(const std::string& text) {
    peer_ = text;
    const Result<Address> address = parse_address(text);
    if (!address) return finish(pass_on(address));
    std::error_code not_numeric;
    const auto numeric = asio::ip::make_address(address->host, not_numeric);
    if (not_numeric) return resolve(*address);
    untried_.emplace_back(numeric, address->port);
    try_next({});
  }

  void cancel() {
    on_done_ = nullptr;
    deadline_.reset();
    place_.reset();
    resolver_.cancel();
    std::error_code ignored;
    if (channel_) socket().close(ignored);
  }

 private:
  Tcp::socket& socket() { return channel_->stream().lowest_layer(); }

  bool adopt(Descriptor descriptor, Tcp protocol) {
    std::error_code error;
    socket().close(error);
    socket().assign(protocol, descriptor.get(), error);
    if (!error) tune_connection(descriptor.release());
    return !error;
  }

  void resolve(const Address& address) {
    resolver_.async_resolve(address.host, std::to_string(address.port),
                            [self = shared_from_this()](const std::error_code& error,
                                                        const Tcp::resolver::results_type& found) {
                              self->untried_.assign(found.begin(), found.end());
                              self->try_next(error);
                            });
  }

  void try_next(const std::error_code& last_error) {
    if (!on_done_) return;
    if (untried_.empty()) return give_up(last_error.message());
    const Tcp::endpoint endpoint = untried_.front();
    untried_.pop_front();
    Descriptor fresh{::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (!fresh || !adopt(std::move(fresh), endpoint.protocol())) {
      return try_next({errno, std::generic_category()});
    }
    socket().async_connect(endpoint, [self = shared_from_this()](const std::error_code& error) {
      error ? self->try_next(error) : self->shake_hands(TlsStream::Side::Client);
    });
  }

  void shake_hands(TlsStream::Side side) {
    channel_->stream().async_handshake(
        side, [self = shared_from_this()](const std::error_code& error, std::size_t /*count*/) {
          self->shaken(error);
        });
  }

  void shaken(const std::error_code& error) {
    if (!on_done_) return;
    const SSL* session = channel_->stream().session();
    if (SSL_get_verify_result(session) == X509_V_ERR_CERT_HAS_EXPIRED) {
      return give_up("its certificate has expired, or this host's clock is far ahead");
    }
    if (SSL_get_verify_result(session) != X509_V_OK) {
      return give_up("its certificate is not from this cluster's authority");
    }
    if (error) return give_up(TlsTransport::describe(error));
    Result<Identity> peer = read_identity(SSL_get0_peer_certificate(session));
    if (!peer) return give_up(peer.error().message);
    // Between agents, a slow reader of a task's output may hold the window shut for any time.
    if (is_controller_ || peer->controller) limit_unacknowledged_time(socket().native_handle());
    std::string own_end = local_host(socket().native_handle());
    finish(SecureChannel{std::exchange(channel_, nullptr), std::move(*peer), std::move(own_end)});
  }

  void give_up(const std::string& reason) {
    finish(fail(ErrorKind::Unavailable, "cannot connect to {}: {}", peer_, reason));
  }

  void finish(Result<SecureChannel> result) {
    const OnDone on_done = std::move(on_done_);
    cancel();
    if (on_done) on_done(std::move(result));
  }

  std::shared_ptr<StreamChannel<TlsTransport>> channel_;
  Tcp::resolver resolver_;
  std::deque<Tcp::endpoint> untried_;
  std::string peer_;
  bool is_controller_;
  OnDone on_done_;  // Empty once it is done or cancelled.
  Subscription deadline_;
  Subscription place_;  // Among the listener's newcomers.
};

// A large cluster's nodes may all be in the middle of a handshake with the controller.
Newcomers newcomers_for(const Identity& listener) {
  constexpr rlim_t kFewest = 256;
  constexpr rlim_t kMost = 2048;
  rlimit files{};
  if (!listener.controller || ::getrlimit(RLIMIT_NOFILE, &files) != 0) return Newcomers{};
  return Newcomers{std::clamp(files.rlim_cur / 8, kFewest, kMost)};
}

struct Listening {
  std::function<void(SecureChannel)> on_accept;
  Newcomers newcomers;
  Subscription acceptor;
};

}  // namespace

Result<SecureListener> listen_secure(EventLoop& loop, const Credentials& credentials,
                                     const std::string& address,
                                     std::function<void(SecureChannel)> on_accept) {
  Result<TcpListener> listener = parse_address(address).and_then(listen_tcp);
  if (!listener) return pass_on(listener);
  auto listening = std::make_shared<Listening>(
      Listening{std::move(on_accept), newcomers_for(credentials.identity())});
  const auto on_done = [weak = std::weak_ptr{listening}](Result<SecureChannel> result) {
    if (const auto alive = weak.lock(); alive && result) alive->on_accept(std::move(*result));
  };
  listening->acceptor = accept_connections(
      loop, std::move(listener->socket),
      [&loop, &newcomers = listening->newcomers, credentials, on_done](Descriptor socket) {
        std::make_shared<Setup>(loop, credentials, on_done)->accept(std::move(socket), newcomers);
      });
  return SecureListener{std::move(listening), format_address(listener->address)};
}

Subscription connect_secure(EventLoop& loop, const Credentials& credentials,
                            const std::string& address,
                            std::function<void(Result<SecureChannel>)> on_done) {
  auto setup = std::make_shared<Setup>(loop, credentials, std::move(on_done));
  // Posted, so that `on_done` never runs inside this call.
  loop.post([setup, address] { setup->connect(address); });
  return subscription_to(std::move(setup));
}

}  // namespace rota::wire

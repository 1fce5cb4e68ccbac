// The side of wire/net/joining.h that runs in the controller. Its callers are strangers, so it does
// not use Channel, which would buffer a frame of any allowed size for them.
#include <openssl/err.h>
#include <sys/socket.h>

#include <array>
#include <list>

#include "wire/framing.h"
#include "wire/net/acceptor.h"
#include "wire/net/certificate.h"
#include "wire/net/joining.h"
#include "wire/net/newcomers.h"
#include "wire/versioned.h"

namespace rota::wire {
namespace {

constexpr Duration kCallTime = std::chrono::seconds{10};
constexpr std::size_t kMostBytes = 16384;  // Handshake included.

class Server {
 public:
  Server(EventLoop& loop, Credentials credentials, Certificate authority, JoinHandler handler)
      : loop_(loop),
        credentials_(std::move(credentials)),
        authority_(std::move(authority)),
        handler_(std::move(handler)) {}

  void listen(Descriptor listener) {
    acceptor_ = accept_connections(loop_, std::move(listener),
                                   [this](Descriptor socket) { accept(std::move(socket)); });
  }

 private:
  // TLS reads and writes memory, so that each turn of the loop does a bounded piece of work.
  struct Call {
    Descriptor socket;
    Owned<SSL, SSL_free> session;
    FrameReader incoming;
    std::size_t received = 0;
    std::array<Subscription, 3> watches;
  };

  void accept(Descriptor socket) {
    Owned<SSL, SSL_free> session{SSL_new(credentials_.context().tls.get())};
    if (!session || SSL_add1_chain_cert(session.get(), authority_.get()) != 1) return;
    SSL_set_verify(session.get(), SSL_VERIFY_NONE, nullptr);
    SSL_set_bio(session.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(session.get());
    const auto call = calls_.insert(calls_.end(), {std::move(socket), std::move(session)});
    const auto drop = [this, call] { calls_.erase(call); };
    call->watches = {newcomers_.add(remote_host(call->socket.get()), drop),
                     loop_.after(kCallTime, drop),
                     loop_.on_readable(call->socket.get(), [this, call] {
                       if (!advance(*call)) calls_.erase(call);
                     })};
  }

  // False once the call is over.
  bool advance(Call& call) {
    std::array<char, 4096> piece{};
    const ssize_t size = ::recv(call.socket.get(), piece.data(), piece.size(), MSG_DONTWAIT);
    if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
    call.received += static_cast<std::size_t>(size);
    if (call.received > kMostBytes) return false;
    SSL* session = call.session.get();
    BIO_write(SSL_get_rbio(session), piece.data(), static_cast<int>(size));
    ERR_clear_error();
    int status = 1;
    while (status == 1) {
      const std::span<char> room = call.incoming.room();
      std::size_t count = 0;
      status = SSL_read_ex(session, room.data(), room.size(), &count);
      call.incoming.filled(count);
    }
    const bool alive = SSL_get_error(session, status) == SSL_ERROR_WANT_READ;
    ERR_clear_error();
    const auto frame = call.incoming.next();
    const std::optional<std::string_view> whole = frame.value_or(std::nullopt);
    if (alive && whole) answer(call, *whole);
    return flush(call) && alive && frame && !whole;
  }

  void answer(Call& call, std::string_view frame) {
    const Result<JoinRequest> request = decode_versioned<JoinRequest>(frame);
    const JoinAnswer reply = request ? handler_(*request, remote_host(call.socket.get()))
                                     : JoinAnswer{.error = request.error()};
    std::string bytes;
    append_frame(bytes, encode_versioned(reply));
    SSL_write(call.session.get(), bytes.data(), static_cast<int>(bytes.size()));
  }

  // All that is ever sent fits a socket's buffer.
  static bool flush(Call& call) {
    BIO* output = SSL_get_wbio(call.session.get());
    char* bytes = nullptr;
    const auto size = BIO_get_mem_data(output, &bytes);
    const bool sent = size == 0 || ::send(call.socket.get(), bytes, static_cast<std::size_t>(size),
                                          MSG_DONTWAIT | MSG_NOSIGNAL) == size;
    return BIO_reset(output) == 1 && sent;
  }

  EventLoop& loop_;
  Credentials credentials_;
  Certificate authority_;
  JoinHandler handler_;
  Newcomers newcomers_;
  std::list<Call> calls_;
  Subscription acceptor_;
};

}  // namespace

Result<SecureListener> serve_joining(EventLoop& loop, const Credentials& controller,
                                     const Address& address, JoinHandler handler) {
  Result<Certificate> authority = read_certificate(controller.context().directory + kAuthorityFile);
  if (!authority) return pass_on(authority);
  Result<TcpListener> listener = listen_tcp(address);
  if (!listener) return pass_on(listener);
  auto server =
      std::make_shared<Server>(loop, controller, std::move(*authority), std::move(handler));
  server->listen(std::move(listener->socket));
  return SecureListener{std::move(server), format_address(listener->address)};
}

}  // namespace rota::wire

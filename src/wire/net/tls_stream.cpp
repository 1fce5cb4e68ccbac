#include "wire/net/tls_stream.h"

#include <openssl/err.h>
#include <sys/socket.h>

#include <asio/post.hpp>
#include <asio/ssl/error.hpp>

namespace rota::wire {

TlsStream::TlsStream(asio::io_context& io, SSL_CTX* context)
    : socket_(io), session_(SSL_new(context)) {
  BIO* const bio = BIO_new(socket_method());
  ROTA_ASSERT(session_ && bio != nullptr);
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_.get(), bio, bio);
  SSL_set_mode(session_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_set_read_ahead(session_.get(), 1);
}

// OpenSSL's own would raise SIGPIPE, and go on using a descriptor that has been closed.
const BIO_METHOD* TlsStream::socket_method() {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* const method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "rota");
    BIO_meth_set_read(method, [](BIO* bio, char* room, int size) {
      auto& stream = *static_cast<TlsStream*>(BIO_get_data(bio));
      const ssize_t count = ::recv(stream.socket_.native_handle(), room,
                                   static_cast<std::size_t>(size), MSG_DONTWAIT);
      return stream.transferred(bio, count, BIO_FLAGS_READ);
    });
    BIO_meth_set_write(method, [](BIO* bio, const char* bytes, int size) {
      auto& stream = *static_cast<TlsStream*>(BIO_get_data(bio));
      const ssize_t count = ::send(stream.socket_.native_handle(), bytes,
                                   static_cast<std::size_t>(size), MSG_DONTWAIT | MSG_NOSIGNAL);
      return stream.transferred(bio, count, BIO_FLAGS_WRITE);
    });
    BIO_meth_set_ctrl(method, [](BIO* /*bio*/, int command, auto /*number*/, void* /*data*/) {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return method;
  }();
  return kMethod;
}

int TlsStream::transferred(BIO* bio, ssize_t count, int direction) {
  system_error_ = count < 0 ? errno : 0;
  BIO_clear_retry_flags(bio);
  if (system_error_ == EAGAIN || system_error_ == EINTR) {
    BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
  }
  return static_cast<int>(count);
}

void TlsStream::async_handshake(Side side, Handler handler) {
  side == Side::Server ? SSL_set_accept_state(session_.get())
                       : SSL_set_connect_state(session_.get());
  attempt([this](std::size_t& /*count*/) { return SSL_do_handshake(session_.get()); },
          std::move(handler), Caller::Owner);
}

void TlsStream::async_read_some(asio::mutable_buffer room, Handler handler) {
  Step step = [this, room](std::size_t& count) {
    return SSL_read_ex(session_.get(), room.data(), room.size(), &count);
  };
  if (SSL_has_pending(session_.get()) == 0) {
    return attempt_when(Socket::wait_read, std::move(step), std::move(handler));
  }
  attempt(std::move(step), std::move(handler), Caller::Owner);
}

void TlsStream::async_write_some(asio::const_buffer bytes, Handler handler) {
  attempt(
      [this, bytes](std::size_t& count) {
        return SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count);
      },
      std::move(handler), Caller::Owner);
}

void TlsStream::attempt(Step step, Handler handler, Caller caller) {
  std::size_t count = 0;
  if (ERR_peek_error() != 0) ERR_clear_error();
  const int status = step(count);
  const int kind = status == 1 ? SSL_ERROR_NONE : SSL_get_error(session_.get(), status);
  if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) {
    return attempt_when(kind == SSL_ERROR_WANT_READ ? Socket::wait_read : Socket::wait_write,
                        std::move(step), std::move(handler));
  }
  const std::error_code error = status == 1 ? std::error_code{} : failure(kind);
  if (caller == Caller::Loop) return handler(error, count);
  asio::post(socket_.get_executor(),
             [handler = std::move(handler), error, count] { handler(error, count); });
}

void TlsStream::attempt_when(Socket::wait_type ready, Step step, Handler handler) {
  socket_.async_wait(ready, [this, step = std::move(step),
                             handler = std::move(handler)](const std::error_code& error) mutable {
    error ? handler(error, 0) : attempt(std::move(step), std::move(handler), Caller::Loop);
  });
}

std::error_code TlsStream::failure(int kind) const {
  const auto reason = ERR_get_error();
  ERR_clear_error();
  if (kind == SSL_ERROR_SSL) return {static_cast<int>(reason), asio::error::get_ssl_category()};
  if (system_error_ != 0) return {system_error_, std::system_category()};
  return asio::error::eof;
}

}  // namespace rota::wire

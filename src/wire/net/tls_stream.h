// TlsStream: OpenSSL directly on a TCP socket, for StreamChannel. Only this folder's sources
// include it.
//
// Asio's own TLS stream keeps four record buffers for each connection, which is most of a large
// cluster's controller. This one holds a buffer only while a record is under way.
//
// Invariants:
//  - A handler never runs inside the call that takes it, and keeps the stream alive until it runs.
//  - A write that is reported as done is in the kernel.
#pragma once

#include <asio/buffer.hpp>
#include <asio/ip/tcp.hpp>
#include <functional>

#include "wire/net/certificate.h"

namespace rota::wire {

class TlsStream {
 public:
  using Socket = asio::ip::tcp::socket;
  using Handler = std::function<void(const std::error_code&, std::size_t)>;
  enum class Side : std::uint8_t { Client, Server };

  TlsStream(asio::io_context& io, SSL_CTX* context);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream() = default;

  Socket& lowest_layer() { return socket_; }
  const SSL* session() const { return session_.get(); }

  void async_handshake(Side side, Handler handler);
  void async_read_some(asio::mutable_buffer room, Handler handler);
  void async_write_some(asio::const_buffer bytes, Handler handler);

 private:
  // One try at an operation: what OpenSSL returned. It sets the count of bytes.
  using Step = std::function<int(std::size_t&)>;
  enum class Caller : std::uint8_t { Owner, Loop };

  static const BIO_METHOD* socket_method();
  int transferred(BIO* bio, ssize_t count, int direction);
  void attempt(Step step, Handler handler, Caller caller);
  void attempt_when(Socket::wait_type ready, Step step, Handler handler);
  std::error_code failure(int kind) const;

  Socket socket_;
  Owned<SSL, SSL_free> session_;
  int system_error_ = 0;  // Of the last transfer; 0 at the end of the input.
};

}  // namespace rota::wire

// HttpClient: one connection to a cluster's web server, for one thread.
//
// The certificate is checked inside the handshake, so a server that fails sees no request and no
// token. Redirects are not followed.
#pragma once

#include <memory>
#include <string>

#include "model/time.h"
#include "web/http.h"
#include "web/remote/endpoint.h"

namespace rota::web {

// What a handshake goes by, and what it found.
struct Trust {
  const Endpoint* endpoint = nullptr;
  std::string doubt;
};

// Each is safe to repeat, and is sent again if the server had closed the idle connection.
struct Ask {
  std::string method = "GET";
  std::string target;  // Encoded, from the server's root.
  std::string body;
  int file = -1;  // In place of `body`: its first `file_size` bytes.
  std::uint64_t file_size = 0;
  Sink sink;  // Takes the body of a success, in place of Answer::body.
};

struct Answer {
  int status = 0;
  std::string body;
};

class HttpClient {
 public:
  explicit HttpClient(Endpoint endpoint, Duration timeout = std::chrono::seconds{90});
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  const Endpoint& endpoint() const { return endpoint_; }
  // A status from 300 up is a failure, in the server's words. Unavailable may pass.
  Result<Answer> send(const Ask& ask);
  // Whether the last send() got an answer, of whatever status.
  bool was_answered() const { return answered_; }

 private:
  struct Socket;
  Result<Answer> attempt(const Ask& ask, bool& repeatable);

  Endpoint endpoint_;
  std::unique_ptr<Socket> socket_;
  bool answered_ = false;
};

}  // namespace rota::web

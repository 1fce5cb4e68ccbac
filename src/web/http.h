// A request and its answer, as values. Only net/exchange.cpp knows the HTTP library.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/result.h"

namespace rota::web {

// Takes the next bytes of a body. False means that no more are wanted, or that the peer is gone.
using Sink = std::function<bool(std::string_view bytes)>;

struct Request {
  std::string method;  // HEAD arrives as GET.
  bool head_only = false;
  std::string path;  // Decoded.
  std::multimap<std::string, std::string> query;
  std::multimap<std::string, std::string> headers;  // By their names in lower case.
  std::string peer;                                 // Its IP address.
  std::optional<std::uint64_t> length;              // Of the body, unless that comes in chunks.
  // Hands over the body, once, and says whether all of it came. The sink must bound it. If the body
  // is left unread, the connection closes after the answer.
  std::function<bool(const Sink&)> read_body;
  // Whether the peer has hung up or the server is stopping. It does not wait.
  std::function<bool()> abandoned;

  std::optional<std::string> parameter(const std::string& name) const;
  // Empty if there is none.
  std::string header(const std::string& name) const;
  // The peer sends no body until read_body() is called.
  bool awaits_consent() const;
};

struct Response {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // In place of `body`. It is called after the head has been sent, while the Request still lives.
  // Returning false cuts the connection, so that the peer cannot take a part for the whole.
  std::function<bool(const Sink&)> stream;
  std::optional<std::uint64_t> length;  // Of what `stream` writes, if that is known.
  std::shared_ptr<void> booking;        // Kept until the answer has been sent.
};

Response json_response(std::string json, int status = 200);
// {"error": ..., "kind": ...}, with the status that fits the kind.
Response error_response(const Error& error);
// For what has no ErrorKind: 401 "unauthenticated", 413 "too_large", 429 "busy".
Response error_response(int status, std::string_view kind, std::string_view message);

}  // namespace rota::web

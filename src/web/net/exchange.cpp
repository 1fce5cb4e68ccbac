// The library parses heads and writes answers, over a stream of ours. Its own sockets, bodies,
// ranges and compression are not used, since none of them has a bound on size or time.
#include "web/net/exchange.h"

#include <httplib.h>
#include <zlib.h>

#include "model/text.h"
#include "web/log.h"
#include "web/net/body.h"
#include "web/percent.h"

namespace rota::web {
namespace {

constexpr std::size_t kLongestHead = std::size_t{32} << 10U;

class HeadStream final : public httplib::Stream {
 public:
  explicit HeadStream(Peer& peer) : peer_(peer) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* into, std::size_t size) override {
    const std::string_view bytes = left_ == 0 ? "" : peer_.read(std::min(size, left_));
    left_ -= bytes.size();
    // With 0 the library would take half a line for a whole one.
    return bytes.empty() ? -1 : static_cast<ssize_t>(bytes.copy(into, size));
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    return peer_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library only checks that it is small enough for select().
  socket_t socket() const override { return 0; }

 private:
  Peer& peer_;
  std::size_t left_ = kLongestHead;
};

std::string query_decoded(std::string_view text) {
  std::string spaced{text};
  std::ranges::replace(spaced, '+', ' ');
  return percent_decoded(spaced);
}

// The library's own reading of a query loses a value's part before an equals sign.
Request request_of(const httplib::Request& head) {
  const std::string_view target = head.target;
  const std::size_t mark = std::min(target.find('?'), target.size());
  Request request{.method = head.method == "HEAD" ? "GET" : head.method,
                  .head_only = head.method == "HEAD",
                  .path = percent_decoded(target.substr(0, mark))};
  for (const std::string_view pair : split(target.substr(std::min(mark + 1, target.size())), '&')) {
    if (pair.empty()) continue;
    const std::size_t equals = std::min(pair.find('='), pair.size());
    request.query.emplace(query_decoded(pair.substr(0, equals)),
                          query_decoded(pair.substr(std::min(equals + 1, pair.size()))));
  }
  for (const auto& [name, value] : head.headers) request.headers.emplace(lower_case(name), value);
  return request;
}

// A body that could be read in two ways is refused, since a proxy may have read it the other way.
Result<void> read_framing(Request& request) {
  if (!request.path.starts_with('/')) return fail("the request's path must begin with /");
  if (request.headers.contains("content-encoding"))
    return fail("a compressed body is not read; send it without Content-Encoding");
  const std::size_t lengths = request.headers.count("content-length");
  const std::size_t codings = request.headers.count("transfer-encoding");
  if (codings == 0)
    request.length = parse_unsigned(lengths == 0 ? "0" : request.header("content-length"));
  if (lengths + codings <= 1 &&
      (request.length || lower_case(request.header("transfer-encoding")) == "chunked")) {
    return {};
  }
  return fail("the body's length is unclear; send one Content-Length, or chunks");
}

bool accepts_gzip(const Request& request) {
  const std::string accepted = lower_case(request.header("accept-encoding"));
  return std::ranges::any_of(split(accepted, ','), [](std::string_view coding) {
    return trim(coding) == "gzip" || trim(coding).starts_with("gzip;q=1");
  });
}

// At the fastest level, which costs less time than it saves on any network.
void compress_body(Response& response) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, 8, Z_DEFAULT_STRATEGY) != 0)
    return;
  std::string packed(deflateBound(&stream, response.body.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(response.body.data());
  stream.avail_in = static_cast<uInt>(response.body.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) == Z_STREAM_END) {
    response.body = packed.substr(0, stream.total_out);
    response.body.shrink_to_fit();
    response.headers.insert(response.headers.end(),
                            {{"Content-Encoding", "gzip"}, {"Vary", "Accept-Encoding"}});
  }
  deflateEnd(&stream);
}

void attach_stream(Response response, bool can_chunk, httplib::Response& answer) {
  const auto pour = [stream = std::move(response.stream)](httplib::DataSink& sink,
                                                          std::uint64_t& room) {
    return stream([&](std::string_view bytes) {
      if (bytes.size() > room) return false;
      room -= bytes.size();
      return bytes.empty() || sink.write(bytes.data(), bytes.size());
    });
  };
  if (response.length) {
    return answer.set_content_provider(
        *response.length, response.type,
        [pour](std::size_t /*offset*/, std::uint64_t room, httplib::DataSink& sink) {
          return pour(sink, room) && room == 0;
        });
  }
  const auto to_the_end = [pour](std::size_t /*offset*/, httplib::DataSink& sink) {
    std::uint64_t room = UINT64_MAX;
    if (!pour(sink, room)) return false;
    sink.done();
    return true;
  };
  can_chunk ? answer.set_chunked_content_provider(response.type, to_the_end)
            : answer.set_content_provider(response.type, to_the_end);
}

class Exchange final : public httplib::Server {
 public:
  Exchange(Peer& peer, const Responder& responder, const std::atomic<bool>& stopping)
      : peer_(peer), responder_(responder), stopping_(stopping) {
    svr_sock_ = 0;  // Without a socket it would take itself for stopped, and stream nothing.
    set_keep_alive_timeout(25);
    set_keep_alive_max_count(1'000'000);
    set_default_headers({{"Content-Security-Policy",
                          "default-src 'self'; img-src 'self' data:; object-src 'none'; "
                          "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"X-Frame-Options", "DENY"},
                         {"Referrer-Policy", "same-origin"},
                         {"Cross-Origin-Opener-Policy", "same-origin"},
                         {"Cross-Origin-Resource-Policy", "same-origin"}});
    set_pre_routing_handler([this](const httplib::Request& /*head*/, httplib::Response& answer) {
      respond(answer);
      return HandlerResponse::Handled;
    });
    set_error_handler(Handler{[this](const httplib::Request& /*head*/, httplib::Response& answer) {
      if (head_ != nullptr) return;
      const Response refusal = error_response(
          {"the request's head is malformed or too long; a line may have 8 KiB, and all 32 KiB"});
      answer.set_content(refusal.body, refusal.type);
    }});
  }

  // Whether another request may follow.
  bool serve_one() {
    peer_.begin_head();
    if (stopping_) return false;
    HeadStream stream{peer_};
    head_ = nullptr;
    reusable_ = false;
    bool closed = false;
    const bool sent = process_request(stream, false, closed, [this](httplib::Request& head) {
      peer_.end_head();
      head_ = &head;
      request_ = request_of(head);
      head.ranges.clear();
      head.headers.clear();
    });
    booking_.reset();
    return sent && reusable_ && !closed;
  }

 private:
  bool read_body(const Sink& sink) {
    if (std::exchange(body_begun_, true)) return false;
    // Only now, so that a refused upload is never sent.
    if (request_.awaits_consent()) peer_.write("HTTP/1.1 100 Continue\r\n\r\n");
    reusable_ = request_.length ? read_counted_body(peer_, *request_.length, sink)
                                : read_chunked_body(peer_, sink);
    return reusable_;
  }

  Response ask_responder() {
    if (const Result<void> framed = read_framing(request_); !framed)
      return error_response(framed.error());
    reusable_ = request_.length == 0;
    body_begun_ = false;
    request_.peer = peer_.address();
    request_.read_body = [this](const Sink& sink) { return read_body(sink); };
    request_.abandoned = [this] { return stopping_ || peer_.has_hung_up(); };
    try {
      return responder_(request_);
    } catch (const std::exception& error) {
      log_line(compose("a {} request failed: {}", request_.method, error.what()));
      return error_response({"the server failed; its log says why", ErrorKind::System});
    }
  }

  void respond(httplib::Response& answer) {
    constexpr std::size_t kOnePacket = 1400;
    Response response = ask_responder();
    if (response.body.size() > kOnePacket && accepts_gzip(request_)) compress_body(response);
    booking_ = std::move(response.booking);
    const bool can_chunk = head_->version != "HTTP/1.0";
    const bool ends = !can_chunk || lower_case(request_.header("connection")) == "close";
    // An answer that streams may still read the body.
    if (ends || stopping_ || (!reusable_ && !response.stream)) {
      reusable_ = false;
      head_->set_header("Connection", "close");
    }
    answer.status = response.status;
    for (const auto& [name, value] : response.headers) answer.set_header(name, value);
    if (!answer.has_header("Cache-Control")) answer.set_header("Cache-Control", "no-store");
    if (response.stream && response.length != 0)
      return attach_stream(std::move(response), can_chunk, answer);
    if (!response.body.empty() || response.stream) answer.set_header("Content-Type", response.type);
    answer.body = std::move(response.body);
  }

  Peer& peer_;
  const Responder& responder_;
  const std::atomic<bool>& stopping_;
  httplib::Request* head_ = nullptr;  // Null if the library has refused it.
  Request request_;
  bool body_begun_ = false;
  bool reusable_ = false;  // The next byte is the next request's.
  std::shared_ptr<void> booking_;
};

}  // namespace

void serve_peer(Peer& peer, const Responder& responder, const std::atomic<bool>& stopping) {
  Exchange exchange{peer, responder, stopping};
  try {
    while (exchange.serve_one()) {
    }
  } catch (const std::exception& error) {
    log_line(compose("a connection from {} failed: {}", peer.address(), error.what()));
  }
}

}  // namespace rota::web

#include "controller/etcd/http_reply.h"

#include <doctest/doctest.h>

namespace rota::etcd {

TEST_CASE("an HTTP reply is whole only with its last byte") {
  for (const std::string_view reply :
       {"HTTP/1.1 503 Busy\r\nContent-Length: 12\r\n\r\nhello\r\nworld",
        "HTTP/1.1 503 Busy\r\ntransfer-encoding: chunked\r\n\r\n"
        "2\r\nhe\r\nA;x\r\nllo\r\nworld\r\n0\r\nGrpc-Trailer: 1\r\n\r\n"}) {
    for (std::size_t size = 0; size < reply.size(); ++size) {
      CHECK(!parse_http_reply(reply.substr(0, size)).value());
    }
    const HttpReply whole = parse_http_reply(reply).value().value_or(HttpReply{});
    CHECK(whole.status == 503);
    CHECK(whole.body == "hello\r\nworld");
  }
}

TEST_CASE("what is not an HTTP reply is refused at once") {
  for (const char* reply :
       {"SSH-2.0", "HTTP/1.1 \r\n", "HTTP/1.1 200 OK\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nfffffffffffffffff\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nabc\r\n"}) {
    CHECK(!parse_http_reply(reply));
  }
}

}  // namespace rota::etcd

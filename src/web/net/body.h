// Reads a request's body, in either of HTTP's two framings. Each says whether all of it came.
#pragma once

#include "web/http.h"
#include "web/net/peer.h"

namespace rota::web {

bool read_counted_body(Peer& peer, std::uint64_t length, const Sink& sink);
bool read_chunked_body(Peer& peer, const Sink& sink);

}  // namespace rota::web

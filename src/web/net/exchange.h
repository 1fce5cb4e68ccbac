// Speaks HTTP/1.1 with one peer.
#pragma once

#include <atomic>
#include <functional>

#include "web/http.h"
#include "web/net/peer.h"

namespace rota::web {

using Responder = std::function<Response(const Request&)>;

// Request after request, until either side is done or `stopping` is set.
void serve_peer(Peer& peer, const Responder& responder, const std::atomic<bool>& stopping);

}  // namespace rota::web

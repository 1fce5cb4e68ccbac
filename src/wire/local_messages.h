// What a client says on its agent's Unix socket. One call at a time; the agent answers with
// encoded Responses. An Error of kind Unavailable means "ask again": the controller is away.
#pragma once

#include <string>
#include <variant>

#include "model/ids.h"
#include "model/result.h"

namespace rota::wire {

// An encoded Request, which the agent passes on unread.
struct ControllerCall {
  std::string request;
  ROTA_FIELDS(request)
};

// Joins the connection to the supervisor of `run` on `node`. After a Done, frames pass unread.
struct TunnelCall {
  std::string node;
  RunKey run;
  ROTA_FIELDS(node, run)
};

using LocalCall = std::variant<ControllerCall, TunnelCall>;

std::string encode(const LocalCall& call);
Result<LocalCall> decode_local_call(std::string_view frame);

}  // namespace rota::wire

// The requests about messages, and what an agent is asked to tell a user.
#pragma once

#include "model/job.h"

namespace rota::wire {

struct MessageRequest {
  ROTA_FIELDS()
};

struct MessageList {
  ROTA_FIELDS()
};

struct TellUser {
  ROTA_FIELDS()
};

}  // namespace rota::wire

// The log of what admins did. An entry is stored in the same commit as the change that it tells of.
#pragma once

#include <string>

#include "model/time.h"

namespace rota {

struct AuditEntry {
  Time at{};
  std::string user;
  std::string host;    // Where the command was given.
  std::string action;  // Such as "drain n3: bad disk".
  ROTA_FIELDS(at, user, host, action)
};

}  // namespace rota

// Message: a note between an admin and a user, kept until it is read.
#pragma once

#include <string>

#include "model/job.h"

namespace rota {

struct Message {
  Time at{};
  User from;
  std::string to;
  std::string text;

  ROTA_FIELDS(at, from, to, text)
};

}  // namespace rota

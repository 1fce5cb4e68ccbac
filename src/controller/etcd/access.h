#pragma once

#include <string>
#include <vector>

#include "model/fields.h"

namespace rota::etcd {

// How to reach etcd. The files are read at each new connection, so they can be renewed in place.
struct Access {
  std::vector<std::string> endpoints;  // HOST:PORT.
  std::string authority_file;
  std::string certificate_file;
  std::string key_file;
  ROTA_FIELDS(endpoints, authority_file, certificate_file, key_file)
};

}  // namespace rota::etcd

// Adding and removing payloads.
#pragma once

#include <string>
#include <vector>

#include "provision/image/store.h"

namespace rota::provision {

struct NewPayload {
  std::string name;
  PayloadKind kind{};
  std::string program;  // These two are paths of files, which are copied.
  std::vector<std::string> initrds;
  std::string arguments;
};

Result<Payload> add_payload(const std::string& state, const NewPayload& wanted);
Result<void> remove_payload(const std::string& state, const std::string& name);

}  // namespace rota::provision

// Where this machine keeps its Endpoint: in a private file, or in variables.
#pragma once

#include "web/remote/endpoint.h"

namespace rota::web {

// From $ROTA_URL and its like, or else the stored one. NotFound if there is neither.
Result<Endpoint> find_endpoint();
Result<Endpoint> stored_endpoint();
Result<void> store_endpoint(const Endpoint& endpoint);
// Takes $ROTA_TOKEN, $ROTA_PIN and $ROTA_CA_FILE where they are set.
Result<void> apply_variables(Endpoint& endpoint);

}  // namespace rota::web

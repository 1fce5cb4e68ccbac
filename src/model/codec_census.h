// Looks at encoded data without allocating. A decoded value takes 24 bytes and then its place in a
// struct, though it may be one byte long; so the count of values bounds what decoding costs.
#pragma once

#include <string_view>

#include "model/result.h"

namespace rota::codec {

// For what users send: refuses data with more values than an honest request of its size has. What
// passes decodes into less than 100 MiB. The store's records and the daemons' own may be denser.
Result<void> check_density(std::string_view bytes);

}  // namespace rota::codec

// This process's stdin, for hosts that each read it at their own pace.
#pragma once

#include "client/fleet/fleet.h"

namespace rota::cli {

// A terminal gives no input. What comes from a pipe is kept in an unnamed file in $TMPDIR, once it
// is more than a little.
client::InputSource spooled_input();

}  // namespace rota::cli

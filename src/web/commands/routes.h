// The routes by which `rota` on another machine has a command run here.
#pragma once

#include "web/routes.h"

namespace rota::web {

void add_command_routes(Router& router);

}  // namespace rota::web

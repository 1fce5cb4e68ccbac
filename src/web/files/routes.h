// The routes for the files in the caller's home. web/files/worker.h does the work.
#pragma once

#include "web/routes.h"

namespace rota::web {

void add_file_routes(Router& router);

}  // namespace rota::web

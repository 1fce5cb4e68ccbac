// Serves the files of src/web/pages, from the program itself.
#pragma once

#include "web/http.h"

namespace rota::web {

Response static_page(const Request& request);

}  // namespace rota::web

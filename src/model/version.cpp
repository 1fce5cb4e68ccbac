#include "model/version.h"

namespace rota {

std::string_view version() { return ROTA_VERSION; }

}  // namespace rota

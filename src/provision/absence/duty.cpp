#include "provision/duties.h"
namespace rota::provision {
void keep_absences(const std::stop_token&) {}  // PLACEHOLDER
}

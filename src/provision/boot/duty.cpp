#include "provision/duties.h"
namespace rota::provision {
void serve_boots(const std::stop_token&) {}  // PLACEHOLDER
}

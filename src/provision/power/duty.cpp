#include "provision/duties.h"
namespace rota::provision {
void watch_bmcs(const std::stop_token&) {}  // PLACEHOLDER
}

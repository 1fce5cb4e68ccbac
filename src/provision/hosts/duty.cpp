#include "provision/duties.h"
namespace rota::provision {
void keep_hosts_alike(const std::stop_token&) {}  // PLACEHOLDER
}

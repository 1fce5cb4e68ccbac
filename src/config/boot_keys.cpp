#include "config/machine_sections.h"

namespace rota::config {
Result<void> read_boot(const Value&, Settings&) { return fail("PLACEHOLDER"); }
}

#include "config/machine_sections.h"

namespace rota::config {
Result<void> read_power(const Value&, Settings&) { return fail("PLACEHOLDER"); }
}

#include "config/machine_sections.h"

namespace rota::config {
Result<void> read_switches(const Value&, Settings&) { return fail("PLACEHOLDER"); }
Result<void> read_torus(const Value&, Settings&) { return fail("PLACEHOLDER"); }
}

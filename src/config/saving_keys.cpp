#include "config/machine_sections.h"

namespace rota::config {
Result<void> read_power_saving(const Value&, Settings&) { return fail("PLACEHOLDER"); }
}

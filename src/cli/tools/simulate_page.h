// The page that `rota simulate --html` writes: one file that needs nothing else. Its look is in
// web/pages/report/.
#pragma once

#include <string>
#include <vector>

#include "cli/tools/simulate_report.h"
#include "sim/sketch.h"

namespace rota::cli {

// The sketch is of the last of `trials`. What a limit leaves out is remarked on.
std::string report_page(const std::string& trace_path, const sim::Trace& trace,
                        const std::vector<Trial>& trials, sim::Sketch sketch);

}  // namespace rota::cli

// A chart for a terminal: the diagram, and under it what its letters and signs stand for.
#pragma once

#include <string>
#include <vector>

#include "cli/chart/chart_style.h"
#include "cli/chart/layout.h"

namespace rota::cli {

// `selected` is by the jobs' places. If it is not empty, only those jobs stand out and are listed.
std::string chart_text(const Chart& chart, const std::vector<bool>& selected,
                       const ChartStyle& style);

}  // namespace rota::cli

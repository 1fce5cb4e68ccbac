// A chart as JSON, which docs/commands.md describes. Pages and scripts rely on it, so only add.
#pragma once

#include <string>

#include "cli/chart/layout.h"

namespace rota::cli {

enum class ChartForm : std::uint8_t {
  Full,
  // For a page that holds a whole trace: times are seconds, and a job lacks what is null or follows
  // from the rest.
  Brief,
};

std::string chart_json(const Chart& chart, ChartForm form);

}  // namespace rota::cli

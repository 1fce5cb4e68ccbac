// Grid: a chart cut into the cells of a terminal. A line holds a part of a node or many nodes, and
// a cell shows what takes most of it.
#pragma once

#include <vector>

#include "cli/chart/layout.h"

namespace rota::cli {

struct GridCell {
  enum class Kind : std::uint8_t { Idle, Job, Reserved, Out, Asleep };
  Kind kind = Kind::Idle;
  std::size_t job = 0;  // Its place in Chart::jobs.
  bool sparse = false;  // The jobs, or the nodes that are out, take less than half of it.
};

struct GridLine {
  RowRange rows;
  bool opens_rows = true;  // False for the further lines of a node.
  std::vector<GridCell> cells;
};

struct Grid {
  Time origin{};  // Where the first column begins. The present lies between two.
  Duration step{};
  std::ptrdiff_t columns = 0;
  std::vector<GridLine> lines;

  // The border that is nearest, which may lie outside the grid.
  std::ptrdiff_t column_of(Time time) const;
};

// A job that is `favoured`, by its place, gets every cell that it touches.
Grid cut_into_cells(const Chart& chart, const std::vector<bool>& favoured, std::size_t columns,
                    std::size_t most_lines);

}  // namespace rota::cli

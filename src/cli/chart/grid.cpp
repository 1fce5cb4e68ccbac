#include "cli/chart/grid.h"

#include <algorithm>
#include <cmath>

namespace rota::cli {
namespace {

constexpr std::size_t kMostLinesOfNode = 4;

// More than one only where jobs share nodes.
std::size_t lines_for_node(const Chart& chart, std::size_t most_lines) {
  std::size_t sharers = 1;
  for (const ChartJob& job : chart.jobs) {
    const ChartPlace& place = job.places.front();
    const std::int64_t height = std::int64_t{chart.nodes[place.rows.first].cpus} * 1000;
    sharers =
        std::max(sharers, static_cast<std::size_t>((height + place.millicpus - 1) /
                                                   std::max<std::int64_t>(place.millicpus, 1)));
  }
  const std::size_t room = most_lines / std::max<std::size_t>(chart.nodes.size(), 1);
  return std::max<std::size_t>(1, std::min({sharers, room, kMostLinesOfNode}));
}

class GridCutter {
 public:
  GridCutter(const Chart& chart, std::size_t columns, std::size_t most_lines)
      : chart_(chart),
        split_(lines_for_node(chart, most_lines)),
        fold_(std::max<std::size_t>(1, (chart.nodes.size() + most_lines - 1) / most_lines)) {
    const Interval range = chart.range;
    grid_.columns = static_cast<std::ptrdiff_t>(columns);
    grid_.step = std::max(Duration{1}, (range.end - range.begin) / grid_.columns);
    grid_.origin = range.begin;
    if (chart.now > range.begin && chart.now < range.end)
      grid_.origin = *chart.now - grid_.step * grid_.column_of(*chart.now);
    for (std::size_t row = 0; row < chart.nodes.size(); row += fold_) {
      const RowRange rows{static_cast<std::uint32_t>(row),
                          static_cast<std::uint32_t>(std::min(fold_, chart.nodes.size() - row))};
      for (std::size_t part = 0; part < split_; ++part) grid_.lines.push_back({rows, part == 0});
    }
    claims_.assign(grid_.lines.size(), std::vector<Claims>(columns));
  }

  Grid cut(const std::vector<bool>& favoured) && {
    for (const ChartReservation& reservation : chart_.reservations)
      add_layer(reservation.rows, reservation.time, &Claims::reserved);
    for (const Outage& outage : chart_.outages) {
      const bool sleeps = outage.state == NodeState::Asleep || outage.state == NodeState::Waking;
      add_layer(outage.rows, outage.time, sleeps ? &Claims::asleep : &Claims::out);
    }
    for (std::size_t job = 0; job < chart_.jobs.size(); ++job) add_job(job, favoured[job]);
    for (std::size_t line = 0; line < claims_.size(); ++line) {
      for (const Claims& claims : claims_[line]) grid_.lines[line].cells.push_back(decide(claims));
    }
    return std::move(grid_);
  }

 private:
  // The shares of one cell.
  struct Claims {
    double jobs = 0;
    double reserved = 0;
    double out = 0;
    double asleep = 0;
    std::pair<bool, double> best;  // Whether `job` is favoured, and its share.
    std::size_t job = 0;
  };
  using Shares = std::vector<double>;  // Of each line's height.

  static GridCell decide(const Claims& claims) {
    using Kind = GridCell::Kind;
    const double most = std::max({claims.reserved, claims.out, claims.asleep});
    const bool closed = most >= 0.5 || (most > 0 && claims.jobs == 0);
    if (claims.jobs > 0 && (claims.best.first || !closed || claims.jobs >= 0.25))
      return {Kind::Job, claims.job, claims.jobs < 0.499};
    if (!closed) return {};
    if (claims.out == most) return {Kind::Out, 0, most < 0.5};
    if (claims.reserved == most) return {Kind::Reserved};
    return {most < 0.5 ? Kind::Idle : Kind::Asleep};
  }

  // `top` and `bottom` are parts of a node's height.
  void add_shares(Shares& shares, RowRange rows, double top, double bottom) const {
    const std::size_t end = std::size_t{rows.first} + rows.count;
    const auto parts = static_cast<double>(split_);
    for (std::size_t group = rows.first / fold_; group * fold_ < end; ++group) {
      const RowRange all = grid_.lines[group * split_].rows;
      const auto met = static_cast<double>(std::min<std::size_t>(end, all.first + all.count) -
                                           std::max(rows.first, all.first));
      for (std::size_t part = 0; part < split_; ++part) {
        const auto above = static_cast<double>(part);
        const double height = std::min(bottom * parts, above + 1) - std::max(top * parts, above);
        if (height > 0.005 || (height > 0 && split_ == 1))
          shares[group * split_ + part] += height * met / all.count;
      }
    }
  }

  template <typename Visit>
  void for_cells(const Shares& shares, std::ptrdiff_t first, std::ptrdiff_t end, Visit visit) {
    for (std::size_t line = 0; line < shares.size(); ++line) {
      if (shares[line] == 0) continue;
      for (auto column = std::max<std::ptrdiff_t>(first, 0); column < std::min(end, grid_.columns);
           ++column)
        visit(claims_[line][static_cast<std::size_t>(column)], shares[line]);
    }
  }

  void add_layer(const std::vector<RowRange>& ranges, Interval time, double Claims::*layer) {
    Shares shares(claims_.size());
    for (const RowRange rows : ranges) add_shares(shares, rows, 0, 1);
    const std::ptrdiff_t first = grid_.column_of(time.begin);
    for_cells(shares, first, std::max(first + 1, grid_.column_of(time.end)),
              [layer](Claims& claims, double share) { claims.*layer += share; });
  }

  void add_job(std::size_t index, bool favoured) {
    const ChartJob& job = chart_.jobs[index];
    Shares shares(claims_.size());
    for (const ChartPlace& place : job.places) {
      const double height = chart_.nodes[place.rows.first].cpus * 1000.0;
      add_shares(shares, place.rows, static_cast<double>(place.first_millicpu) / height,
                 static_cast<double>(place.first_millicpu + place.millicpus) / height);
    }
    std::ptrdiff_t first = grid_.column_of(job.time.begin);
    std::ptrdiff_t end = grid_.column_of(job.time.end);
    double length = 1;
    // One that is shorter than a column has a part of the one that it begins in.
    if (first == end) {
      first = grid_.column_of(job.time.begin - grid_.step / 2);
      end = first + 1;
      length =
          std::max(1e-3, std::chrono::duration<double>{job.time.end - job.time.begin} / grid_.step);
    }
    for_cells(shares, first, end, [&](Claims& claims, double share) {
      claims.jobs += share * length;
      if (const std::pair claim{favoured, share * length}; claim > claims.best) {
        claims.best = claim;
        claims.job = index;
      }
    });
  }

  const Chart& chart_;
  std::size_t split_;  // Lines for a node. This or the next is 1.
  std::size_t fold_;   // Nodes in a line.
  Grid grid_;
  std::vector<std::vector<Claims>> claims_;
};

}  // namespace

std::ptrdiff_t Grid::column_of(Time time) const {
  const double exact = std::chrono::duration<double>{time - origin} / step;
  return std::lround(std::floor(std::clamp(exact, -2.0, static_cast<double>(columns + 2)) + 0.5));
}

Grid cut_into_cells(const Chart& chart, const std::vector<bool>& favoured, std::size_t columns,
                    std::size_t most_lines) {
  return GridCutter{chart, columns, most_lines}.cut(favoured);
}

}  // namespace rota::cli

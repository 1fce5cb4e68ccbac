// The ledger, which holds every run that has ended, and the reports that are made from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/accounts.h"
#include "model/views.h"

namespace rota {

// It names what it needs of its job, since it stays when that is archived.
struct LedgerEntry {
  RunRecord record;
  std::string name;
  std::string application;

  ROTA_FIELDS(record, name, application)
};

enum class Grouping : std::uint8_t { Project, User, Queue, Node, Day, Month };

// What some runs came to within some time.
struct Figures {
  std::uint64_t jobs = 0;  // Those with a run in it.
  std::uint64_t runs = 0;
  std::uint64_t starts = 0;    // The runs that began in it.
  Duration waited{};           // By those, from being eligible.
  std::int64_t millicpus = 0;  // The sizes of the runs, added up. So is `nodes`.
  std::uint64_t nodes = 0;
  Duration charged{};
  Duration measured{};  // The part of the charge whose runs have ended, and so have a `used`.
  Duration used{};      // CPU time, spread evenly over each run.
  Duration capacity{};  // The CPU time that the nodes had to give.

  ROTA_FIELDS(jobs, runs, starts, waited, millicpus, nodes, charged, measured, used, capacity)
};

struct ReportRow {
  std::string name;
  Figures figures;

  ROTA_FIELDS(name, figures)
};

// A node as a report counts it.
struct NodeCapacity {
  std::string name;
  std::int32_t cpus = 0;
  bool removed = false;

  ROTA_FIELDS(name, cpus, removed)
};

struct UsageReport {
  Interval range;
  std::vector<ReportRow> rows;
  std::optional<Figures> others;  // The runs whose projects and users the caller may not see.
  Figures total;
  bool withheld = false;  // The filter was applied only to the runs that the caller may see.

  ROTA_FIELDS(range, rows, others, total, withheld)
};

}  // namespace rota

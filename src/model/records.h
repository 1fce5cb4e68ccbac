// Records: what the state machine hands to the store. A commit is the records that changed; a
// recovery is every record of unfinished work.
#pragma once

#include <optional>
#include <vector>

#include "model/audit.h"
#include "model/booking.h"
#include "model/job.h"
#include "model/node.h"

namespace rota {

struct BookingRecord {
  JobId job{};
  std::optional<Booking> booking;  // Empty removes it.
};

struct Records {
  std::vector<Job> jobs;
  std::vector<BookingRecord> bookings;
  std::vector<Node> nodes;
  JobId last_job{};               // The highest id ever given.
  std::vector<AuditEntry> audit;  // Appended by a commit; not part of a recovery.

  bool empty() const { return jobs.empty() && bookings.empty() && nodes.empty() && audit.empty(); }
};

}  // namespace rota

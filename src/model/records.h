// Records: what the state machine hands to the store. A commit is the records that changed; a
// recovery is every record of unfinished work.
#pragma once

#include <optional>
#include <vector>

#include "model/accounts.h"
#include "model/audit.h"
#include "model/booking.h"
#include "model/job.h"
#include "model/message.h"
#include "model/node.h"
#include "model/reservation.h"

namespace rota {

struct BookingRecord {
  JobId job{};
  std::optional<Booking> booking;  // Empty removes it.
};

// A record of a kind whose every member a recovery brings back.
template <typename Record>
struct Kept {
  std::int64_t id = 0;
  std::optional<Record> record;  // Empty removes it.
};

struct Records {
  std::vector<Job> jobs;
  std::vector<BookingRecord> bookings;
  std::vector<Node> nodes;
  JobId last_job{};               // The highest id ever given.
  std::vector<AuditEntry> audit;  // Appended by a commit; not part of a recovery.
  std::vector<RunRecord> runs;    // Likewise.
  std::vector<Kept<Reservation>> reservations;
  std::vector<Kept<Balance>> balances;
  std::vector<Kept<Message>> messages;

  bool empty() const {
    return jobs.empty() && bookings.empty() && nodes.empty() && audit.empty() && runs.empty() &&
           reservations.empty() && balances.empty() && messages.empty();
  }
};

}  // namespace rota

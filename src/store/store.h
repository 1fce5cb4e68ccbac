// Store: the controller's records in SQLite, in WAL mode with full sync.
//
// One Store is one connection, for one thread at a time. The controller writes through one and
// reads through another.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/records.h"
#include "model/views.h"
#include "store/stored_machine.h"

namespace rota::store {

class Database;

struct StoredPayload {
  JobId job{};
  std::shared_ptr<const Payload> payload;
};

struct Batch {
  Records records;
  std::vector<StoredPayload> payloads;
  std::vector<Kept<StoredMachine>> machines;

  bool empty() const { return records.empty() && machines.empty(); }
};

class Store {
 public:
  // Makes the store if there is none. Refuses a newer format, a damaged file and a network file
  // system, each by name, and changes nothing then.
  static Result<Store> open(const std::string& path);
  // A second connection to a store that is open.
  static Result<Store> open_reader(const std::string& path);
  Store(Store&& other) noexcept;
  Store& operator=(Store&& other) noexcept;
  ~Store();
  const std::string& path() const;
  // For store/history.h, and for store/replica/, which copies rows whatever they mean.
  Database& database();

  // Stores and returns an epoch above every earlier one.
  Result<Epoch> next_epoch();
  // Every node and booking, and every job that has not ended, each in the order of ids.
  Result<Records> load();
  Result<std::vector<Kept<StoredMachine>>> load_machines();
  // All of it or none, and on disk when this returns. May be tried again after a failure.
  Result<void> commit(const Batch& batch);

  Result<std::optional<Job>> find_job(JobId id);
  Result<std::optional<Job>> find_task(ArrayTask task);
  Result<std::optional<Job>> find_submission(UserId owner, const std::string& key);
  Result<std::optional<Payload>> find_payload(JobId id);
  // Reads them from the disk for nothing, so that find_payload() need not.
  Result<void> touch_payloads(const std::vector<JobId>& ids);

  // The newest `count` entries, oldest first.
  Result<std::vector<AuditEntry>> find_audit(std::uint32_t count);

  // Deletes the scripts and environments of jobs that ended before `time`. Their records stay.
  Result<void> drop_payloads_before(Time time);

 private:
  struct Connection;
  explicit Store(std::unique_ptr<Connection> connection);
  std::unique_ptr<Connection> connection_;
};

}  // namespace rota::store

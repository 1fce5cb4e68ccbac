// Journal: group commit. Messages wait here until the changes made before them are on disk.
//
// One batch is written at a time while the next gathers. A batch that cannot be written is tried
// again until it can; nothing behind it leaves meanwhile.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "controller/session.h"
#include "controller/store_thread.h"

namespace rota::controller {

class Journal {
 public:
  // A look at the store as it is after a batch: `read` on the store's thread, `then` on the loop.
  struct Reading {
    StoreThread::Work read;
    wire::Task then;
  };

  // `on_stored` runs after each batch, once its messages have left.
  Journal(wire::EventLoop& loop, store::Store writer,
          std::function<void(const Records&)> on_stored);

  void send(const SessionRef& session, std::string frame);
  void add_payload(JobId job, Payload payload);
  void add_reading(Reading reading) { open_->readings.push_back(std::move(reading)); }
  // A payload that is not on disk yet.
  std::shared_ptr<const Payload> find_payload(JobId job) const;

  bool busy() const { return writing_ != nullptr; }
  // Why the batch in hand could not be written.
  const std::optional<Error>& fault() const { return fault_; }
  // Closes the open batch with `changes`. Only when not busy().
  void commit(Records changes);

 private:
  struct Batch {
    store::Batch data;
    std::vector<std::pair<SessionRef, std::string>> messages;
    std::vector<Reading> readings;
    Result<void> result;
  };

  void write();
  void finish();

  wire::EventLoop& loop_;
  std::function<void(const Records&)> on_stored_;
  std::unique_ptr<Batch> open_ = std::make_unique<Batch>();
  std::unique_ptr<Batch> writing_;
  std::optional<Error> fault_;
  wire::Subscription retry_;
  StoreThread thread_;  // Last, so that it stops before the batch that it writes is destroyed.
};

}  // namespace rota::controller

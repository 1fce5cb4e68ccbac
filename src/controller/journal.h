// Journal: group commit. Messages wait here until the changes made before them are on disk.
//
// One batch is written at a time while the next gathers. If a batch cannot be written, memory is
// ahead of the store for good: its messages never leave, its callers are refused, and once the
// store takes writes again the controller starts afresh from it, as after a crash. A failure of
// kind Unavailable means that the batch may be stored all the same, so its callers ask again
// instead.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "controller/outbox.h"
#include "controller/session.h"
#include "controller/store_thread.h"

namespace rota::controller {

class Journal {
 public:
  struct Handlers {
    // After each batch, once its messages have left, with how long they were held back.
    std::function<void(const Records&, Duration delay)> on_stored;
    // After a fault, when the store has taken this new epoch.
    std::function<void(Epoch)> on_mended;
    // Just before a batch's messages leave. A failure counts as the batch's own.
    std::function<Result<void>()> confirm;
  };

  // A look at the store as it is after a batch: `read` on the store's thread, `then` on the loop.
  struct Reading {
    StoreThread::Work read;
    wire::Task then;
  };

  Journal(wire::EventLoop& loop, store::Store& writer, Handlers handlers);

  enum class Haste : std::uint8_t { Now, MayWait };
  void send(const SessionRef& session, std::string frame, Haste haste = Haste::Now);
  void after_storing(wire::Task task) { open_->tasks.push_back(std::move(task)); }
  // This call is refused if the open batch is never stored.
  void add_caller(const ReturnAddress& caller) { open_->callers.push_back(caller); }
  void add_payload(JobId job, Payload payload);
  void add_machine(Kept<store::StoredMachine> change) {
    open_->data.machines.push_back(std::move(change));
  }
  void add_reading(Reading reading) { open_->readings.push_back(std::move(reading)); }
  // A payload that is not on disk yet.
  std::shared_ptr<const Payload> find_payload(JobId job) const;

  bool busy() const { return writing_ != nullptr; }
  // What to tell callers, once a batch has failed.
  const std::optional<Error>& fault() const { return fault_; }
  // Closes the open batch with `changes`. Only when not busy().
  void commit(Records changes);

 private:
  struct Message {
    SessionRef session;
    std::string frame;
    Haste haste{};
  };
  struct Batch {
    std::chrono::steady_clock::time_point closed;
    store::Batch data;
    std::vector<Message> messages;
    std::vector<wire::Task> tasks;
    std::vector<ReturnAddress> callers;
    std::vector<Reading> readings;
    Result<void> result;
  };

  void finish();
  void send_out(std::vector<Message>& messages);
  void give_up(const Error& error);
  void probe_later();

  wire::EventLoop& loop_;
  Handlers handlers_;
  Outbox outbox_;
  std::unique_ptr<Batch> open_ = std::make_unique<Batch>();
  std::unique_ptr<Batch> writing_;
  std::optional<Error> fault_;
  std::optional<Epoch> probed_;
  wire::Subscription probe_timer_;
  StoreThread thread_;  // Last, so that it stops before what it writes to is destroyed.
};

}  // namespace rota::controller

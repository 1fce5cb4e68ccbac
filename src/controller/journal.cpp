#include "controller/journal.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "controller/replies.h"

namespace rota::controller {
namespace {

constexpr Duration kProbeInterval = std::chrono::seconds{1};
// Only in so large a batch do messages wait, and for so long at most.
constexpr std::size_t kMessagesUnderLoad = 128;
constexpr Duration kLongestWait{100};

}  // namespace

Journal::Journal(wire::EventLoop& loop, store::Store& writer, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      outbox_(loop, kLongestWait),
      thread_(loop, writer) {}

void Journal::send(const SessionRef& session, std::string frame, Haste haste) {
  open_->messages.push_back({session, std::move(frame), haste});
}

void Journal::add_payload(JobId job, Payload payload) {
  open_->data.payloads.push_back({job, std::make_shared<const Payload>(std::move(payload))});
}

std::shared_ptr<const Payload> Journal::find_payload(JobId job) const {
  for (const Batch* batch : {open_.get(), writing_.get()}) {
    if (batch == nullptr) continue;
    // Jobs are added in the order of their ids.
    const auto& payloads = batch->data.payloads;
    const auto found = std::ranges::lower_bound(payloads, job, {}, &store::StoredPayload::job);
    if (found != payloads.end() && found->job == job) return found->payload;
  }
  return nullptr;
}

void Journal::commit(Records changes) {
  ROTA_ASSERT(!busy());
  open_->data.records = std::move(changes);
  const bool needs_store = !open_->data.empty() || !open_->readings.empty();
  if (!needs_store && open_->messages.empty() && open_->tasks.empty()) return;
  open_->closed = std::chrono::steady_clock::now();
  writing_ = std::exchange(open_, std::make_unique<Batch>());
  if (!needs_store) return finish();
  thread_.run(
      [&batch = *writing_](store::Store& store) {
        if (!batch.data.empty()) batch.result = store.commit(batch.data);
        if (!batch.result) return;
        for (const Reading& reading : batch.readings) reading.read(store);
      },
      [this] { finish(); });
}

void Journal::finish() {
  if (writing_->result) writing_->result = handlers_.confirm();
  if (!writing_->result) return give_up(writing_->result.error());
  const std::unique_ptr<Batch> batch = std::move(writing_);
  send_out(batch->messages);
  for (const wire::Task& task : batch->tasks) task();
  for (const Reading& reading : batch->readings) reading.then();
  handlers_.on_stored(batch->data.records, std::chrono::ceil<Duration>(
                                               std::chrono::steady_clock::now() - batch->closed));
}

void Journal::send_out(std::vector<Message>& messages) {
  const bool under_load = messages.size() >= kMessagesUnderLoad;
  for (Message& message : messages) {
    const std::shared_ptr<Session> session = message.session.lock();
    if (!session) continue;
    if (under_load && message.haste == Haste::MayWait) {
      outbox_.send_later(session, std::move(message.frame));
    } else {
      Outbox::send(*session, message.frame);
    }
  }
}

void Journal::give_up(const Error& error) {
  spdlog::error("{}; no request is taken until the store can be written again", error.message);
  fault_ = {compose("the controller cannot store anything ({}), so it did not take this request; "
                    "running jobs go on, and it resumes by itself once that is mended",
                    error.message),
            ErrorKind::System};
  if (error.kind == ErrorKind::Unavailable) fault_ = error;
  for (const Batch* batch : {writing_.get(), open_.get()}) {
    for (const ReturnAddress& caller : batch->callers) reply_now(caller, *fault_);
  }
  probe_later();
}

void Journal::probe_later() {
  probe_timer_ = loop_.after(kProbeInterval, [this] {
    thread_.run(
        [this](store::Store& store) {
          if (const Result<Epoch> epoch = store.next_epoch()) probed_ = *epoch;
        },
        [this] { probed_ ? handlers_.on_mended(*probed_) : probe_later(); });
  });
}

}  // namespace rota::controller

#include "controller/journal.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace rota::controller {
namespace {

constexpr Duration kRetryDelay = std::chrono::milliseconds{500};

}  // namespace

Journal::Journal(wire::EventLoop& loop, store::Store writer,
                 std::function<void(const Records&)> on_stored)
    : loop_(loop), on_stored_(std::move(on_stored)), thread_(loop, std::move(writer)) {}

void Journal::send(const SessionRef& session, std::string frame) {
  open_->messages.emplace_back(session, std::move(frame));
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
  if (changes.empty() && open_->messages.empty() && open_->readings.empty()) return;
  open_->data.records = std::move(changes);
  writing_ = std::exchange(open_, std::make_unique<Batch>());
  if (writing_->data.records.empty() && writing_->readings.empty()) return finish();
  write();
}

void Journal::write() {
  thread_.run(
      [&batch = *writing_](store::Store& store) {
        if (!batch.data.records.empty()) batch.result = store.commit(batch.data);
        if (!batch.result) return;
        for (const Reading& reading : batch.readings) reading.read(store);
      },
      [this] { finish(); });
}

void Journal::finish() {
  if (!writing_->result) {
    if (!fault_)
      spdlog::error("{}; no new work is taken until it works", writing_->result.error().message);
    fault_ = writing_->result.error();
    retry_ = loop_.after(kRetryDelay, [this] { write(); });
    return;
  }
  if (std::exchange(fault_, std::nullopt)) spdlog::info("the store can be written again");
  const std::unique_ptr<Batch> batch = std::move(writing_);
  for (const auto& [reference, frame] : batch->messages) {
    if (const std::shared_ptr<Session> session = reference.lock()) session->channel->send(frame);
  }
  for (const Reading& reading : batch->readings) reading.then();
  on_stored_(batch->data.records);
}

}  // namespace rota::controller

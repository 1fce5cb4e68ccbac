#include "launch/resumable_stream.h"

#include <algorithm>

namespace rota::launch {

void ResumableStream::send(std::string message) {
  kept_.push_back(encode_frame(Numbered{acknowledged_ + kept_.size(), std::move(message)}));
  bytes_ += kept_.back().size();
}

void ResumableStream::acknowledge(const Received& received) {
  for (; acknowledged_ < received.count && !kept_.empty(); ++acknowledged_) {
    bytes_ -= kept_.front().size();
    kept_.pop_front();
  }
  transmitted_ = std::max(transmitted_, acknowledged_);
}

bool ResumableStream::accept(const Numbered& arrival) {
  if (arrival.number != received_) return false;
  ++received_;
  return true;
}

const std::string* ResumableStream::next_frame() {
  if (transmitted_ - acknowledged_ == kept_.size()) return nullptr;
  return &kept_[transmitted_++ - acknowledged_];
}

std::optional<std::string> ResumableStream::take_receipt() {
  if (receipted_ == received_) return std::nullopt;
  receipted_ = received_;
  return encode_frame(Received{received_});
}

void ResumableStream::begin_connection() {
  transmitted_ = acknowledged_;
  receipted_ = 0;
}

}  // namespace rota::launch

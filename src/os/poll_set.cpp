#include "os/poll_set.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace rota::os {

void PollSet::watch(int descriptor, int events, Callback callback) {
  descriptors_.push_back({.fd = descriptor, .events = static_cast<short>(events)});
  callbacks_.push_back(std::move(callback));
}

void PollSet::at(Instant when, Callback callback) {
  timers_.push_back({when, std::move(callback)});
}

int PollSet::timeout() const {
  if (timers_.empty()) return -1;
  const Instant now = Clock::now();
  Instant first = now + std::chrono::hours{24};  // Keeps the count within an int.
  for (const Timer& timer : timers_) first = std::min(first, std::max(timer.when, now));
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(first - now).count());
}

void PollSet::wait() {
  if (::poll(descriptors_.data(), descriptors_.size(), timeout()) > 0) {
    for (std::size_t i = 0; i < descriptors_.size(); ++i) {
      if (descriptors_[i].revents != 0) callbacks_[i]();
    }
  }
  const Instant now = Clock::now();
  for (const Timer& timer : timers_) {
    if (timer.when <= now) timer.callback();
  }
  descriptors_.clear();
  callbacks_.clear();
  timers_.clear();
}

Result<SignalReader> SignalReader::open(const std::vector<int>& signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  SignalReader reader;
  reader.descriptor_.reset(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!reader.descriptor_) return fail_errno("cannot watch for signals");
  return reader;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it consumes the signal.
std::optional<SignalReader::Received> SignalReader::next() {
  signalfd_siginfo details{};
  if (::read(descriptor_.get(), &details, sizeof details) <= 0) return std::nullopt;
  Received received{.signal = static_cast<int>(details.ssi_signo)};
  if (details.ssi_code == SI_QUEUE) received.value = details.ssi_int;
  return received;
}

void SignalReader::let_through(int signal) {
  while (next()) {
  }
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  ::sigprocmask(SIG_UNBLOCK, &set, nullptr);
}

}  // namespace rota::os

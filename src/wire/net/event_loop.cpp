#include "wire/net/event_loop.h"

#include <algorithm>
#include <asio/executor_work_guard.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <csignal>

#include "wire/net/asio_context.h"

namespace rota::wire {
namespace {

struct TimerWatch {
  explicit TimerWatch(asio::io_context& io) : timer(io) {}
  void cancel() {
    timer.cancel();
    task = nullptr;
  }
  asio::steady_timer timer;
  Task task;
};

class DescriptorWatch : public std::enable_shared_from_this<DescriptorWatch> {
 public:
  using Event = asio::posix::descriptor_base::wait_type;

  DescriptorWatch(asio::io_context& io, int descriptor, Event event, Task task)
      : descriptor_(io, descriptor), event_(event), task_(std::move(task)) {}
  void cancel() { descriptor_.release(); }

  void wait() {
    descriptor_.async_wait(event_, [self = shared_from_this()](const std::error_code& error) {
      if (!self->descriptor_.is_open()) return;
      self->task_();
      if (!error && self->descriptor_.is_open()) self->wait();
    });
  }

 private:
  asio::posix::stream_descriptor descriptor_;
  Event event_;
  Task task_;
};

// Handlers, not a blocked mask and a signalfd: exec resets a handler but keeps the mask.
class SignalWatch : public std::enable_shared_from_this<SignalWatch> {
 public:
  SignalWatch(asio::io_context& io, std::function<void(int)> handler)
      : signals_(io), handler_(std::move(handler)) {}

  void add(int signal) {
    signals_.add(signal);
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    action.sa_flags |= SA_RESTART;  // Asio would let the signal interrupt blocking calls.
    ::sigaction(signal, &action, nullptr);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  }

  void cancel() {
    cancelled_ = true;
    signals_.clear();
    signals_.cancel();
  }

  void wait() {
    signals_.async_wait([self = shared_from_this()](const std::error_code& error, int signal) {
      if (error || self->cancelled_) return;
      self->wait();
      self->handler_(signal);
    });
  }

 private:
  asio::signal_set signals_;
  std::function<void(int)> handler_;
  bool cancelled_ = false;
};

}  // namespace

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}

EventLoop::~EventLoop() {
  // Handlers often hold their own channel, and only close() breaks that cycle.
  while (!context_->started_channels.empty()) {
    const ChannelPtr channel = *context_->started_channels.begin();
    channel->close();
  }
}

void EventLoop::run() {
  auto busy = asio::make_work_guard(context_->io);
  context_->io.run();
  busy.reset();  // If nothing else is waiting, this stops the context again.
  context_->io.restart();
}

void EventLoop::stop() { context_->io.stop(); }

void EventLoop::post(Task task) { asio::post(context_->io, std::move(task)); }

Subscription EventLoop::after(Duration delay, Task task) {
  constexpr Duration kLongest = std::chrono::years{100};  // The clock counts nanoseconds.
  auto watch = std::make_shared<TimerWatch>(context_->io);
  watch->task = std::move(task);
  watch->timer.expires_after(std::clamp(delay, Duration::zero(), kLongest));
  watch->timer.async_wait([watch](const std::error_code& /*error*/) {
    if (const Task due = std::exchange(watch->task, nullptr)) due();
  });
  return subscription_to(std::move(watch));
}

Subscription EventLoop::on_readable(int descriptor, Task task) {
  auto watch = std::make_shared<DescriptorWatch>(
      context_->io, descriptor, DescriptorWatch::Event::wait_read, std::move(task));
  watch->wait();
  return subscription_to(std::move(watch));
}

Subscription EventLoop::on_writable(int descriptor, Task task) {
  auto watch = std::make_shared<DescriptorWatch>(
      context_->io, descriptor, DescriptorWatch::Event::wait_write, std::move(task));
  watch->wait();
  return subscription_to(std::move(watch));
}

Subscription EventLoop::on_signals(const std::vector<int>& signals,
                                   std::function<void(int)> handler) {
  auto watch = std::make_shared<SignalWatch>(context_->io, std::move(handler));
  for (const int signal : signals) watch->add(signal);
  watch->wait();
  return subscription_to(std::move(watch));
}

}  // namespace rota::wire

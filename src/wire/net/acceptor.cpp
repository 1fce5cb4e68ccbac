#include "wire/net/acceptor.h"

#include <sys/socket.h>

#include <cerrno>

namespace rota::wire {
namespace {

constexpr Duration kRestAfterError{100};
// One a turn would starve the callers of a process whose turns are long.
constexpr int kMostInATurn = 64;

class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(EventLoop& loop, Descriptor listener, std::function<void(Descriptor)> on_accept)
      : loop_(loop), listener_(std::move(listener)), on_accept_(std::move(on_accept)) {}

  void watch() {
    waiting_ = loop_.on_readable(listener_.get(), [this] { accept_some(); });
  }

 private:
  void accept_some() {
    const auto self = shared_from_this();  // The callback may drop the subscription.
    for (int count = 0; count < kMostInATurn && self.use_count() > 1; ++count) {
      if (!accept_one()) return;
    }
  }

  // Asio's own accept would leave the descriptor open across exec.
  bool accept_one() {
    Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (socket) {
      on_accept_(std::move(socket));
      return true;
    }
    if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
      // The listener stays readable, so watching it now would spin.
      waiting_ = loop_.after(kRestAfterError, [this] { watch(); });
    }
    return false;
  }

  EventLoop& loop_;
  Descriptor listener_;
  std::function<void(Descriptor)> on_accept_;
  Subscription waiting_;
};

}  // namespace

Subscription accept_connections(EventLoop& loop, Descriptor listener,
                                std::function<void(Descriptor)> on_accept) {
  auto acceptor = std::make_shared<Acceptor>(loop, std::move(listener), std::move(on_accept));
  acceptor->watch();
  return acceptor;
}

}  // namespace rota::wire

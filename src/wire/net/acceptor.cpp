#include "wire/net/acceptor.h"

#include <sys/socket.h>

#include <cerrno>

namespace rota::wire {
namespace {

constexpr Duration kRestAfterError{100};

class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(EventLoop& loop, Descriptor listener, std::function<void(Descriptor)> on_accept)
      : loop_(loop), listener_(std::move(listener)), on_accept_(std::move(on_accept)) {}

  void watch() {
    waiting_ = loop_.on_readable(listener_.get(), [this] { accept_one(); });
  }

 private:
  // Asio's own accept would leave the descriptor open across exec.
  void accept_one() {
    const auto self = shared_from_this();  // The callback may drop the subscription.
    Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (socket) {
      on_accept_(std::move(socket));
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
      // The listener stays readable, so watching it now would spin.
      waiting_ = loop_.after(kRestAfterError, [this] { watch(); });
    }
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

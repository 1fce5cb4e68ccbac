#include "wire/net/event_loop.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "wire/descriptor.h"
#include "wire/looping.h"

namespace rota::wire {
namespace {

using namespace std::chrono_literals;

TEST_CASE("timers fire in order, and not once they are dropped") {
  EventLoop loop;
  std::string fired;
  Subscription dropped;
  const Subscription first = loop.after(0ms, [&] {
    fired += 'a';
    dropped.reset();
  });
  dropped = loop.after(0ms, [&] { fired += 'x'; });  // Already due when it is dropped.
  const Subscription second = loop.after(2ms, [&] { fired += 'b'; });
  const Subscription never = loop.after(kNever.time_since_epoch(), [&] { fired += 'y'; });
  test::run_until(loop, [&] { return fired.ends_with('b'); });
  CHECK(fired == "ab");
}

TEST_CASE("a descriptor is reported while it is readable, until the callback drops the watch") {
  EventLoop loop;
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const Descriptor reading{ends[0]};
  const Descriptor writing{ends[1]};
  REQUIRE(::write(writing.get(), "abc", 3) == 3);
  std::string seen;
  Subscription watch = loop.on_readable(reading.get(), [&] {
    char byte = 0;
    if (::read(reading.get(), &byte, 1) == 1) seen += byte;
    if (byte == 'b') watch.reset();
  });
  test::run_until(loop, [&] { return !watch; });
  test::run_for(loop, 2ms);
  CHECK(seen == "ab");
  char last = 0;
  CHECK(::read(reading.get(), &last, 1) == 1);  // The caller still owns it.
}

TEST_CASE("signals arrive without being blocked, since children would inherit that") {
  EventLoop loop;
  int received = 0;
  const Subscription watch = loop.on_signals({SIGUSR1}, [&](int signal) { received = signal; });
  sigset_t blocked;
  ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  CHECK(::sigismember(&blocked, SIGUSR1) == 0);
  REQUIRE(std::raise(SIGUSR1) == 0);
  test::run_until(loop, [&] { return received != 0; });
  CHECK(received == SIGUSR1);
}

TEST_CASE("another thread wakes an idle loop") {
  EventLoop loop;
  std::thread::id ran_on;
  std::thread other{[&] {
    loop.post([&] {
      ran_on = std::this_thread::get_id();
      loop.stop();
    });
  }};
  loop.run();
  other.join();
  CHECK((ran_on == std::this_thread::get_id()));
}

}  // namespace
}  // namespace rota::wire

#include <doctest/doctest.h>

#include "controller/program_queue.h"
#include "controller/repeat_counter.h"

namespace rota::controller {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a key's count starts afresh a minute after its first coming") {
  RepeatCounter<int> counter;
  const RepeatCounter<int>::Clock::time_point start;
  CHECK(counter.count(1, start) == 1);
  CHECK(counter.count(2, start + 30s) == 1);
  CHECK(counter.count(1, start + 59s) == 2);
  CHECK(counter.count(1, start + 60s) == 1);
  CHECK(counter.count(2, start + 60s) == 2);
}

// The loop never runs, so nothing leaves the queue after the first failure.
TEST_CASE("a flood fills the queue's memory and leaves room for other owners") {
  wire::EventLoop loop;
  ProgramQueue queue{loop, "a test", 1'000'000};
  const auto flood = [&queue](UserId owner) {
    int taken = 0;
    for (; queue.admits(owner); ++taken) {
      queue.add({.arguments = {"/nonexistent"}, .input = std::string(1000, 'x'), .owner = owner});
    }
    return taken;
  };
  const int first = flood(UserId{1});
  CHECK(first > 800);
  CHECK(first < 1000);
  CHECK(flood(UserId{2}) == 100);
  int all = first + 100;
  for (std::uint32_t uid = 3; uid < 100; ++uid) all += flood(UserId{uid});
  CHECK(all < 2000);
}

}  // namespace
}  // namespace rota::controller

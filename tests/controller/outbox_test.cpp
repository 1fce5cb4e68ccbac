#include "controller/outbox.h"

#include <doctest/doctest.h>

namespace rota::controller {
namespace {

using Frames = std::vector<std::string>;

class Recorder final : public wire::Channel {
 public:
  void start(Handlers /*handlers*/) override {}
  void send(std::string_view frame) override { frames.emplace_back(frame); }
  std::size_t unsent_bytes() const override { return 0; }
  void pause(bool /*paused*/) override {}
  void close() override {}

  Frames frames;
};

}  // namespace

TEST_CASE("a message that may wait leaves before the next one, or by itself, and only once") {
  wire::EventLoop loop;
  Outbox outbox{loop, Duration{1}};
  const auto recorder = std::make_shared<Recorder>();
  const auto session = std::make_shared<Session>(Session{.channel = recorder});
  const auto let_time_pass = [&loop] {
    const wire::Subscription end = loop.after(Duration{5}, [&loop] { loop.stop(); });
    loop.run();
  };

  outbox.send_later(session, "a");
  CHECK(recorder->frames.empty());
  Outbox::send(*session, "b");
  CHECK(recorder->frames == Frames{"a", "b"});

  outbox.send_later(session, "c");
  outbox.send_later(std::make_shared<Session>(), "for a connection that has gone");
  let_time_pass();
  CHECK(recorder->frames == Frames{"a", "b", "c"});

  outbox.send_later(session, "d");
  let_time_pass();
  CHECK(recorder->frames == Frames{"a", "b", "c", "d"});
}

}  // namespace rota::controller

#include "wire/net/channel.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>

#include "model/limits.h"
#include "refusal.h"
#include "scratch_folder.h"
#include "wire/frame_socket.h"
#include "wire/looping.h"
#include "wire/private_file.h"

namespace rota::wire {
namespace {

using namespace std::chrono_literals;
using test::Frames;
using test::run_until;

std::array<int, 2> socket_pair() {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  return ends;
}

// A daemon's channel and a client's socket, joined.
struct ChannelPair {
  ChannelPair() { daemon.attach(adopt_socket(loop, ends[0])); }
  void send_raw(std::string_view bytes) const {
    REQUIRE(::send(client.descriptor(), bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  }
  void run_until_closed() {
    run_until(loop, [this] { return !daemon.closed.empty(); });
  }

  EventLoop loop;
  std::array<int, 2> ends = socket_pair();
  FrameSocket client{ends[1]};
  test::Recorder daemon;
};

TEST_CASE_FIXTURE(ChannelPair, "frames are whole however their bytes arrive") {
  for (const char byte : std::string_view{"\0\0\0\2hi\0\0\0\0", 10}) {
    send_raw({&byte, 1});
    test::run_for(loop, 1ms);
  }
  run_until(loop, [&] { return daemon.frames.size() == 2; });
  CHECK(daemon.frames == Frames{"hi", ""});
}

TEST_CASE_FIXTURE(ChannelPair,
                  "the largest frame passes both ways, and is written before a close") {
  const std::string largest(kMaxMessageBytes, 'x');
  client.queue(largest);
  run_until(loop, [&] { return client.flush() && !daemon.frames.empty(); });
  daemon.channel->send(daemon.frames.front());
  daemon.channel->close();
  std::optional<std::string> echo;
  run_until(loop, [&] { return (echo = client.try_receive().value()).has_value(); });
  CHECK((echo == largest));
  test::run_for(loop, 1ms);
  CHECK_REFUSED(client.receive(), "closed");
  CHECK(daemon.closed.empty());
}

TEST_CASE_FIXTURE(ChannelPair, "an oversize frame is refused from its length alone") {
  send_raw({"\1\0\0\1", 4});
  run_until_closed();
  CHECK(daemon.closed == "a message of 16777217 bytes is past the limit of 16 MiB");
  CHECK_REFUSED(client.send(std::string(kMaxMessageBytes + 1, 'x')), "16 MiB");
}

TEST_CASE_FIXTURE(ChannelPair, "a peer's last frames arrive even though writing to it failed") {
  daemon.channel->pause(true);
  REQUIRE(client.send("last"));
  client = FrameSocket{-1};
  daemon.channel->send("to nobody");
  run_until(loop, [&] { return daemon.drains > 0; });
  CHECK(daemon.frames.empty());
  daemon.channel->pause(false);
  run_until_closed();
  CHECK(daemon.frames == Frames{"last"});
}

TEST_CASE_FIXTURE(ChannelPair, "a handler may replace the handlers, or close the channel") {
  Frames second;
  const auto take_one_and_close = [&](std::string_view frame) {
    second.emplace_back(frame);
    std::exchange(daemon.channel, nullptr)->close();
  };
  daemon.channel->start({[&](std::string_view) { daemon.channel->start({take_one_and_close}); }});
  for (const char* frame : {"1", "2", "3"}) client.queue(frame);
  REQUIRE(client.flush());
  run_until(loop, [&] { return !daemon.channel; });
  test::run_for(loop, 2ms);
  CHECK(second == Frames{"2"});
  CHECK(client.send("more").error().kind == ErrorKind::Unavailable);
}

TEST_CASE_FIXTURE(ChannelPair, "a wait for an answer can time out") {
  CHECK_REFUSED(client.receive(1ms), "in time");
}

struct Listening {
  Result<Subscription> listen(const std::string& path) {
    return listen_local(loop, path, [this](const ChannelPtr&, LocalPeer who) { peer = who; });
  }

  EventLoop loop;
  test::ScratchFolder folder;
  LocalPeer peer;
};

TEST_CASE_FIXTURE(Listening, "a socket at a long path replaces a stale one, and names its caller") {
  const std::string deep = folder / std::string(200, 'd');
  std::filesystem::create_directory(deep);
  const std::string path = deep + "/socket";
  CHECK(FrameSocket::connect(path).error().kind == ErrorKind::NotFound);
  REQUIRE(listen(path));
  CHECK(FrameSocket::connect(path).error().kind == ErrorKind::Unavailable);

  const Subscription listener = listen(path).value();
  const FrameSocket client = FrameSocket::connect(path).value();
  run_until(loop, [&] { return peer.pid != 0; });
  CHECK(peer.pid == ::getpid());
  CHECK(peer.uid == ::geteuid());
}

TEST_CASE_FIXTURE(Listening, "a file that is not a socket is not replaced") {
  REQUIRE(write_private_file(folder / "notes", "keep"));
  CHECK_REFUSED(listen(folder / "notes"), "not a socket");
}

TEST_CASE_FIXTURE(Listening, "a caller is accepted once descriptors are to be had again") {
  const Subscription listener = listen(folder / "socket").value();
  const FrameSocket client = FrameSocket::connect(folder / "socket").value();
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
  test::run_for(loop, 5ms);
  ::setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(peer.pid == 0);
  run_until(loop, [&] { return peer.pid != 0; });
}

}  // namespace
}  // namespace rota::wire

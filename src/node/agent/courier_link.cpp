#include "node/agent/courier_link.h"

#include "node/courier.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::node {
namespace {

// A cut link says nothing. This is long enough for a slow disk to take a chunk.
constexpr Duration kSilence = std::chrono::seconds{30};

}  // namespace

Result<wire::ChannelPtr> CourierLink::spawn(std::vector<std::string> arguments) {
  static const Result<std::string> kProgram = os::program_beside_this("rota-courier");
  if (!kProgram) return pass_on(kProgram);
  auto peer = os::make_socket_pair();
  if (!peer) return pass_on(peer);
  auto agent = os::make_socket_pair();
  if (!agent) return pass_on(agent);
  static_assert(kPeerDescriptor == 3 && kAgentDescriptor == 4);
  arguments.insert(arguments.begin(), "rota-courier");
  const Result<pid_t> process =
      os::spawn({.program = *kProgram,
                 .arguments = std::move(arguments),
                 .descriptors = {-1, -1, -1, peer->second.get(), agent->second.get()}});
  if (!process) return pass_on(process);

  courier_ = wire::adopt_socket(loop_, peer->first.release());
  courier_->start({.on_frame =
                       [this](std::string_view frame) {
                         if (!stream_) {
                           stream_ = open_stream_();
                           listen_to_stream();
                         }
                         stream_->send(frame);
                       },
                   .on_close = [this](const std::string&) { end(); }});
  end_when_silent();
  return wire::adopt_socket(loop_, agent->first.release());
}

void CourierLink::dial(std::function<wire::ChannelPtr()> open_stream) {
  open_stream_ = std::move(open_stream);
}

void CourierLink::answer(wire::ChannelPtr stream, std::string_view first_frame, wire::Task on_end) {
  stream_ = std::move(stream);
  on_end_ = std::move(on_end);
  courier_->send(first_frame);
  listen_to_stream();
}

void CourierLink::listen_to_stream() {
  stream_->start({.on_frame =
                      [this](std::string_view frame) {
                        // A courier waits for each answer, so this is no courier.
                        if (courier_->unsent_bytes() + frame.size() > 4 * kChunkBytes) return end();
                        heard_ = Clock::now();
                        end_when_silent();
                        courier_->send(frame);
                      },
                  .on_close = [this](const std::string&) { end(); }});
}

void CourierLink::end_when_silent() {
  silence_ = loop_.after(kSilence, [this] { end(); });
}

void CourierLink::hang_up() {
  silence_.reset();
  if (const wire::ChannelPtr courier = std::exchange(courier_, nullptr)) courier->close();
  if (const wire::ChannelPtr stream = std::exchange(stream_, nullptr)) stream->close();
}

void CourierLink::end() {
  hang_up();
  if (const wire::Task on_end = std::exchange(on_end_, nullptr)) on_end();
}

}  // namespace rota::node

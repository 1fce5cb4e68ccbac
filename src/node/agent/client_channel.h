// ClientChannel: a local client's connection, charged to its user.
//
// Whatever a client makes the agent keep is counted here: the connection itself, half a frame, a
// request that waits, answers that it does not read. A user who reaches a cap loses connections of
// their own, with an error that names the cap, and nobody else notices. A connection stays charged
// until its descriptor is closed.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "model/ids.h"
#include "wire/net/channel.h"

namespace rota::node {

// Of one user. It depends on this process's limit on open files.
std::size_t most_connections();

class ClientChannel;
using ClientChannelPtr = std::shared_ptr<ClientChannel>;

class ClientLimits {
 public:
  explicit ClientLimits(wire::EventLoop& loop);
  ClientLimits(const ClientLimits&) = delete;
  ClientLimits& operator=(const ClientLimits&) = delete;
  ~ClientLimits();

  // Null if `payer` is past the cap on connections; the client has then been told.
  ClientChannelPtr admit(const wire::ChannelPtr& connection, UserId payer);
  std::size_t most_connections() const { return most_for_one_; }

 private:
  friend class ClientChannel;
  struct Account {
    std::set<ClientChannelPtr> channels;
    std::size_t input_bytes = 0;
    std::size_t output_bytes = 0;
  };

  std::vector<ClientChannelPtr> all_channels() const;
  void look_for_stalls();
  void shed_output(UserId payer);

  wire::EventLoop& loop_;
  std::size_t most_for_one_;
  std::size_t most_for_all_;
  std::size_t connections_ = 0;
  std::map<UserId, Account> accounts_;
  wire::Subscription timer_;  // While there are connections.
};

class ClientChannel final : public wire::Channel,
                            public std::enable_shared_from_this<ClientChannel> {
 public:
  ClientChannel(ClientLimits& limits, UserId payer, wire::ChannelPtr connection);

  void start(Handlers handlers) override;
  void send(std::string_view frame) override;
  std::size_t unsent_bytes() const override;
  void pause(bool paused) override;
  void close() override;
  void abort() override;

  // The size of the client's request that is kept for it. False if that cost it the connection.
  bool charge_request(std::size_t bytes);
  // From now on it carries a step, whose client may rightly be stopped for any time.
  void become_tunnel() { tunnel_ = true; }
  // Drops what is unsent, answers with `error` and closes. on_close follows.
  void cut(const Error& error);

 private:
  friend class ClientLimits;
  using Instant = std::chrono::steady_clock::time_point;
  enum class State : std::uint8_t { Open, Closing, Closed };

  void on_frame(std::string_view frame);
  void on_partial(std::size_t bytes);
  void on_drained();
  void on_close(const std::string& reason);
  bool charge_input();
  void charge_output();
  void check_progress(Instant now);

  ClientLimits& limits_;
  UserId payer_;
  wire::ChannelPtr connection_;
  std::shared_ptr<const Handlers> handlers_;
  State state_ = State::Open;
  bool started_ = false;
  bool tunnel_ = false;

  std::size_t partial_bytes_ = 0;
  std::size_t request_bytes_ = 0;
  std::size_t charged_input_ = 0;
  std::optional<Instant> frame_awaited_since_;

  std::deque<std::string> backlog_;  // Kept from the connection, so that it can still be dropped.
  std::size_t backlog_bytes_ = 0;
  std::size_t charged_output_ = 0;
  Instant last_written_;
};

}  // namespace rota::node

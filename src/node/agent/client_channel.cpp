#include "node/agent/client_channel.h"

#include <sys/resource.h>

#include <algorithm>

#include "wire/requests.h"

namespace rota::node {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostConnections = 8192;
// When the host as a whole has too many, a user may still have these.
constexpr std::size_t kAssuredConnections = 32;
// So many past the cap are kept until they speak, since a client must send before it reads.
constexpr std::size_t kCourtesyConnections = 64;
constexpr std::size_t kMostBytes = std::size_t{128} << 20U;  // Of a user, in each direction.
constexpr std::size_t kFeedBytes = std::size_t{256} << 10U;
constexpr std::chrono::seconds kFrameTime{10};
constexpr std::chrono::seconds kReadingTime{60};

std::size_t open_file_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 1024;
}

// Unavailable, so that an honest client waits and tries again.
template <typename... Arguments>
Error busy(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return {compose(format, arguments...), ErrorKind::Unavailable};
}

}  // namespace

// A tunnel takes two descriptors, and the jobs need some.
std::size_t most_connections() { return std::min(kMostConnections, open_file_limit() / 4); }

ClientLimits::ClientLimits(wire::EventLoop& loop)
    : loop_(loop), most_for_one_(node::most_connections()), most_for_all_(open_file_limit() / 3) {}

ClientLimits::~ClientLimits() {
  for (const ClientChannelPtr& channel : all_channels()) channel->abort();
}

ClientChannelPtr ClientLimits::admit(const wire::ChannelPtr& connection, UserId payer) {
  Account& account = accounts_[payer];
  const std::size_t held = account.channels.size();
  const std::size_t most = connections_ < most_for_all_ ? most_for_one_ : kAssuredConnections;
  const auto excess = [most] {
    return busy(
        "you have {} connections to this host's agent, which is the limit; end some of "
        "your rota commands",
        most);
  };
  if (held >= most + kCourtesyConnections) {
    connection->send(wire::encode(wire::Response{excess()}));
    connection->close();
    return nullptr;
  }
  auto channel = std::make_shared<ClientChannel>(*this, payer, connection);
  account.channels.insert(channel);
  ++connections_;
  if (!timer_) timer_ = loop_.after(std::chrono::seconds{1}, [this] { look_for_stalls(); });
  if (held < most) return channel;
  channel->start({.on_frame = [channel, error = excess()](std::string_view /*frame*/) {
    channel->cut(error);
  }});
  return nullptr;
}

std::vector<ClientChannelPtr> ClientLimits::all_channels() const {
  std::vector<ClientChannelPtr> channels;
  for (const auto& [payer, account] : accounts_) {
    channels.insert(channels.end(), account.channels.begin(), account.channels.end());
  }
  return channels;
}

void ClientLimits::look_for_stalls() {
  const Clock::time_point now = Clock::now();
  for (const ClientChannelPtr& channel : all_channels()) channel->check_progress(now);
  std::erase_if(accounts_, [](const auto& entry) { return entry.second.channels.empty(); });
  timer_ = connections_ == 0 ? nullptr
                             : loop_.after(std::chrono::seconds{1}, [this] { look_for_stalls(); });
}

// The connection that has been stuck for longest goes first. One that was cut before may wait for
// its client to read the error, unless such connections hold half of what is allowed.
void ClientLimits::shed_output(UserId payer) {
  const Account& account = accounts_.at(payer);
  const auto is_open = [](const ClientChannelPtr& channel) {
    return channel->state_ == ClientChannel::State::Open;
  };
  while (account.output_bytes > kMostBytes) {
    std::size_t open_bytes = 0;
    for (const ClientChannelPtr& channel : account.channels) {
      open_bytes += is_open(channel) ? channel->charged_output_ : 0;
    }
    const bool among_open = open_bytes > kMostBytes / 2;
    const ClientChannelPtr worst =
        *std::ranges::min_element(account.channels, {}, [&](const ClientChannelPtr& channel) {
          const bool eligible = channel->charged_output_ > 0 && is_open(channel) == among_open;
          return eligible ? channel->last_written_ : Clock::time_point::max();
        });
    if (!among_open) {
      worst->abort();
      continue;
    }
    worst->cut(
        busy("your commands on this host have left {} MiB of answers unread, which is the "
             "limit; read faster or ask for less",
             kMostBytes >> 20U));
  }
}

ClientChannel::ClientChannel(ClientLimits& limits, UserId payer, wire::ChannelPtr connection)
    : limits_(limits),
      payer_(payer),
      connection_(std::move(connection)),
      frame_awaited_since_(Clock::now()) {}

void ClientChannel::start(Handlers handlers) {
  if (state_ != State::Open) {
    return limits_.loop_.post([on_close = std::move(handlers.on_close)] {
      if (on_close) on_close("the connection is closed");
    });
  }
  handlers_ = std::make_shared<const Handlers>(std::move(handlers));
  if (std::exchange(started_, true)) return;
  const auto self = shared_from_this();
  connection_->start({.on_frame = [self](std::string_view frame) { self->on_frame(frame); },
                      .on_close = [self](const std::string& reason) { self->on_close(reason); },
                      .on_drained = [self] { self->on_drained(); },
                      .on_partial = [self](std::size_t bytes) { self->on_partial(bytes); }});
}

void ClientChannel::on_frame(std::string_view frame) {
  frame_awaited_since_.reset();
  const auto handlers = handlers_;  // A handler may replace them.
  if (handlers && handlers->on_frame) handlers->on_frame(frame);
}

void ClientChannel::on_partial(std::size_t bytes) {
  if (bytes > 0 && !frame_awaited_since_) frame_awaited_since_ = Clock::now();
  partial_bytes_ = bytes;
  charge_input();
}

void ClientChannel::on_close(const std::string& reason) {
  const auto handlers = handlers_;
  abort();
  if (handlers && handlers->on_close) handlers->on_close(reason);
}

bool ClientChannel::charge_request(std::size_t bytes) {
  request_bytes_ = bytes;
  return charge_input();
}

bool ClientChannel::charge_input() {
  if (state_ == State::Closed) return false;
  const std::size_t bytes = partial_bytes_ + request_bytes_;
  const std::size_t before = std::exchange(charged_input_, bytes);
  std::size_t& total = limits_.accounts_.at(payer_).input_bytes;
  total = total - before + bytes;
  if (bytes <= before || total <= kMostBytes) return true;
  cut(
      busy("your commands on this host have {} MiB of requests under way, which is the limit; "
           "send fewer at a time",
           kMostBytes >> 20U));
  return false;
}

void ClientChannel::send(std::string_view frame) {
  if (state_ != State::Open) return;
  if (unsent_bytes() == 0) last_written_ = Clock::now();
  if (backlog_.empty() && connection_->unsent_bytes() < kFeedBytes) {
    connection_->send(frame);
  } else {
    backlog_.emplace_back(frame);
    backlog_bytes_ += frame.size();
  }
  charge_output();
  limits_.shed_output(payer_);
}

std::size_t ClientChannel::unsent_bytes() const {
  return backlog_bytes_ + connection_->unsent_bytes();
}

void ClientChannel::on_drained() {
  last_written_ = Clock::now();
  while (!backlog_.empty() && connection_->unsent_bytes() < kFeedBytes) {
    connection_->send(backlog_.front());
    backlog_bytes_ -= backlog_.front().size();
    backlog_.pop_front();
  }
  charge_output();
  if (unsent_bytes() > 0) return;
  if (state_ == State::Closing) return abort();
  if (const auto handlers = handlers_; handlers && handlers->on_drained) handlers->on_drained();
}

void ClientChannel::charge_output() {
  const std::size_t bytes = unsent_bytes();
  std::size_t& total = limits_.accounts_.at(payer_).output_bytes;
  total = total - std::exchange(charged_output_, bytes) + bytes;
}

void ClientChannel::pause(bool paused) {
  if (state_ == State::Open) connection_->pause(paused);
}

void ClientChannel::check_progress(Instant now) {
  const bool unread = unsent_bytes() > 0 && now - last_written_ > kReadingTime;
  if (tunnel_) return;
  if (state_ != State::Open) {
    if (unread) abort();
  } else if (unread) {
    cut(busy("the answer was not read for {} seconds", kReadingTime.count()));
    last_written_ = now;
  } else if (frame_awaited_since_ && now - *frame_awaited_since_ > kFrameTime) {
    cut(busy("no whole request arrived in {} seconds", kFrameTime.count()));
  }
}

void ClientChannel::cut(const Error& error) {
  if (state_ != State::Open) return;
  limits_.loop_.post([handlers = handlers_, reason = error.message] {
    if (handlers && handlers->on_close) handlers->on_close(reason);
  });
  if (tunnel_) return abort();  // Its client would take an error for a frame of the step.
  backlog_.clear();
  backlog_bytes_ = 0;
  connection_->send(wire::encode(wire::Response{error}));
  charge_output();
  close();
}

void ClientChannel::close() {
  if (state_ != State::Open) return;
  state_ = State::Closing;
  handlers_.reset();
  connection_->pause(true);
  if (unsent_bytes() == 0) abort();
}

void ClientChannel::abort() {
  if (std::exchange(state_, State::Closed) == State::Closed) return;
  const auto self = shared_from_this();
  ClientLimits::Account& account = limits_.accounts_.at(payer_);
  account.input_bytes -= charged_input_;
  account.output_bytes -= charged_output_;
  account.channels.erase(self);
  --limits_.connections_;
  handlers_.reset();
  backlog_.clear();
  backlog_bytes_ = 0;
  connection_->abort();
}

}  // namespace rota::node

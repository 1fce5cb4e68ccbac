#include "controller/test_channel.h"

#include <set>

#include "controller/replies.h"
#include "wire/node_messages.h"

namespace rota::controller {
namespace {

constexpr std::string_view kTestModeRemark =
    "the cluster is in test mode: jobs are planned and accounted for, but run nothing";

class TestChannel final : public wire::Channel, public std::enable_shared_from_this<TestChannel> {
 public:
  explicit TestChannel(wire::ChannelPtr real) : real_(std::move(real)) {}

  void start(Handlers handlers) override {
    handlers.on_frame = [weak = weak_from_this(),
                         pass = std::move(handlers.on_frame)](std::string_view frame) {
      const std::shared_ptr<TestChannel> self = weak.lock();
      if (self && self->admit(frame)) pass(frame);
    };
    real_->start(std::move(handlers));
  }
  void send(std::string_view frame) override {
    const std::optional<std::string> changed = to_remark_.empty() ? std::nullopt : remarked(frame);
    real_->send(changed ? *changed : frame);
  }
  std::size_t unsent_bytes() const override { return real_->unsent_bytes(); }
  void pause(bool paused) override { real_->pause(paused); }
  void close() override { real_->close(); }
  void abort() override { real_->abort(); }

 private:
  bool admit(std::string_view frame) {
    const Result<wire::FromAgent> message = wire::decode_from_agent(frame);
    const auto* call = message ? std::get_if<wire::Call>(&*message) : nullptr;
    if (call == nullptr) return true;
    const Result<wire::Request> request = wire::decode_request(call->request);
    if (!request) return true;
    const auto* submission = std::get_if<wire::SubmitRequest>(&*request);
    if (submission != nullptr && submission->spec.interactive) {
      real_->send(reply_frame({.call = call->id},
                              Error{"the cluster is in test mode, so it has no nodes to run "
                                    "anything on; use `rota submit` or `rota when`",
                                    ErrorKind::WrongState}));
      return false;
    }
    if (submission != nullptr || std::holds_alternative<wire::QuoteRequest>(*request)) {
      to_remark_.insert(call->id);
    }
    return true;
  }

  std::optional<std::string> remarked(std::string_view frame) {
    const Result<wire::ToAgent> message = wire::decode_to_agent(frame);
    const auto* reply = message ? std::get_if<wire::Reply>(&*message) : nullptr;
    if (reply == nullptr || to_remark_.erase(reply->call) == 0) return std::nullopt;
    Result<wire::Response> response = wire::decode_response(reply->response);
    if (!response) return std::nullopt;
    if (auto* accepted = std::get_if<wire::Accepted>(&*response)) {
      accepted->remarks.emplace_back(kTestModeRemark);
    } else if (auto* quote = std::get_if<Quote>(&*response)) {
      quote->remarks.emplace_back(kTestModeRemark);
    }
    return reply_frame({.call = reply->call}, *response);
  }

  wire::ChannelPtr real_;
  std::set<std::uint64_t> to_remark_;  // Calls that have no answer yet.
};

}  // namespace

wire::ChannelPtr in_test_mode(wire::ChannelPtr channel) {
  return std::make_shared<TestChannel>(std::move(channel));
}

}  // namespace rota::controller

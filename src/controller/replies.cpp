#include "controller/replies.h"

#include "model/limits.h"
#include "wire/node_messages.h"

namespace rota::controller {
namespace {

constexpr std::size_t kMaxResponseBytes = kMaxMessageBytes - 1024;  // The rest is the envelope.

std::string frame_for(const ReturnAddress& address, std::string response, bool more) {
  if (response.size() > kMaxResponseBytes) {
    more = false;
    response = wire::encode(wire::Response{Error{
        "the request was carried out, but its answer is too large to send; name fewer jobs"}});
  }
  return wire::encode(wire::ToAgent{wire::Reply{address.call, std::move(response), more}});
}

}  // namespace

std::string reply_frame(const ReturnAddress& address, const wire::Response& response) {
  return frame_for(address, wire::encode(response), false);
}

void reply_when_stored(Journal& journal, const ReturnAddress& address,
                       const wire::Response& response) {
  journal.add_caller(address);
  journal.send(address.session, reply_frame(address, response));
}

void reply_now(const ReturnAddress& address, const wire::Response& response) {
  if (const std::shared_ptr<Session> session = address.session.lock())
    session->channel->send(reply_frame(address, response));
}

void reply_in_pages(Journal& journal, const ReturnAddress& address, wire::JobPage page) {
  wire::Response response{std::move(page)};
  std::string encoded = wire::encode(response);
  auto& [jobs, more, next] = std::get<wire::JobPage>(response);
  if (encoded.size() <= kMaxResponseBytes || jobs.size() == 1) {
    journal.add_caller(address);
    return journal.send(address.session, frame_for(address, std::move(encoded), more));
  }
  const auto middle = jobs.begin() + std::ssize(jobs) / 2;
  reply_in_pages(journal, address, {{jobs.begin(), middle}, true});
  reply_in_pages(journal, address, {{middle, jobs.end()}, more, next});
}

}  // namespace rota::controller

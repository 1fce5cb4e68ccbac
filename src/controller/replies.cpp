#include "controller/replies.h"

#include <iterator>

#include "model/limits.h"
#include "wire/node_messages.h"

namespace rota::controller {
namespace {

constexpr std::ptrdiff_t kJobsPerPage = 512;
constexpr std::size_t kMaxResponseBytes = kMaxMessageBytes - 1024;  // The rest is the envelope.

std::string frame_for(const ReturnAddress& address, std::string response, bool more) {
  if (response.size() > kMaxResponseBytes) {
    more = false;
    response = wire::encode(wire::Response{Error{
        "the request was carried out, but its answer is too large to send; name fewer jobs"}});
  }
  return wire::encode(wire::ToAgent{wire::Reply{address.call, std::move(response), more}});
}

void send(const ReturnAddress& address, const std::string& frame) {
  if (const std::shared_ptr<Session> session = address.session.lock())
    session->channel->send(frame);
}

// Halves a page until it fits in a message.
void send_page(const ReturnAddress& address, wire::JobPage page) {
  wire::Response response{std::move(page)};
  std::string encoded = wire::encode(response);
  auto& [jobs, more, next] = std::get<wire::JobPage>(response);
  if (encoded.size() <= kMaxResponseBytes || jobs.size() == 1) {
    return send(address, frame_for(address, std::move(encoded), more));
  }
  const auto middle = jobs.begin() + std::ssize(jobs) / 2;
  send_page(address, {{jobs.begin(), middle}, true});
  send_page(address, {{middle, jobs.end()}, more});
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
  send(address, reply_frame(address, response));
}

void reply_in_pages(const ReturnAddress& address, std::vector<JobView> views) {
  auto first = std::make_move_iterator(views.begin());
  const auto end = std::make_move_iterator(views.end());
  do {
    const auto last = first + std::min(kJobsPerPage, end - first);
    send_page(address, {{first, last}, last != end});
    first = last;
  } while (first != end);
}

}  // namespace rota::controller

// Login: a simulated login host, for one thread. Like a client, it repeats the calls that a restart
// of the controller cuts off.
#pragma once

#include <map>

#include "node/agent/controller_link.h"
#include "wire/requests.h"

namespace rota::load {

class Login {
 public:
  using OnAnswer = std::function<void(wire::Response)>;

  // A wait fails after `patience` without an answer.
  Login(wire::Credentials credentials, const std::string& controller, Duration patience);

  void send(const User& user, const wire::Request& request, OnAnswer on_answer);
  // Until at most so many calls are open.
  Result<void> wait(std::size_t open = 0);

  template <typename Answer>
  Result<Answer> call(const User& user, const wire::Request& request) {
    Result<wire::Response> response = ask(user, request);
    if (!response) return pass_on(response);
    if (auto* answer = std::get_if<Answer>(&*response)) return std::move(*answer);
    return fail("the controller gave an answer of the wrong kind");
  }
  Result<void> list(const JobQuery& query, const std::function<void(const JobView&)>& visit);
  Result<std::vector<NodeView>> nodes();

 private:
  struct OpenCall {
    wire::Call call;
    OnAnswer on_answer;
  };

  Result<wire::Response> ask(const User& user, const wire::Request& request);
  void on_message(const wire::ToAgent& message);

  wire::Credentials credentials_;
  Duration patience_;
  wire::EventLoop loop_;
  node::ControllerLink link_;
  std::map<std::uint64_t, OpenCall> calls_;
  std::uint64_t last_call_ = 0;
  std::optional<Error> error_;
};

}  // namespace rota::load

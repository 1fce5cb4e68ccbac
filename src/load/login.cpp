#include "load/login.h"

#include "model/time_text.h"
#include "model/version.h"

namespace rota::load {
namespace {

User onlooker() { return {UserId{1000}, 1000, "onlooker"}; }

}  // namespace

Login::Login(wire::Credentials credentials, const std::string& controller, Duration patience)
    : credentials_(std::move(credentials)),
      patience_(patience),
      link_(loop_, credentials_, controller,
            {.make_hello =
                 [](const std::string& /*own*/) { return wire::Hello{std::string{version()}}; },
             .on_message = [this](wire::ToAgent& message) { on_message(message); },
             .on_loss = [] {}}) {
  link_.connect();
}

void Login::send(const User& user, const wire::Request& request, OnAnswer on_answer) {
  const std::uint64_t id = ++last_call_;
  const OpenCall& open =
      calls_[id] = {{id, user, wire::encode(request), {user.name}}, std::move(on_answer)};
  if (link_.welcomed()) link_.send(open.call);
}

void Login::on_message(const wire::ToAgent& message) {
  if (std::holds_alternative<wire::Welcome>(message)) {
    for (const auto& [id, open] : calls_) link_.send(open.call);
  }
  const auto* reply = std::get_if<wire::Reply>(&message);
  const auto open = reply == nullptr ? calls_.end() : calls_.find(reply->call);
  if (open == calls_.end()) return;
  Result<wire::Response> response = wire::decode_response(reply->response);
  if (!response) {
    error_ = response.error();
  } else if (const auto* refusal = std::get_if<Error>(&*response)) {
    error_ = *refusal;
  } else {
    open->second.on_answer(std::move(*response));
  }
  if (!reply->more) calls_.erase(open);
  loop_.stop();
}

Result<void> Login::wait(std::size_t open) {
  while (calls_.size() > open && !error_) {
    const wire::Subscription deadline = loop_.after(patience_, [this] {
      error_ = Error{compose("the controller gave no answer for {}", format_duration(patience_))};
      loop_.stop();
    });
    loop_.run();
  }
  if (error_) return Failure{*error_};
  return {};
}

Result<wire::Response> Login::ask(const User& user, const wire::Request& request) {
  wire::Response answer;
  send(user, request, [&answer](wire::Response response) { answer = std::move(response); });
  return wait().map([&answer] { return std::move(answer); });
}

Result<void> Login::list(const JobQuery& query, const std::function<void(const JobView&)>& visit) {
  std::string part;
  const auto on_page = [&](const wire::Response& response) {
    const auto& page = std::get<wire::JobPage>(response);
    for (const JobView& view : page.jobs) visit(view);
    part = page.next;
  };
  do {
    send(onlooker(), wire::ListRequest{query, part}, on_page);
    if (Result<void> answered = wait(); !answered) return answered;
  } while (!part.empty());
  return {};
}

Result<std::vector<NodeView>> Login::nodes() {
  std::vector<NodeView> nodes;
  for (std::optional<std::uint32_t> part = 0; part;) {
    Result<wire::NodeList> list = call<wire::NodeList>(onlooker(), wire::NodesRequest{part});
    if (!list) return pass_on(list);
    std::ranges::move(list->nodes, std::back_inserter(nodes));
    part = list->next;
  }
  return nodes;
}

}  // namespace rota::load

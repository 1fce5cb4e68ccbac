// The diagram and the event stream, for users and for the public.
#include "web/access/accounts.h"
#include "web/form.h"
#include "web/site.h"

namespace rota::web {
namespace {

std::vector<Field> range_fields() { return {{"from", "from"}, {"until", "until"}}; }

Result<void> check_published(const Call& call) {
  if (call.site().settings.is_public) return {};
  return fail(ErrorKind::NotFound, "this site publishes no diagram; sign in with `rota web login`");
}

Result<Response> public_plan(const Call& call) {
  const Result<Form> form =
      check_published(call).and_then([&call] { return Form::from_query(call, range_fields()); });
  if (!form) return pass_on(form);
  return call.site().surveys.shared_answer(
      call, form->command({"queue", "--chart", "--json", "--anonymous"}));
}

Result<Response> users_plan(const Call& call) {
  return Form::from_query(call, range_fields()).and_then([&call](const Form& form) {
    return call.site().surveys.answer(call, form.command({"queue", "--chart", "--json"}));
  });
}

// Until the peer leaves or stops reading, the server stops, or the caller loses the right.
bool stream_events(const Call& call, bool anonymous, const Sink& sink) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kHeartbeat{15};
  Events::Listener listener{call.site().events,
                            anonymous ? std::nullopt : std::optional{call.caller().uid}};
  Clock::time_point heartbeat = Clock::now() + kHeartbeat;
  while (call.is_wanted()) {
    std::string text = listener.next(std::chrono::seconds{1});
    if (Clock::now() >= heartbeat) {
      if (!anonymous && !find_caller(call.token())) break;
      heartbeat = Clock::now() + kHeartbeat;
      text += ":\n\n";  // Proxies drop a silent connection.
    }
    if (!text.empty() && call.is_wanted() && !sink(text)) return false;
  }
  return call.request().abandoned() ||
         sink("event: end\ndata: {\"reason\":\"the sign-in has expired or was revoked\"}\n\n");
}

Result<Response> open_events(const Call& call, bool anonymous) {
  Turns& turns = anonymous ? call.site().public_listeners : call.site().listeners;
  const std::shared_ptr<void> turn = turns.take(call.caller().uid, std::chrono::seconds{2});
  if (!turn) return call.refuse(429, "busy", "too many event streams are open; close some");
  return Response{.type = "text/event-stream",
                  .headers = {{"X-Accel-Buffering", "no"}},  // Or nginx would hold events back.
                  .stream = [call, anonymous, turn](const Sink& sink) {
                    return stream_events(call, anonymous, sink);
                  }};
}

}  // namespace

void add_plan_routes(Router& router) {
  router.add("GET", "/plan", users_plan);
  router.add("GET", "/events", [](const Call& call) { return open_events(call, false); });
  router.add_open("/public/plan", public_plan);
  router.add_open("/public/events", [](const Call& call) {
    return check_published(call).and_then([&call] { return open_events(call, true); });
  });
}

}  // namespace rota::web

// /session, /tokens and the API's own description.
#include "model/text.h"
#include "model/time_text.h"
#include "model/version.h"
#include "web/embedded.h"
#include "web/form.h"
#include "web/json.h"
#include "web/site.h"

namespace rota::web {
namespace {

Result<Response> describe_session(const Call& call) {
  const Result<std::string> output = call.run({.arguments = {"rights", "--json"}});
  // A login host may not speak for root, who still sees what anyone may.
  if (!output && output.error().kind != ErrorKind::Denied) return pass_on(output);
  // The child is the user's, so nothing that it nests is kept.
  const auto flat = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    return depth <= 1;
  };
  const Json rights = output ? Json::parse(*output, flat, false) : Json::object();
  return json_response(json_text({{"user", call.caller().name},
                                  {"admin", rights.is_object() && rights.value("admin", false)},
                                  {"cluster", call.site().settings.cluster},
                                  {"home", call.caller().home},
                                  {"expires", format_rfc3339(call.token().expires)},
                                  {"version", version()},
                                  {"max_upload_bytes", call.max_upload_bytes()}}) +
                       '\n');
}

Result<Response> revoke_own_token(const Call& call, const std::string& id) {
  return call.site().tokens.revoke(call.caller().uid, id).map([](const std::vector<Token>&) {
    return Response{.status = 204};
  });
}

Result<Response> list_own_tokens(const Call& call) {
  std::vector<std::string> objects;
  for (const Token& token : call.site().tokens.list(call.caller().uid))
    objects.push_back(token_json(token));
  return json_response(compose("[{}]\n", join(objects, ",\n")));
}

Result<Response> make_own_token(const Call& call) {
  const Result<Form> form = Form::from_body(call, {{"name", ""}, {"expires", ""}});
  if (!form) return pass_on(form);
  // Whoever steals a token must not be able to outlast it.
  TokenOrder order{.uid = call.caller().uid,
                   .user = call.caller().name,
                   .name = form->text("name"),
                   .not_after = call.token().expires};
  if (form->has("expires")) {
    const Result<Duration> life = parse_duration(form->text("expires"), BareNumber::Refused);
    if (!life) return fail("expires: {}", life.error().message);
    order.life = *life;
  }
  return call.site().tokens.issue(order).map([](const IssuedToken& issued) {
    return json_response(token_json(issued.token, issued.secret) + '\n', 201);
  });
}

}  // namespace

void add_session_routes(Router& router) {
  router.add_open("/openapi.json", [](const Call& /*call*/) -> Result<Response> {
    return json_response(std::string{api_files().front().bytes});
  });
  router.add("GET", "/session", describe_session);
  router.add("DELETE", "/session",
             [](const Call& call) { return revoke_own_token(call, call.token().id); });
  router.add("GET", "/tokens", list_own_tokens);
  router.add("POST", "/tokens", make_own_token);
  router.add("DELETE", "/tokens/{id}",
             [](const Call& call) { return revoke_own_token(call, call.part("id")); });
}

}  // namespace rota::web

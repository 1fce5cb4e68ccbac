#include "web/gate.h"

#include "model/text.h"
#include "web/access/accounts.h"
#include "web/access/origins.h"
#include "web/json.h"
#include "web/log.h"
#include "web/site.h"
#include "web/static_pages.h"

namespace rota::web {
namespace {

Response unauthenticated(const Error& error) {
  return error_response(401, "unauthenticated", error.message);
}

Response wrong_method(const Request& request, const std::vector<std::string>& methods) {
  Response response = error_response(
      405, "invalid", compose("this path takes {}, not {}", join(methods, " or "), request.method));
  response.headers.emplace_back("Allow", join(methods, ", "));
  return response;
}

Response unknown_route(const Request& request, const Router& router) {
  std::vector<std::string> routes;
  for (const Router::Route& route : router.routes())
    routes.push_back(compose("{} {}", route.method, route.pattern));
  const std::string message = compose("the API has no path {}; {}/openapi.json describes them",
                                      in_quotes(request.path), kApiRoot);
  return json_response(
      json_text({{"error", message}, {"kind", "not_found"}, {"routes", routes}}) + '\n', 404);
}

Response redirect_to(const std::string& place) {
  return {.status = 303, .headers = {{"Location", place}}};
}

// A slow reader keeps its answer in memory, and must not keep others from theirs.
Response booked(Response response, Turns& unread_bytes, uid_t reader) {
  constexpr std::size_t kLargeAnswer = std::size_t{256} << 10U;
  if (response.body.size() <= kLargeAnswer) return response;
  response.booking = unread_bytes.take(reader, {}, response.body.size());
  if (response.booking) return response;
  return error_response(429, "busy", "too many large answers wait to be read; try again");
}

std::string cookie_of(const Request& request, const std::string& name) {
  const std::string cookies = request.header("cookie");
  for (const std::string_view cookie : split(cookies, ';')) {
    if (trim(cookie).starts_with(name + '='))
      return std::string{trim(cookie).substr(name.size() + 1)};
  }
  return "";
}

}  // namespace

Response Gate::answer(const Request& request) const {
  Response response = dispatch(request);
  site_.metrics.count_answer(response.status);
  return response;
}

Response Gate::dispatch(const Request& request) const {
  if (const Result<void> ours = check_host(request, site_.settings); !ours)
    return error_response(ours.error());
  const bool is_api = (request.path + '/').starts_with(compose("{}/", kApiRoot));
  if (!is_api && request.path != "/login" && request.path != "/metrics") {
    // Anyone may link to the pages, which hold no data.
    return request.method == "GET" ? static_page(request) : wrong_method(request, {"GET"});
  }
  if (const Result<void> ours = check_origin(request, site_.settings); !ours)
    return error_response(ours.error());
  if (is_api) return serve_api(request);
  return request.path == "/login" ? sign_in(request) : serve_metrics(request);
}

// Browsers keep one set of cookies for all of a host's ports.
std::string Gate::cookie_name() const { return compose("rota-{}", site_.settings.port); }

Result<Gate::Visitor> Gate::identify(const Request& request) const {
  const std::string authorization = request.header("authorization");
  const bool bears = lower_case(authorization).starts_with("bearer ");
  const std::string secret = bears ? std::string{trim(std::string_view{authorization}.substr(7))}
                                   : cookie_of(request, cookie_name());
  if (secret.empty()) {
    return fail(
        "you are not signed in; open the link that `rota web login` prints, or send "
        "`Authorization: Bearer TOKEN` with one from `rota web token`");
  }
  std::shared_ptr<const Token> token = site_.tokens.find(secret);
  if (!token) {
    return fail("the token is unknown, has expired or was revoked; get another with `rota web {}`",
                bears ? "token" : "login");
  }
  return find_caller(*token).map([&token](Caller caller) {
    return Visitor{std::move(caller), std::move(token)};
  });
}

// A browser GETs the link, and gets a cookie. A laptop's commands POST it, and get a token.
Response Gate::sign_in(const Request& request) const {
  const bool browser = request.method == "GET";
  if (!browser && request.method != "POST") return wrong_method(request, {"GET", "POST"});
  if (request.head_only) return redirect_to("/");  // Link checkers must not spend the code.
  const Result<IssuedToken> issued = site_.tokens.redeem(
      request.parameter("code").value_or(""), browser ? TokenKind::Session : TokenKind::Bearer,
      browser ? "" : request.parameter("name").value_or(""));
  if (!issued && issued.error().kind != ErrorKind::NotFound) return error_response(issued.error());
  if (!issued) return browser ? redirect_to("/#/signin?expired") : unauthenticated(issued.error());
  const Token& token = issued->token;
  log_line(compose("{} has signed in from {}, as {}", token.user, request.peer, token.id));
  if (!browser) return json_response(token_json(token, issued->secret) + '\n', 201);
  Response response = redirect_to("/");
  response.headers.emplace_back(
      "Set-Cookie",
      compose("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(),
              issued->secret,
              std::chrono::ceil<std::chrono::seconds>(token.expires - token.created).count(),
              site_.settings.url.starts_with("https:") ? "; Secure" : ""));
  return response;
}

Response Gate::serve_metrics(const Request& request) const {
  if (request.method != "GET") return wrong_method(request, {"GET"});
  if (!site_.settings.is_public && !is_local(request, site_.settings)) {
    if (const Result<Visitor> visitor = identify(request); !visitor)
      return unauthenticated(visitor.error());
  }
  return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = site_.metrics.text(site_)};
}

Response Gate::serve_api(const Request& request) const {
  Router::Match match =
      router_.find(request.method, std::string_view{request.path}.substr(kApiRoot.size()));
  Result<Visitor> visitor = match.route != nullptr && match.route->open
                                ? Visitor{stranger(site_.settings.personal)}
                                : identify(request);
  if (!visitor) return unauthenticated(visitor.error());
  if (match.methods.empty()) return unknown_route(request, router_);
  if (match.route == nullptr) return wrong_method(request, match.methods);
  if (const Result<void> known = match.route->check_query(request); !known)
    return error_response(known.error());
  const uid_t charged = visitor->token ? visitor->caller.uid : kStrangers;
  const std::shared_ptr<void> turn = site_.requests.take(charged);
  if (!turn) return error_response(429, "busy", kTooManyRequests);
  const Call call{site_, request, std::move(visitor->caller), std::move(visitor->token),
                  std::move(match.parts)};
  Result<Response> response = match.route->handler(call);
  if (response) return booked(std::move(*response), site_.unread_bytes, charged);
  if (response.error().kind == ErrorKind::System) {
    log_line(compose("{} {} failed for {}: {}", request.method, match.route->pattern,
                     call.caller().name, response.error().message));
  }
  return call.answer_to(response.error());
}

}  // namespace rota::web

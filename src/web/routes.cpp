#include "web/routes.h"

#include <algorithm>

#include "model/text.h"
#include "web/site.h"

namespace rota::web {
namespace {

using PathParts = std::map<std::string, std::string>;

std::optional<PathParts> match_pattern(std::string_view pattern, std::string_view path) {
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const std::vector<std::string_view> given = split(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  PathParts parts;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (wanted[at].starts_with('{') && !given[at].empty()) {
      parts.emplace(wanted[at].substr(1, wanted[at].size() - 2), given[at]);
    } else if (wanted[at] != given[at]) {
      return std::nullopt;
    }
  }
  return parts;
}

}  // namespace

Call::Call(Site& site, const Request& request, Caller caller, std::shared_ptr<const Token> token,
           std::map<std::string, std::string> parts)
    : site_(&site),
      request_(&request),
      caller_(std::move(caller)),
      token_(std::move(token)),
      parts_(std::move(parts)) {}

std::uint64_t Call::max_upload_bytes() const { return site_->settings.max_upload_bytes; }

Result<std::string> Call::body(std::size_t most) const {
  std::string body;
  bool fits = request_->length.value_or(0) <= most;
  constexpr std::size_t kLargeBody = std::size_t{1} << 20U;
  if (fits && request_->length.value_or(most) > kLargeBody) {
    body_turn_ = site_->large_bodies.take(caller_.uid, std::chrono::seconds{20});
    if (!body_turn_) return refuse(429, "busy", std::string{kTooManyRequests});
  }
  const bool whole = fits && request_->read_body([&](std::string_view bytes) {
    body += bytes;
    fits = body.size() <= most;
    return fits;
  });
  if (whole) return body;
  if (fits) return fail("the request's body broke off; send it again");
  return refuse(413, "too_large",
                compose("the request's body is past the limit of {} bytes; send less", most));
}

Result<std::shared_ptr<Child>> Call::start(ChildOrder order) const {
  Result<std::shared_ptr<Child>> child = site_->children.start(caller_, std::move(order));
  if (!child || *child) return child;
  return refuse(429, "busy", std::string{kTooManyRequests});
}

Result<std::string> Call::run(ChildOrder order, std::string_view input) const {
  const Result<std::shared_ptr<Child>> child = start(std::move(order));
  if (!child) return pass_on(child);
  const Result<void> written = (*child)->write(input);
  if (!written && written.error().kind != ErrorKind::WrongState) return pass_on(written);
  return (*child)->finish();
}

bool Call::is_wanted() const {
  return (!token_ || site_->tokens.is_good(*token_)) && !request_->abandoned();
}

Failure Call::refuse(int status, std::string kind, std::string message) const {
  refusal_ = {status, std::move(kind)};
  return Failure{Error{std::move(message)}};
}

Response Call::answer_to(const Error& error) const {
  return refusal_.status == 0 ? error_response(error)
                              : error_response(refusal_.status, refusal_.kind, error.message);
}

Result<void> Router::Route::check_query(const Request& request) const {
  if (method == "GET" && parameters.empty()) return {};
  for (const auto& [name, value] : request.query) {
    if (std::ranges::count(parameters, name) > 0) continue;
    return fail("this request has no parameter {}{}", in_quotes(name),
                parameters.empty() ? "; any fields that it has go in a JSON body"
                                   : suggestion(name.substr(0, 100), parameters));
  }
  return {};
}

void Router::add(std::string method, std::string pattern, Handler handler,
                 std::vector<std::string> parameters) {
  routes_.push_back(
      {std::move(method), std::move(pattern), std::move(handler), std::move(parameters)});
}

void Router::add_open(std::string pattern, Handler handler) {
  routes_.push_back({"GET", std::move(pattern), std::move(handler), {}, true});
}

Router::Match Router::find(std::string_view method, std::string_view path) const {
  Match match;
  for (const Route& route : routes_) {
    std::optional<PathParts> parts = match_pattern(route.pattern, path);
    if (!parts) continue;
    match.methods.push_back(route.method);
    if (route.method != method || match.route != nullptr) continue;
    match.route = &route;
    match.parts = std::move(*parts);
  }
  return match;
}

}  // namespace rota::web

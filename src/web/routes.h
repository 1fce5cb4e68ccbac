// The API's routes, and what a handler is given. A handler runs only for a caller who has signed
// in and whose request is from this origin. Each route must also be in openapi.json.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "web/child.h"
#include "web/http.h"

namespace rota::web {

inline constexpr std::string_view kApiRoot = "/api/v1";

inline constexpr std::string_view kTooManyRequests =
    "too many requests are under way; wait for some, and try again";

struct Site;
struct Token;

class Call {
 public:
  Call(Site& site, const Request& request, Caller caller, std::shared_ptr<const Token> token,
       std::map<std::string, std::string> parts);

  Site& site() const { return *site_; }
  const Request& request() const { return *request_; }
  const Caller& caller() const { return caller_; }
  const Token& token() const { return *token_; }
  // What stood for {name} in the route's pattern.
  const std::string& part(const std::string& name) const { return parts_.at(name); }
  std::uint64_t max_upload_bytes() const;

  // The whole body. Past `most` bytes it fails, and the answer is a 413.
  Result<std::string> body(std::size_t most) const;
  // Waits a little for a turn if the caller has many children, and then fails with a 429.
  Result<std::shared_ptr<Child>> start(ChildOrder order) const;
  // The output of a child that gets `input` and succeeds, or else its error.
  Result<std::string> run(ChildOrder order, std::string_view input = {}) const;
  // For long answers, which must stop once this is false: the token is still good, and the peer is
  // still there. A copy of the Call may go into Response::stream.
  bool is_wanted() const;

  // A failure that is answered with this status and kind, which no ErrorKind gives.
  Failure refuse(int status, std::string kind, std::string message) const;
  Response answer_to(const Error& error) const;

 private:
  struct Refusal {
    int status = 0;
    std::string kind;
  };

  Site* site_;
  const Request* request_;
  Caller caller_;
  std::shared_ptr<const Token> token_;
  std::map<std::string, std::string> parts_;
  mutable Refusal refusal_;
  mutable std::shared_ptr<void> body_turn_;
};

using Handler = std::function<Result<Response>(const Call&)>;

class Router {
 public:
  struct Route {
    std::string method;
    std::string pattern;  // Below kApiRoot, as in openapi.json: "/jobs/{id}/hold".
    Handler handler;
    std::vector<std::string> parameters;
    bool open = false;

    Result<void> check_query(const Request& request) const;
  };
  struct Match {
    const Route* route = nullptr;
    std::map<std::string, std::string> parts;
    std::vector<std::string> methods;  // All that the path has.
  };

  // A query may have only the `parameters`. A GET that names none checks its own, by a Form.
  void add(std::string method, std::string pattern, Handler handler,
           std::vector<std::string> parameters = {});
  // A GET that needs no token. Its Call has none, and its caller is nobody.
  void add_open(std::string pattern, Handler handler);
  Match find(std::string_view method, std::string_view path) const;
  const std::vector<Route>& routes() const { return routes_; }

 private:
  std::vector<Route> routes_;
};

void add_session_routes(Router& router);
void add_plan_routes(Router& router);
void add_job_routes(Router& router);
void add_node_routes(Router& router);
void add_share_routes(Router& router);
// All of them, from api_routes.cpp.
Router api_routes();

}  // namespace rota::web

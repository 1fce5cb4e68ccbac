// Gate: every request passes here. It refuses other origins, signs people in, and hands what is
// left to the pages, the metrics or the API.
#pragma once

#include <memory>

#include "web/routes.h"

namespace rota::web {

class Gate {
 public:
  Gate(Site& site, Router router) : site_(site), router_(std::move(router)) {}

  Response answer(const Request& request) const;

 private:
  struct Visitor {
    Caller caller;
    std::shared_ptr<const Token> token;
  };

  Response dispatch(const Request& request) const;
  std::string cookie_name() const;
  // The failure is for a 401.
  Result<Visitor> identify(const Request& request) const;
  Response sign_in(const Request& request) const;
  Response serve_metrics(const Request& request) const;
  Response serve_api(const Request& request) const;

  Site& site_;
  Router router_;
};

}  // namespace rota::web

#include "web/http.h"

#include "model/text.h"
#include "web/json.h"

namespace rota::web {

std::optional<std::string> Request::parameter(const std::string& name) const {
  const auto found = query.find(name);
  return found == query.end() ? std::nullopt : std::optional{found->second};
}

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

bool Request::awaits_consent() const { return lower_case(header("expect")) == "100-continue"; }

Response json_response(std::string json, int status) {
  return {.status = status, .body = std::move(json)};
}

Response error_response(const Error& error) {
  switch (error.kind) {
    case ErrorKind::Invalid: return error_response(400, "invalid", error.message);
    case ErrorKind::NotFound: return error_response(404, "not_found", error.message);
    case ErrorKind::Denied: return error_response(403, "denied", error.message);
    case ErrorKind::WrongState: return error_response(409, "wrong_state", error.message);
    case ErrorKind::Unavailable: return error_response(503, "unavailable", error.message);
    case ErrorKind::System: break;
  }
  return error_response(500, "system", error.message);
}

Response error_response(int status, std::string_view kind, std::string_view message) {
  Response response = json_response(json_text({{"error", message}, {"kind", kind}}) + '\n', status);
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"rota\"");
  if (status == 429) response.headers.emplace_back("Retry-After", "2");
  return response;
}

}  // namespace rota::web

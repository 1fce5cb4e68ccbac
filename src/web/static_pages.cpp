#include "web/static_pages.h"

#include "model/text.h"
#include "web/embedded.h"
#include "wire/net/digest.h"

namespace rota::web {
namespace {

std::string page_type(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".json")) return "application/json";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

}  // namespace

Response static_page(const Request& request) {
  const std::string name = request.path == "/" ? "index.html" : request.path.substr(1);
  // Generators of clients look there first.
  const std::optional<std::string_view> bytes = name == "openapi.json" || name == "api/openapi.json"
                                                    ? api_files().front().bytes
                                                    : find_embedded(page_files(), name);
  if (!bytes) {
    return error_response(
        {compose("there is no page {}; begin at /, or at /openapi.json for the API",
                 in_quotes(request.path)),
         ErrorKind::NotFound});
  }
  // Browsers keep the file but ask each time, so an upgrade shows at once.
  const std::string tag = compose("W/\"{:.16}\"", wire::digest_of(*bytes));
  Response response{.type = page_type(name),
                    .headers = {{"ETag", tag}, {"Cache-Control", "no-cache"}}};
  if (request.header("if-none-match") == tag) {
    response.status = 304;
  } else {
    response.body = *bytes;
  }
  return response;
}

}  // namespace rota::web

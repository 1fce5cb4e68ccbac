#include "web/remote/stored_endpoint.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "client/defaults_file.h"
#include "client/locate.h"
#include "client/remote/choice.h"
#include "client/typing_slips.h"
#include "model/text.h"
#include "os/files.h"
#include "wire/private_file.h"

namespace rota::web {
namespace {

Result<void> set_endpoint_key(Endpoint& endpoint, std::string_view key, const std::string& value) {
  const auto into = [](std::string& target) {
    return [&target](std::string text) { target = std::move(text); };
  };
  if (key == "token") return parse_token(value).map(into(endpoint.token));
  if (key == "pin") return parse_pin(value).map(into(endpoint.pin));
  if (key == "ca-file") return os::absolute_path(value).map(into(endpoint.ca_file));
  return fail("the line sets none of url, token, pin and ca-file; remove it");
}

Result<Endpoint> endpoint_from(const client::DefaultsFile& file) {
  const auto url = std::ranges::find(file.lines, "url", &client::DefaultsLine::name);
  if (url == file.lines.end())
    return fail("{} has no url line; make it anew with `rota web connect LINK`", file.path);
  Result<Link> link = parse_link(url->value);
  if (!link) return fail("{}: {}", file.place_of(*url), link.error().message);
  for (const client::DefaultsLine& line : file.lines) {
    if (&line == &*url || (line.name.empty() && !line.heading)) continue;
    if (line.name == "url") return fail("{}: there is a second url; keep one", file.place_of(line));
    if (const Result<void> set = set_endpoint_key(link->endpoint, line.name, line.value); !set)
      return fail("{}: {}", file.place_of(line), set.error().message);
  }
  return std::move(link->endpoint);
}

Result<Endpoint> endpoint_at(const char* url) {
  Result<Link> link = parse_link(url);
  if (!link) return fail("ROTA_URL: {}", link.error().message);
  // The stored token goes to no other server than its own.
  Result<Endpoint> stored = stored_endpoint();
  if (!stored || stored->url() != link->endpoint.url()) return std::move(link->endpoint);
  if (!link->endpoint.pin.empty()) stored->pin = link->endpoint.pin;
  return stored;
}

}  // namespace

Result<Endpoint> stored_endpoint() {
  const std::string path = client::connection_path();
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    return fail(ErrorKind::NotFound,
                "this machine is connected to no cluster; run `rota web login` on the cluster, "
                "and here `rota web connect 'LINK'`");
  }
  if (!S_ISREG(status.st_mode) || std::cmp_greater(status.st_size, client::kMaxDefaultsBytes))
    return fail("{} should be a small file; move it away", path);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return fail(ErrorKind::Denied, "others can get at the token in {}; run: chmod 600 {}", path,
                client::shell_quoted(path));
  }
  return wire::read_private_file(path)
      .and_then([&path](const std::string& text) { return client::parse_defaults(text, path); })
      .and_then(endpoint_from);
}

Result<void> apply_variables(Endpoint& endpoint) {
  for (const auto& [name, key] :
       {std::pair{"ROTA_TOKEN", "token"}, {"ROTA_PIN", "pin"}, {"ROTA_CA_FILE", "ca-file"}}) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') continue;
    if (const Result<void> set = set_endpoint_key(endpoint, key, value); !set)
      return fail("{}: {}", name, set.error().message);
  }
  return {};
}

Result<Endpoint> find_endpoint() {
  const char* url = std::getenv("ROTA_URL");
  Result<Endpoint> endpoint = url != nullptr && *url != '\0' ? endpoint_at(url) : stored_endpoint();
  if (!endpoint) return endpoint;
  if (const Result<void> applied = apply_variables(*endpoint); !applied) return pass_on(applied);
  if (!endpoint->token.empty()) return endpoint;
  return fail(ErrorKind::Denied,
              "there is no token for {}; set ROTA_TOKEN to what `rota web token` prints on the "
              "cluster, or run `rota web connect 'LINK'`",
              endpoint->url());
}

Result<void> store_endpoint(const Endpoint& endpoint) {
  const std::string path = client::connection_path();
  if (path.empty()) return fail("there is no folder to keep the connection in; set HOME");
  std::string text = "# Made by `rota web connect`. Whoever has the token can act as you.\n";
  for (const auto& [key, value] : {std::pair{"url", endpoint.url()},
                                   {"token", endpoint.token},
                                   {"pin", endpoint.pin},
                                   {"ca-file", endpoint.ca_file}}) {
    if (value.empty()) continue;
    const Result<client::DefaultsLine> line = client::make_defaults_line("", key, value);
    if (!line) return pass_on(line);
    text += line->text + '\n';
  }
  return client::make_private_directories(os::parent_path(path)).and_then([&] {
    return wire::store_private_file(path, text);
  });
}

}  // namespace rota::web

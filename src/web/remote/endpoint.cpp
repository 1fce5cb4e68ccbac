#include "web/remote/endpoint.h"

#include <algorithm>

#include "model/text.h"
#include "web/access/origins.h"
#include "web/percent.h"

namespace rota::web {
namespace {

constexpr std::size_t kNotThere = std::string_view::npos;

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < '\x7F'; });
}

// Removes and returns what follows the first `mark`.
std::string_view cut_after(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  const std::string_view rest = at == kNotThere ? "" : text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

bool read_authority(std::string_view text, Endpoint& endpoint) {
  std::string_view port;
  if (text.starts_with('[')) {
    if (text.find(']') == kNotThere) return false;
    port = cut_after(text, ']');
    text.remove_prefix(1);
    if (port.starts_with(':')) port.remove_prefix(1);
  } else {
    port = cut_after(text, ':');
  }
  endpoint.host = lower_case(text);
  const std::uint64_t number = parse_unsigned(port).value_or(0);
  if (!port.empty() && (number == 0 || number > 65535)) return false;
  endpoint.port = static_cast<int>(number);
  return !text.empty() &&
         endpoint.host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:") == kNotThere;
}

Result<void> read_link_query(std::string_view query, Link& link) {
  for (std::string_view name : split(query, '&')) {
    const std::string value = percent_decoded(cut_after(name, '='));
    if (name == "code") link.code = value;
    if (name != "pin") continue;
    Result<std::string> pin = parse_pin(value);
    if (!pin) return fail("the link is cut short or changed; copy all of it");
    link.endpoint.pin = std::move(*pin);
  }
  return {};
}

}  // namespace

std::string Endpoint::url() const {
  return compose("{}://{}{}{}", tls ? "https" : "http",
                 host.find(':') == kNotThere ? host : '[' + host + ']',
                 port == (tls ? 443 : 80) ? "" : compose(":{}", port), prefix);
}

Result<Link> parse_link(std::string_view text) {
  text = trim(text);
  if (text.starts_with('<') && text.ends_with('>')) text = text.substr(1, text.size() - 2);
  cut_after(text, '#');
  const std::string_view query = cut_after(text, '?');
  const std::string shown = in_quotes(text);
  std::string scheme;
  if (const std::size_t end = text.find("://"); end != kNotThere) {
    scheme = lower_case(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  std::string path = compose("/{}", cut_after(text, '/'));
  Link link;
  Endpoint& endpoint = link.endpoint;
  if (!read_authority(text, endpoint) || !is_visible_ascii(path) ||
      (!scheme.empty() && scheme != "http" && scheme != "https")) {
    return fail("{} is not a server's address; write one such as https://login.example.org:7680",
                shown);
  }
  const bool loopback = is_loopback(endpoint.host);
  endpoint.tls = scheme.empty() ? !loopback : scheme == "https";
  if (!endpoint.tls && !loopback)
    return fail("{} would send your token unencrypted; write https:// for http://", shown);
  if (endpoint.port == 0) endpoint.port = endpoint.tls ? 443 : 80;
  for (const std::string_view end : {"/", "/login", "/api/v1"}) {
    if (path.ends_with(end)) path.resize(path.size() - end.size());
  }
  endpoint.prefix = std::move(path);
  return read_link_query(query, link).map([&link] { return std::move(link); });
}

Result<std::string> parse_token(std::string_view text) {
  text = trim(text);
  if (!text.empty() && text.size() <= 1024 && is_visible_ascii(text)) return std::string{text};
  return fail("this is not a token; copy what `rota web token` prints on the cluster");
}

Result<std::string> parse_pin(std::string_view text) {
  std::string pin = lower_case(trim(text.substr(text.rfind('=') + 1)));
  if (pin.starts_with("sha256:")) pin.erase(0, 7);
  std::erase_if(pin, [](char letter) { return letter == ':' || letter == ' '; });
  if (pin.size() == 64 && pin.find_first_not_of("0123456789abcdef") == kNotThere) return pin;
  return fail("{} is not a certificate's SHA-256 fingerprint; that has 64 hexadecimal digits",
              in_quotes(text));
}

}  // namespace rota::web

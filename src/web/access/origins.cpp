#include "web/access/origins.h"

#include <arpa/inet.h>

#include <algorithm>

#include "model/text.h"
#include "web/site.h"

namespace rota::web {

bool is_loopback(std::string_view host) {
  const std::string name{host};
  in_addr four{};
  in6_addr six{};
  if (::inet_pton(AF_INET, name.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == 127;
  if (::inet_pton(AF_INET6, name.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return name == "localhost";
}

std::string host_of(std::string_view authority) {
  if (const std::size_t scheme = authority.find("://"); scheme != std::string_view::npos)
    authority.remove_prefix(scheme + 3);
  if (authority.starts_with('[')) return lower_case(authority.substr(1, authority.find(']') - 1));
  return lower_case(authority.substr(0, authority.find(':')));
}

Result<std::string> parse_site_url(std::string_view text) {
  std::string url = lower_case(trim(text));
  if (url.ends_with('/')) url.pop_back();
  const bool secure = url.starts_with("https://");
  if (!secure && !url.starts_with("http://"))
    return fail("{} is not a URL; write one such as https://rota.example.org", in_quotes(text));
  const auto is_plain = [](char letter) {
    return is_letter(letter) || is_digit(letter) ||
           std::string_view{"-_.:[]"}.find(letter) != std::string_view::npos;
  };
  if (host_of(url).empty() || !std::ranges::all_of(url.substr(url.find("//") + 2), is_plain)) {
    return fail("{} must have a host and no path; give the server a name or a port of its own",
                in_quotes(text));
  }
  if (url.ends_with(secure ? ":443" : ":80")) url.resize(url.rfind(':'));
  return url;
}

Result<void> check_host(const Request& request, const SiteSettings& settings) {
  // The port is free, since an ssh tunnel may begin at any. No browser leaves the name out.
  const std::string host = host_of(request.header("host"));
  if (settings.tls || host.empty() || is_loopback(host) || host == host_of(settings.url) ||
      host == lower_case(settings.listen_host)) {
    return {};
  }
  return fail(ErrorKind::Denied,
              "this server does not answer to the name {}; open {}, or start it with --url",
              in_quotes(host), settings.url);
}

Result<void> check_origin(const Request& request, const SiteSettings& settings) {
  const std::string origin = lower_case(request.header("origin"));
  const std::string own =
      compose("{}://{}", settings.tls ? "https" : "http", lower_case(request.header("host")));
  // "none" is an address that the user typed. "same-site" may be another user's port.
  const std::string site = request.header("sec-fetch-site");
  if ((origin.empty() || origin == own || origin == settings.url) &&
      (site.empty() || site == "same-origin" || site == "none")) {
    return {};
  }
  return fail(ErrorKind::Denied,
              "requests from another origin are refused; paste the link into the address bar, or "
              "use the pages at {}",
              settings.url);
}

bool is_local(const Request& request, const SiteSettings& settings) {
  return is_loopback(request.peer) && !settings.proxied && request.header("forwarded").empty() &&
         request.header("x-forwarded-for").empty();
}

}  // namespace rota::web

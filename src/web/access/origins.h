// Keeps other sites' pages from using a visitor's browser against this server.
#pragma once

#include <string>

#include "web/http.h"

namespace rota::web {

struct SiteSettings;

// For a name or a numeric address.
bool is_loopback(std::string_view host);
// "https://host:port" as a browser would write it in Origin, from what --url says.
Result<std::string> parse_site_url(std::string_view text);
// Of "host:port" or of a URL without a path. An IPv6 address loses its brackets.
std::string host_of(std::string_view authority);

// A page whose own name has been pointed at loopback counts as our origin, but sends that name.
// With TLS the certificate stops it.
Result<void> check_host(const Request& request, const SiteSettings& settings);
// A browser names its origin whenever it changes something, so a request without one is a script's.
Result<void> check_origin(const Request& request, const SiteSettings& settings);
// From a program on this host, and not through a proxy.
bool is_local(const Request& request, const SiteSettings& settings);

}  // namespace rota::web

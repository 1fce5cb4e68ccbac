// Site: what the server's threads share. Each part does its own locking.
#pragma once

#include <cstdint>
#include <string>

#include "web/access/tokens.h"
#include "web/children.h"
#include "web/events.h"
#include "web/metrics.h"
#include "web/surveys.h"
#include "web/turns.h"

namespace rota::web {

struct SiteSettings {
  std::string cluster;
  std::string socket;  // The agent's.
  bool personal = false;
  std::string url;  // What people open: a scheme and a host, with no slash after.
  std::string pin;  // Of a self-signed certificate.
  std::string listen_host;
  std::uint16_t port = 0;
  bool tls = false;
  bool proxied = false;  // Requests from loopback may have come from anywhere.
  bool is_public = false;
  std::uint64_t max_upload_bytes = 0;
};

struct Site {
  Site(SiteSettings wanted, Tokens& kept) : settings(std::move(wanted)), tokens(kept) {}

  const SiteSettings settings;
  Tokens& tokens;
  Children children{settings.socket};
  Events events{settings.socket};
  Metrics metrics{settings.socket};
  Surveys surveys;
  Turns requests{128, SIZE_MAX};  // In a handler: waiting for a child, or for their body.
  Turns large_bodies{2, 16};
  Turns unread_bytes{std::size_t{128} << 20U, std::size_t{1} << 30U};  // Of large answers.
  Turns listeners{32, 512};
  Turns public_listeners{256, 256};
};

}  // namespace rota::web

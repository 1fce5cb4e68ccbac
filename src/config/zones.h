// Time zones from the system's database, as values. The C library holds one zone for the whole
// process, which neither a reload nor a simulation could change safely.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"
#include "model/zone.h"

namespace rota::config {

// Rules that recur every year are worked out up to the end of this one.
inline constexpr int kLastZoneYear = 2100;

// A TZif file of version 1 to 4 (RFC 8536). Leap seconds are ignored.
Result<Zone> parse_zone_file(std::string_view bytes);
// A rule as POSIX has it for $TZ: "CET-1CEST,M3.5.0,M10.5.0/3".
Result<Zone> parse_zone_rule(std::string_view text);

// From $TZDIR or /usr/share/zoneinfo.
Result<Zone> named_zone(const std::string& name);
// From $TZ or /etc/localtime. UTC if that cannot be read, as in the C library.
Zone local_zone();

}  // namespace rota::config

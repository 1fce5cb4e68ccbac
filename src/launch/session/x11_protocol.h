// The little of X11 that forwarding needs: display names, authority files, and a connection's first
// message, which carries its cookie.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::launch {

inline constexpr std::uint32_t kFirstX11Port = 6000;

struct DisplayName {
  std::string host;  // Empty for this host's Unix socket.
  std::uint32_t number = 0;
};
// ":0", "unix:0.1", "localhost:10.0".
Result<DisplayName> parse_display(std::string_view text);

// An authority file that gives `cookie` to display `number` of any host.
std::string authority_file(std::uint32_t number, std::string_view cookie);
// The cookie that the file has for that display of `host`, or nothing.
std::string find_cookie(std::string_view file, std::string_view host, std::uint32_t number);

// `bytes` begin a connection. Gives them with `real`, which may be empty, in place of `offered`, or
// nothing if more must come first. Fails if they hold any other cookie.
Result<std::optional<std::string>> exchange_cookie(std::string_view bytes, std::string_view offered,
                                                   std::string_view real);

}  // namespace rota::launch

#include "launch/session/x11_protocol.h"

#include <array>

#include "model/text.h"

namespace rota::launch {
namespace {

constexpr std::string_view kCookieScheme = "MIT-MAGIC-COOKIE-1";
constexpr std::size_t kLocalFamily = 256;
constexpr std::size_t kAnyFamily = 65535;
constexpr std::size_t kSetupHeader = 12;

std::size_t short_at(std::string_view bytes, std::size_t place, bool big_endian = true) {
  const std::size_t first = static_cast<unsigned char>(bytes[place]);
  const std::size_t second = static_cast<unsigned char>(bytes[place + 1]);
  return big_endian ? first << 8U | second : second << 8U | first;
}

std::string short_bytes(std::size_t value, bool big_endian = true) {
  const auto high = static_cast<char>(value >> 8U);
  const auto low = static_cast<char>(value & 0xffU);
  return big_endian ? std::string{high, low} : std::string{low, high};
}

std::size_t padded_size(std::size_t size) { return (size + 3) / 4 * 4; }

std::string with_padding(std::string_view text) {
  std::string padded{text};
  padded.resize(padded_size(text.size()));
  return padded;
}

// In a time that says nothing of where they differ.
bool same_secret(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  unsigned difference = 0;
  for (std::size_t index = 0; index < one.size(); ++index)
    difference |= static_cast<unsigned char>(one[index] ^ other[index]);
  return difference == 0;
}

}  // namespace

Result<DisplayName> parse_display(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view tail = text.substr(colon + 1);
  const std::optional<std::uint64_t> number = parse_unsigned(tail.substr(0, tail.find('.')));
  if (colon == std::string_view::npos || !number || *number > UINT16_MAX - kFirstX11Port)
    return fail("DISPLAY is {}, which names no display; it should look like :0", in_quotes(text));
  std::string_view host = text.substr(0, colon);
  if (host == "unix" || host.ends_with("/unix")) host = "";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return DisplayName{std::string{host}, static_cast<std::uint32_t>(*number)};
}

std::string authority_file(std::uint32_t number, std::string_view cookie) {
  const std::string digits = std::to_string(number);
  std::string file = short_bytes(kAnyFamily);
  for (const std::string_view field : {{}, std::string_view{digits}, kCookieScheme, cookie})
    file.append(short_bytes(field.size())).append(field);
  return file;
}

std::string find_cookie(std::string_view file, std::string_view host, std::uint32_t number) {
  while (file.size() >= 2) {
    const std::size_t family = short_at(file, 0);
    file.remove_prefix(2);
    std::array<std::string_view, 4> fields;
    for (std::string_view& field : fields) {
      if (file.size() < 2 || file.size() - 2 < short_at(file, 0)) return "";
      field = file.substr(2, short_at(file, 0));
      file.remove_prefix(2 + field.size());
    }
    const auto& [address, display, scheme, cookie] = fields;
    const bool local = family == kLocalFamily;
    // A name for this host's displays, and else the address's bytes.
    const bool here = family == kAnyFamily || ((local || family <= 6) && address == host);
    if (here && scheme == kCookieScheme && (display.empty() || display == std::to_string(number)))
      return std::string{cookie};
  }
  return "";
}

Result<std::optional<std::string>> exchange_cookie(std::string_view bytes, std::string_view offered,
                                                   std::string_view real) {
  if (bytes.size() < kSetupHeader) return std::nullopt;
  const bool big = bytes[0] == 'B';
  const std::size_t cookie_at = kSetupHeader + padded_size(kCookieScheme.size());
  const std::size_t end = cookie_at + padded_size(offered.size());
  const bool shaped = (big || bytes[0] == 'l') && short_at(bytes, 6, big) == kCookieScheme.size() &&
                      short_at(bytes, 8, big) == offered.size();
  if (shaped && bytes.size() < end) return std::nullopt;
  if (!shaped || bytes.substr(kSetupHeader, kCookieScheme.size()) != kCookieScheme ||
      !same_secret(bytes.substr(cookie_at, offered.size()), offered)) {
    return fail(ErrorKind::Denied, "an X11 connection without the job's cookie was refused");
  }
  const std::string_view scheme = real.empty() ? "" : kCookieScheme;
  std::string changed{bytes.substr(0, 6)};
  changed += short_bytes(scheme.size(), big) + short_bytes(real.size(), big) + short_bytes(0);
  return changed.append(with_padding(scheme)).append(with_padding(real)).append(bytes.substr(end));
}

}  // namespace rota::launch

#include "cli/fleet/content_digest.h"

#include <unistd.h>

#include <array>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rota::cli {

Result<std::string> content_digest(int file, const std::string& path) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::array<char, 65536> piece;  // NOLINT(*-member-init): pread() fills it.
  ssize_t count = 0;
  for (off_t at = 0; (count = ::pread(file, piece.data(), piece.size(), at)) > 0; at += count)
    XXH3_128bits_update(&state, piece.data(), static_cast<std::size_t>(count));
  if (count < 0) return fail_errno("cannot read " + path);
  const XXH128_hash_t digest = XXH3_128bits_digest(&state);
  return compose("{:016x}{:016x}", digest.high64, digest.low64);
}

}  // namespace rota::cli

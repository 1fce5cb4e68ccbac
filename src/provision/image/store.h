// The store of node images and payloads, in the head's state folder.
//
// Invariants:
//  - A version appears whole, by one rename, and its files never change. So a reader needs no
//    lock, and a download that is under way ends with what it began with.
//  - NAME@VERSION means the same bytes for ever: a number is not used again after a removal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota::provision {

struct StoredFile {
  std::string path;
  std::uint64_t size = 0;
  std::string sha256;  // In hexadecimal.
  ROTA_FIELDS(path, size, sha256)
};

struct Image {
  std::string name;
  std::uint32_t version = 0;
  bool in_service = false;  // NAME alone stands for this version.
  Time made{};
  std::string origin;  // "build bookworm", or "import PATH".
  StoredFile kernel;
  StoredFile initrd;
  StoredFile root;  // A POSIX tar archive with numeric owners and xattrs, compressed by zstd.
  std::string folder;

  std::string reference() const;  // NAME@VERSION.
  ROTA_FIELDS(made, origin, kernel, initrd, root)
};

enum class PayloadKind : std::uint8_t { Kernel, Efi, Ipxe };
std::string_view payload_kind_name(PayloadKind kind);

// What a machine boots once instead of its image. A name may be removed and added anew, so an
// address that must keep its meaning holds `id` too.
struct Payload {
  std::string name;
  std::string id;  // A digest of all that follows.
  PayloadKind kind{};
  StoredFile program;  // The kernel, the EFI program, or iPXE's script or program.
  std::vector<StoredFile> initrds;
  std::string arguments;  // One line of printable ASCII, in which iPXE finds nothing to act on.
  Time made{};
  ROTA_FIELDS(id, kind, program, initrds, arguments, made)
};

// The file in a version's or a payload's folder that describes it.
inline constexpr const char* kManifestName = "manifest";

// Of an image or a payload. Such a name is safe in a path, a URL and a kernel's arguments.
Result<void> check_image_name(std::string_view name);

struct ImageReference {
  std::string name;
  std::uint32_t version = 0;  // 0 if none was written.
};
Result<ImageReference> parse_image_reference(std::string_view text);

// `state` is [boot]'s state folder. What is not there is NotFound, with the cure in the message.

// `reference` is NAME for the version in service, or NAME@VERSION.
Result<Image> find_image(const std::string& state, std::string_view reference);
// Oldest first.
Result<std::vector<Image>> versions_of(const std::string& state, const std::string& name);
// By name, and then by version.
Result<std::vector<Image>> list_images(const std::string& state);

Result<Payload> find_payload(const std::string& state, std::string_view name);
Result<std::vector<Payload>> list_payloads(const std::string& state);

}  // namespace rota::provision

#include "cli/installed/archive.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "model/codec.h"
#include "model/text.h"
#include "os/files.h"
#include "store/backup.h"
#include "wire/net/digest.h"

namespace rota::cli::installed {
namespace {

constexpr std::string_view kMark = " Rota backup 1 ";
constexpr std::uint64_t kSizeDigits = 20;
constexpr std::uint64_t kDigestLetters = 64;
constexpr std::uint64_t kFooterBytes = kSizeDigits + kMark.size() + kDigestLetters;
constexpr std::uint64_t kPieceBytes = std::uint64_t{1} << 20U;

struct File {
  std::string path;
  os::Descriptor descriptor;
  std::uint64_t size = 0;

  static Result<File> open(const std::string& path, int flags) {
    Result<os::Descriptor> opened = os::open_file(path, flags | O_NONBLOCK, S_IRUSR | S_IWUSR);
    if (!opened) return pass_on(opened);
    struct stat status {};
    if (::fstat(opened->get(), &status) != 0 || !S_ISREG(status.st_mode)) {
      return fail("{} is not a plain file", path);
    }
    return File{path, std::move(*opened), static_cast<std::uint64_t>(status.st_size)};
  }

  // Hands the bytes from `begin` up to `end` to `take`, piece by piece.
  template <typename Take>
  Result<void> scan(std::uint64_t begin, std::uint64_t end, Take take) const {
    std::string piece(std::min(kPieceBytes, end - begin), '\0');
    while (begin < end) {
      const ssize_t count = ::pread(descriptor.get(), piece.data(),
                                    std::min(kPieceBytes, end - begin), static_cast<off_t>(begin));
      if (count < 0) return fail_errno("cannot read " + path);
      if (count == 0) return fail("{} changed while it was read", path);
      const auto got = static_cast<std::size_t>(count);
      if (Result<void> taken = take({piece.data(), got}); !taken) return taken;
      begin += got;
    }
    return {};
  }

  Result<std::string> read(std::uint64_t begin, std::uint64_t end) const {
    std::string bytes;
    const auto keep = [&bytes](std::string_view piece) -> Result<void> {
      bytes += piece;
      return {};
    };
    return scan(begin, end, keep).map([&bytes] { return std::move(bytes); });
  }

  Result<std::string> digest(std::uint64_t end) const {
    wire::Digest sum;
    const auto add = [&sum](std::string_view piece) -> Result<void> {
      sum.add(piece);
      return {};
    };
    return scan(0, end, add).map([&sum] { return sum.finish(); });
  }

  Result<void> append(std::string_view bytes) {
    if (!os::write_all(descriptor.get(), bytes)) return fail_errno("cannot write " + path);
    size += bytes.size();
    return {};
  }
};

Result<void> seal(const std::string& path, const Manifest& manifest) {
  Result<File> file = File::open(path, O_RDWR | O_APPEND);
  if (!file) return pass_on(file);
  return file->append(compose("{}{:020}{}", codec::encode(manifest), file->size, kMark))
      .and_then([&file] { return file->digest(file->size); })
      .and_then([&file](const std::string& digest) { return file->append(digest); })
      .and_then([&path] { return os::sync_path(path); });
}

Result<void> extract(const File& archive, std::uint64_t size, const std::string& path) {
  Result<File> copy = File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!copy) return pass_on(copy);
  return archive.scan(0, size, [&copy](std::string_view piece) { return copy->append(piece); })
      .and_then([&path] { return os::sync_path(path); });
}

}  // namespace

Result<void> write_archive(const std::string& path, const std::string& store,
                           const Manifest& manifest) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return fail("{} is not a plain file; name a file to write", path);
  }
  // SQLite opens files by name, so it gets a folder that nobody else can enter.
  std::string folder = path + ".XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    if (errno != ENOENT) return fail_errno("cannot write " + path);
    return fail(ErrorKind::NotFound, "there is no folder {}; make it first", os::parent_path(path));
  }
  const std::string draft = folder + "/backup";
  Result<void> written = os::write_file(draft, "", S_IRUSR | S_IWUSR)
                             .and_then([&] { return store::copy_store(store, draft); })
                             .and_then([&] { return seal(draft, manifest); })
                             .and_then([&draft] { return read_archive(draft); })
                             .and_then([&](const Manifest& /*read*/) -> Result<void> {
                               if (::rename(draft.c_str(), path.c_str()) != 0)
                                 return fail_errno("cannot rename");
                               return os::sync_path(os::parent_path(path));
                             });
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  if (written) return written;
  return fail(written.error().kind, "no backup was written to {}: {}", path,
              written.error().message);
}

Result<Manifest> read_archive(const std::string& path, const std::string& store) {
  const Result<File> file = File::open(path, O_RDONLY);
  if (!file) return pass_on(file);
  const std::uint64_t body = file->size - std::min(file->size, kFooterBytes);
  const Result<std::string> footer = file->read(body, file->size);
  if (!footer) return pass_on(footer);
  if (body == 0 || footer->substr(kSizeDigits, kMark.size()) != kMark) {
    return fail("{} is not a backup that this release of Rota made, or it is cut short", path);
  }
  const Result<std::string> digest = file->digest(file->size - kDigestLetters);
  if (!digest) return pass_on(digest);
  const std::uint64_t size = parse_unsigned(footer->substr(0, kSizeDigits)).value_or(UINT64_MAX);
  if (!footer->ends_with(*digest) || size > body) {
    return fail("{} is damaged: it does not match its checksum; use another backup", path);
  }
  Result<Manifest> manifest = file->read(size, body).and_then(codec::decode<Manifest>);
  if (!manifest || store.empty()) return manifest;
  return extract(*file, size, store).map([&manifest] { return std::move(*manifest); });
}

}  // namespace rota::cli::installed

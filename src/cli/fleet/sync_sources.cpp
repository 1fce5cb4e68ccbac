#include "cli/fleet/sync_sources.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/fleet/content_digest.h"
#include "client/paths.h"
#include "model/codec.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/files.h"
#include "wire/framing.h"

namespace rota::cli {
namespace {

constexpr std::size_t kMostSyncEntries = 1'000'000;
constexpr int kSourceFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;

// `..` is taken by its letters, since the far side's links are not this side's.
std::string plain_path(std::string_view absolute) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(absolute, '/')) {
    if (part == ".." && !parts.empty()) parts.pop_back();
    if (!part.empty() && part != "." && part != "..") parts.emplace_back(part);
  }
  return "/" + join(parts, "/");
}

Result<std::string> destination_of(const std::string& path, const SyncWishes& wishes) {
  if (path.empty()) return fail("a path is empty; name a file or a folder");
  const Result<std::string> current = client::current_directory();
  if (!current) return pass_on(current);
  std::string same = plain_path(client::absolute_path(*current, path));
  if (same == "/")
    return fail("/ holds /proc and /dev; name folders below it, or see `rota image`");
  if (!wishes.to) return same;
  if (!wishes.to->starts_with('/'))
    return fail("--to {} is not an absolute path; start it with /", in_quotes(*wishes.to));
  const bool into =
      wishes.paths.size() > 1 || wishes.to->ends_with('/') || wishes.to->ends_with("/.");
  return plain_path(into ? compose("{}/{}", *wishes.to, client::base_name(same)) : *wishes.to);
}

Result<std::string> content_of(const std::string& path, SyncKind kind) {
  if (kind == SyncKind::Folder) return "";
  if (kind == SyncKind::Link) return os::read_link(path);
  const Result<os::Descriptor> file = os::open_file(path, kSourceFlags);
  if (!file) return pass_on(file);
  return content_digest(file->get(), path);
}

Result<void> gather(const std::string& path, const std::string& destination, SyncSources& found) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return fail_errno("cannot read " + path);
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode)) {
    found.warnings.push_back(compose("{} is left out: it is no file, folder or link", path));
    return {};
  }
  if (found.sources.size() == kMostSyncEntries)
    return fail("there are more than the limit of {} files; name fewer", kMostSyncEntries);
  if (destination.size() >= kMaxPathBytes)
    return fail("{} is past the limit of {} bytes", in_quotes(destination), kMaxPathBytes);
  SyncKind kind = S_ISDIR(status.st_mode) ? SyncKind::Folder : SyncKind::File;
  if (S_ISLNK(status.st_mode)) kind = SyncKind::Link;
  found.sources.push_back(
      {path,
       {static_cast<std::uint32_t>(found.sources.size()), destination, kind,
        status.st_mode & ALLPERMS, status.st_uid, status.st_gid, status.st_mtim.tv_sec,
        status.st_mtim.tv_nsec,
        kind == SyncKind::File ? static_cast<std::uint64_t>(status.st_size) : 0}});
  if (kind != SyncKind::Folder) {
    found.sources.back().entry.leads_to_file =
        kind == SyncKind::File || (::stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode));
    return {};
  }
  Result<std::vector<std::string>> names = os::list_directory(path);
  if (!names) return pass_on(names);
  std::ranges::sort(*names);
  for (const std::string& name : *names) {
    Result<void> gathered = gather(compose("{}{}{}", path, path.ends_with('/') ? "" : "/", name),
                                   plain_path(compose("{}/{}", destination, name)), found);
    if (!gathered) return gathered;
  }
  return {};
}

Result<void> complete(std::vector<SyncSource>& sources, const passwd* owner) {
  std::set<std::string_view> taken;
  for (auto& [path, entry] : sources) {
    if (!taken.insert(entry.path).second)
      return fail("two of the paths go to {}; name each once", in_quotes(entry.path));
    Result<std::string> content = content_of(path, entry.kind);
    if (!content) return pass_on(content);
    entry.content = std::move(*content);
    if (owner == nullptr) continue;
    entry.uid = owner->pw_uid;
    entry.gid = owner->pw_gid;
  }
  return {};
}

struct StreamPiece {
  std::uint64_t at = 0;
  std::uint64_t size = 0;
  std::string frame;
  const std::string* file = nullptr;  // Instead of the frame.
};

void append_piece(std::string& bytes, const StreamPiece& piece, std::uint64_t from,
                  std::size_t count) {
  if (piece.file == nullptr) {
    bytes.append(piece.frame, from, count);
    return;
  }
  bytes.resize(bytes.size() + count);
  if (const Result<os::Descriptor> file = os::open_file(*piece.file, kSourceFlags)) {
    // What is missing stays zero, and fails the digest.
    [[maybe_unused]] const ssize_t read =
        ::pread(file->get(), &bytes[bytes.size() - count], count, static_cast<off_t>(from));
  }
}

}  // namespace

Result<SyncSources> gather_sources(const SyncWishes& wishes) {
  const passwd* owner = wishes.owner ? ::getpwnam(wishes.owner->c_str()) : nullptr;
  if (wishes.owner && owner == nullptr)
    return fail("--owner: this host has no user {}", in_quotes(*wishes.owner));
  SyncSources found;
  for (const std::string& path : wishes.paths) {
    const Result<std::string> destination = destination_of(path, wishes);
    if (!destination) return pass_on(destination);
    const std::size_t top = found.sources.size();
    if (const Result<void> gathered = gather(path, *destination, found); !gathered)
      return pass_on(gathered);
    // So that `rota sync conf --to /etc` does not give /etc away.
    if (top < found.sources.size()) found.sources[top].entry.any_will_do = wishes.to.has_value();
    found.destinations.push_back(*destination);
  }
  if (found.sources.empty()) return fail("none of the paths is a file, a folder or a link");
  return complete(found.sources, owner).map([&found] { return std::move(found); });
}

client::InputSource sync_stream(const std::vector<SentSource>& sent) {
  std::vector<StreamPiece> pieces;
  std::uint64_t size = 0;
  const auto add_frame = [&](std::string_view frame) {
    StreamPiece& piece = pieces.emplace_back(StreamPiece{size});
    wire::append_frame(piece.frame, frame);
    size += piece.size = piece.frame.size();
  };
  for (const auto& [source, with_content] : sent) {
    SyncEntry entry = source->entry;
    entry.has_content = with_content;
    add_frame(codec::encode(entry));
    if (!with_content || entry.size == 0) continue;
    pieces.push_back({size, entry.size, "", &source->path});
    size += entry.size;
  }
  add_frame("");
  return [pieces = std::move(pieces), size](std::uint64_t at, std::size_t most) {
    const std::uint64_t end = std::min(at + most, size);
    client::InputPart part{.last = end == size};
    for (auto piece = std::ranges::upper_bound(pieces, at, {}, &StreamPiece::at) - 1; at < end;
         ++piece) {
      const std::size_t count = std::min(end, piece->at + piece->size) - at;
      append_piece(part.bytes, *piece, at - piece->at, count);
      at += count;
    }
    return Result<client::InputPart>{std::move(part)};
  };
}

}  // namespace rota::cli

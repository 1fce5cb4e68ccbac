#include "provision/image/root_reader.h"

#include <cerrno>
#include <filesystem>

#include "provision/image/outline.h"

namespace rota::provision {

Result<RootReader> RootReader::open(const std::string& source) {
  RootReader root;
  root.source_ = source;
  std::error_code error;
  if (!std::filesystem::is_directory(source, error)) {
    if (error) return fail(ErrorKind::NotFound, "cannot open {}: {}", source, error.message());
    Result<ArchiveHandle> reader = open_tar(source);
    if (!reader) return pass_on(reader);
    root.reader_ = std::move(*reader);
    return root;
  }
  root.folder_ = std::filesystem::canonical(source, error);
  root.reader_.reset(::archive_read_disk_new());
  ::archive_read_disk_set_behavior(
      root.reader_.get(), ARCHIVE_READDISK_NO_TRAVERSE_MOUNTS | ARCHIVE_READDISK_NO_FFLAGS);
  if (::archive_read_disk_open(root.reader_.get(), root.folder_.c_str()) != ARCHIVE_OK) {
    return archive_failure(root.reader_, "cannot read " + source);
  }
  root.links_.reset(::archive_entry_linkresolver_new());
  ::archive_entry_linkresolver_set_strategy(root.links_.get(), ARCHIVE_FORMAT_TAR_PAX_RESTRICTED);
  return root;
}

Result<archive_entry*> RootReader::next() {
  archive_entry* entry = nullptr;
  const int status = ::archive_read_next_header(reader_.get(), &entry);
  if (status == ARCHIVE_EOF) return nullptr;
  // A name that is not ASCII draws a warning, and is kept byte for byte. Any other is a loss.
  const bool only_the_name = status == ARCHIVE_WARN && ::archive_errno(reader_.get()) == EILSEQ;
  if (status != ARCHIVE_OK && !only_the_name) {
    return archive_failure(reader_, "cannot read " + source_);
  }
  if (const auto plain = make_plain(entry); !plain) return pass_on(plain);
  if (links_) {
    ::archive_read_disk_descend(reader_.get());
    archive_entry* never_deferred = nullptr;
    ::archive_entry_linkify(links_.get(), &entry, &never_deferred);
  }
  return entry;
}

Result<void> RootReader::make_plain(archive_entry* entry) const {
  const char* name = ::archive_entry_pathname(entry);
  if (name == nullptr) return fail("{} holds an entry without a name", source_);
  const char* target = ::archive_entry_hardlink(entry);
  const Result<std::string> path = plain_path(std::string_view{name}.substr(folder_.size()));
  const Result<std::string> linked = plain_path(target == nullptr ? "" : target);
  if (!path || !linked) {
    return fail("in {}, {}; pack the root with `tar -C ROOT -c .`", source_,
                (path ? linked : path).error().message);
  }
  ::archive_entry_copy_pathname(entry, path->c_str());
  if (target != nullptr) ::archive_entry_copy_hardlink(entry, linked->c_str());
  return {};
}

Result<void> RootReader::read_data(
    const std::function<Result<void>(std::string_view)>& take) const {
  return read_entry_data(reader_, "cannot read " + source_, take);
}

}  // namespace rota::provision

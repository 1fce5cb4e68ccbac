#include "provision/image/archives.h"
#include "provision/image/layers.h"

namespace rota::provision {
namespace {

// Any fixed time would do, but tar warns of 1970. This is 2020.
constexpr time_t kLayerFileTime = 1'577'836'800;

la_ssize_t append_to_string(archive* /*writer*/, void* text, const void* bytes, std::size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

bool write_layer_entry(const ArchiveHandle& writer, const LayerEntry& entry) {
  const ArchiveEntry header{::archive_entry_new(), ::archive_entry_free};
  const bool is_file = entry.type == EntryType::File;
  ::archive_entry_copy_pathname(header.get(), entry.path.c_str());
  ::archive_entry_set_filetype(header.get(), is_file ? AE_IFREG : AE_IFDIR);
  if (entry.type == EntryType::Link) {
    ::archive_entry_set_filetype(header.get(), AE_IFLNK);
    ::archive_entry_copy_symlink(header.get(), entry.content.c_str());
  }
  ::archive_entry_set_perm(header.get(), entry.mode);
  ::archive_entry_set_uid(header.get(), entry.owner);
  ::archive_entry_set_gid(header.get(), entry.group);
  ::archive_entry_set_mtime(header.get(), kLayerFileTime, 0);
  const std::size_t size = is_file ? entry.content.size() : 0;
  ::archive_entry_set_size(header.get(), static_cast<la_int64_t>(size));
  return ::archive_write_header(writer.get(), header.get()) >= ARCHIVE_WARN &&
         ::archive_write_data(writer.get(), entry.content.data(), size) >= 0;
}

}  // namespace

Result<std::string> archive_layers(const Rendering& rendering, Secrets secrets) {
  std::string bytes;
  const ArchiveHandle writer = new_tar_writer();
  bool written =
      ::archive_write_open(writer.get(), &bytes, nullptr, append_to_string, nullptr) == ARCHIVE_OK;
  for (const LayerEntry& entry : rendering.entries) {
    if (secrets == (entry.secret ? Secrets::Without : Secrets::Only)) continue;
    written = written && write_layer_entry(writer, entry);
  }
  if (!written || ::archive_write_close(writer.get()) != ARCHIVE_OK) {
    return archive_failure(writer, "cannot pack the layers");
  }
  return bytes;
}

}  // namespace rota::provision

#include "provision/image/archives.h"

#include <array>
#include <system_error>

#include "model/text.h"

namespace rota::provision {

Failure archive_failure(const ArchiveHandle& handle, std::string_view what) {
  const char* reason = ::archive_error_string(handle.get());
  std::string text = reason == nullptr ? "it is damaged" : printable(reason);
  if (!text.empty()) text.replace(0, 1, lower_case(text.substr(0, 1)));
  const int number = ::archive_errno(handle.get());
  // libarchive's own complaints about a format come with one of these two.
  if (number > 0 && number != EILSEQ && number != EINVAL) {
    return fail(ErrorKind::System, "{}: {} ({})", what, text,
                std::generic_category().message(number));
  }
  return fail("{}: {}", what, text);
}

Result<ArchiveHandle> open_tar(const std::string& path) {
  ArchiveHandle reader{::archive_read_new(), ::archive_read_free};
  ::archive_read_support_filter_all(reader.get());
  ::archive_read_support_format_tar(reader.get());
  if (::archive_read_open_filename(reader.get(), path.c_str(), 1U << 16U) != ARCHIVE_OK) {
    return archive_failure(reader, compose("cannot read {} as a tar file", path));
  }
  return reader;
}

ArchiveHandle new_tar_writer() {
  ArchiveHandle writer{::archive_write_new(), ::archive_write_free};
  ::archive_write_set_format_pax_restricted(writer.get());
  ::archive_write_set_format_option(writer.get(), "pax", "xattrheader", "SCHILY");
  ::archive_write_set_bytes_in_last_block(writer.get(), 1);
  return writer;
}

Result<void> read_entry_data(const ArchiveHandle& reader, std::string_view what,
                             const std::function<Result<void>(std::string_view)>& take) {
  std::array<char, 1U << 16U> block;  // NOLINT(*-member-init): it is filled before it is read.
  while (const la_ssize_t count = ::archive_read_data(reader.get(), block.data(), block.size())) {
    if (count < 0) return archive_failure(reader, what);
    if (auto taken = take({block.data(), static_cast<std::size_t>(count)}); !taken) return taken;
  }
  return {};
}

}  // namespace rota::provision

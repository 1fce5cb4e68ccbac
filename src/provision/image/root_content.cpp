#include "provision/image/root_content.h"

#include "provision/image/root_reader.h"

namespace rota::provision {

Result<std::string> read_from_root(const Image& image, const std::string& path) {
  Result<RootReader> root = RootReader::open(image.root.path);
  if (!root) return pass_on(root);
  while (true) {
    const Result<archive_entry*> entry = root->next();
    if (!entry) return pass_on(entry);
    if (*entry == nullptr) return fail(ErrorKind::NotFound, "the image has no file /{}", path);
    if (::archive_entry_pathname(*entry) != path) continue;
    const char* target = ::archive_entry_hardlink(*entry);
    if (target != nullptr && target != path) return read_from_root(image, target);
    std::string content;
    const Result<void> read = root->read_data([&](std::string_view block) -> Result<void> {
      content += block;
      return {};
    });
    if (!read) return pass_on(read);
    return content;
  }
}

}  // namespace rota::provision

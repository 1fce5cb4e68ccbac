#include "provision/boot/initrd.h"

#include <sys/stat.h>
#include <zstd.h>

#include "os/files.h"
#include "provision/boot/programs.h"

namespace rota::provision {
namespace {

// In the "new ASCII" format, which is the one that the kernel reads.
void add_cpio_entry(std::string& archive, std::string_view name, mode_t mode,
                    std::string_view content = {}) {
  const auto pad = [&archive] { archive.resize((archive.size() + 3) / 4 * 4); };
  archive +=
      compose("070701{0:08x}{1:08x}{0:08x}{0:08x}{2:08x}{0:08x}{3:08x}{0:032x}{4:08x}{0:08x}", 0,
              mode, 1, content.size(), name.size() + 1);
  archive += name;
  archive += '\0';
  pad();
  archive += content;
  pad();
}

std::string shell_assignments(const std::map<std::string, std::string>& variables) {
  std::string text;
  for (const auto& [name, value] : variables) {
    text += name + "='";
    for (const char letter : value) text += letter == '\'' ? "'\\''" : std::string(1, letter);
    text += "'\n";
  }
  return text;
}

}  // namespace

Result<std::string> make_second_initrd(const std::map<std::string, std::string>& variables) {
  const Result<std::string> prefix = installation_prefix();
  if (!prefix) return pass_on(prefix);
  std::string archive;
  for (const char* folder : {"rota", "scripts"}) add_cpio_entry(archive, folder, S_IFDIR | 0755);
  for (const char* name : {"scripts/rota", "rota/boot", "rota/disks", "rota/files", "rota/head",
                           "rota/rota-join.service"}) {
    const auto script = os::read_file(compose("{}/share/rota/image/initrd/{}", *prefix, name));
    if (!script) return fail("{}; install share/ beside bin/", script.error().message);
    add_cpio_entry(archive, name, S_IFREG | 0644, *script);
  }
  add_cpio_entry(archive, "rota/settings", S_IFREG | 0644, shell_assignments(variables));
  add_cpio_entry(archive, "TRAILER!!!", 0);
  // A plain archive would have to start at a multiple of four bytes, and UEFI does not pad.
  std::string packed(ZSTD_compressBound(archive.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), archive.data(), archive.size(), 3);
  ROTA_ASSERT(ZSTD_isError(size) == 0);
  packed.resize(size);
  return packed;
}

}  // namespace rota::provision

#include "provision/image/import.h"

#include <filesystem>

#include "model/codec.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "os/files.h"
#include "provision/image/repack.h"
#include "provision/image/versions.h"

namespace rota::provision {
namespace {

Result<void> check_is_root(const Outline& outline, const std::string& source) {
  if (outline.has("etc")) return {};
  for (const Outline::Entry& entry : outline.entries) {
    if (entry.path.ends_with("/etc") && entry.path.find('/') == entry.path.size() - 4) {
      return fail(
          "{} has no /etc, but {} is in it; import that folder's contents, as from `tar -C "
          "FOLDER -c .`",
          source, in_quotes(entry.path));
    }
  }
  return fail("{} has no /etc, so it is not a root file system", source);
}

// Fills in what the admin left out.
Result<Import> with_boot_files(Import wanted, const std::map<std::string, std::string>& files) {
  if (!wanted.kernel.empty() && !wanted.initrd.empty()) return wanted;
  // An initrd holds the drivers of one kernel, which only the name tells.
  const std::string given = wanted.kernel.substr(wanted.kernel.rfind('/') + 1);
  std::string kernel;
  for (const auto& [name, copy] : files) {
    if (!wanted.kernel.empty() && name != given) continue;
    if (name.starts_with("vmlinuz") && naturally_before(kernel, name)) kernel = name;
  }
  if (kernel.empty() && !wanted.kernel.empty()) {
    return fail("the root has no kernel /boot/{}, and so no initrd for it; give --initrd too",
                printable(given));
  }
  if (kernel.empty()) {
    return fail(
        "the root has no kernel /boot/vmlinuz*; install one in it, or give --kernel and "
        "--initrd");
  }
  if (wanted.kernel.empty()) wanted.kernel = files.at(kernel);
  const std::string release = kernel.substr(std::string_view{"vmlinuz"}.size());
  for (const std::string& name :
       {"initrd.img" + release, "initrd" + release, compose("initramfs{}.img", release)}) {
    if (wanted.initrd.empty() && files.contains(name)) wanted.initrd = files.at(name);
  }
  if (wanted.initrd.empty()) {
    return fail("the root has no initrd for /boot/{}; run update-initramfs in it, or give --initrd",
                printable(kernel));
  }
  return wanted;
}

std::vector<std::string> root_warnings(const Outline& outline) {
  std::vector<std::string> warnings;
  if (!outline.has("sbin/init")) warnings.emplace_back("the root has no /sbin/init to start");
  std::vector<std::string> secrets;
  if (outline.text_of("etc/shadow").find(":$") != std::string::npos) {
    secrets.emplace_back("the passwords' hashes in /etc/shadow");
  }
  for (const Outline::Entry& entry : outline.entries) {
    const std::string& path = entry.path;
    if ((path.starts_with("etc/ssh/ssh_host_") && path.ends_with("_key")) ||
        (path.starts_with("root/.ssh/id_") && !path.ends_with(".pub")) ||
        (path.starts_with("var/lib/rota/") && path.ends_with("/tls"))) {
      secrets.push_back("/" + printable(path));
    }
  }
  if (!secrets.empty()) {
    warnings.push_back(
        compose("anyone on the boot network can download an image, and this one holds "
                "{}; secrets belong in a layer",
                join(secrets, ", ")));
  }
  return warnings;
}

Result<void> finish_version(const Import& wanted, const Outline& outline, const Draft& draft,
                            const std::string& origin) {
  const Result<StoredFile> kernel = draft.take(wanted.kernel, "kernel");
  if (!kernel) return fail("cannot take the kernel: {}", kernel.error().message);
  const Result<StoredFile> initrd = draft.take(wanted.initrd, "initrd");
  if (!initrd) return fail("cannot take the initrd: {}", initrd.error().message);
  const Result<StoredFile> root = draft.seal(kRootArchiveName, 0400);
  if (!root) return pass_on(root);
  const Image image{
      .made = wall_clock(), .origin = origin, .kernel = *kernel, .initrd = *initrd, .root = *root};
  if (auto added = draft.add(kOutlineName, codec::encode(outline), 0400); !added) return added;
  return draft.add(kManifestName, codec::encode(image));
}

}  // namespace

Result<NewImage> import_image(const std::string& state, const Import& wanted) {
  if (const auto valid = check_image_name(wanted.name); !valid) return pass_on(valid);
  const Result<Draft> draft = Draft::begin(state);
  if (!draft) return pass_on(draft);
  std::error_code error;
  const std::string source = std::filesystem::canonical(wanted.source, error);
  const std::string store = std::filesystem::canonical(state, error).string() + "/";
  if (source == "/" || (!source.empty() && store.starts_with(source + "/"))) {
    return fail("{} holds the images' own folder {}; import a copy of the root, or a tar file",
                wanted.source, state);
  }
  return import_image(state, wanted, *draft, "import " + (source.empty() ? wanted.source : source));
}

Result<NewImage> import_image(const std::string& state, const Import& wanted, const Draft& draft,
                              const std::string& origin) {
  const Result<Repacked> root = repack_root(wanted.source, draft);
  if (!root) return pass_on(root);
  const Result<void> finished =
      check_is_root(root->outline, wanted.source)
          .and_then([&] { return with_boot_files(wanted, root->boot_files); })
          .and_then([&](const Import& whole) {
            return finish_version(whole, root->outline, draft, origin);
          });
  if (!finished) return pass_on(finished);
  const Result<Image> image = add_version(state, wanted.name, draft, wanted.into_service);
  if (!image) return pass_on(image);
  return NewImage{*image, root_warnings(root->outline)};
}

}  // namespace rota::provision

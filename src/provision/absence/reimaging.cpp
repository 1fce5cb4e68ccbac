#include "provision/absence/reimaging.h"

#include "model/boot_settings.h"
#include "provision/boot/network.h"
#include "provision/image/store.h"

namespace rota::provision {
namespace {

Result<std::string> image_to_boot(const Site& site, const Machine& machine,
                                  const std::string& image) {
  const BootSettings& boot = boot_settings(site.settings);
  const std::string& own = machine.image.empty() ? boot.image : machine.image;
  return find_image(boot.directory, image.empty() ? own : image).map(&Image::reference);
}

}  // namespace

Result<std::string> check_reimageable(const Site& site, const Machine& machine,
                                      const std::string& image) {
  const BootSettings& boot = boot_settings(site.settings);
  if (boot.interface.empty())
    return fail("the head boots no machine; give [boot] an interface in the configuration");
  if (const Result<void> bootable = check_bootable(machine, boot); !bootable)
    return pass_on(bootable);
  if (!machine.payload.empty()) {
    return fail(
        "its next boot runs the payload {}; boot it, or take the payload off with `rota node set`",
        machine.payload);
  }
  return image_to_boot(site, machine, image);
}

Result<void> check_booted(const Site& site, const Machine& machine, const std::string& image,
                          Time since) {
  if (machine.booted_at < since) {
    return fail(
        "it came back without booting from the head; put the network first in its boot order");
  }
  const Result<std::string> wanted = image_to_boot(site, machine, image);
  if (!wanted) return pass_on(wanted);
  if (machine.booted == *wanted) return {};
  return fail("it booted {}, and not {}; reimage it again", machine.booted, *wanted);
}

}  // namespace rota::provision

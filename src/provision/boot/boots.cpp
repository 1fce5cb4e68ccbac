#include "provision/boot/boots.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "model/subnet.h"
#include "model/text.h"
#include "os/files.h"
#include "provision/boot/initrd.h"
#include "provision/boot/ipxe.h"
#include "provision/boot/network.h"
#include "provision/image/digest.h"
#include "provision/image/layers.h"

namespace rota::provision {
namespace {

constexpr std::chrono::hours kBootLifetime{1};
constexpr std::size_t kBootsOfOneMachine = 4;

void remove_boot_folder(const std::string& folder) {
  std::error_code ignored;
  if (!folder.empty()) std::filesystem::remove_all(folder, ignored);
}

Result<StoredFile> keep_part(const Boot& boot, std::string_view name,
                             const Result<std::string>& bytes) {
  if (!bytes) return pass_on(bytes);
  const std::string path = compose("{}/{}", boot.folder, name);
  return os::write_file(path, *bytes, 0600).map([&] {
    return StoredFile{path, bytes->size(), sha256_of(*bytes)};
  });
}

Result<void> add_part(Boot& boot, const std::string& name, const Result<StoredFile>& file) {
  return file.map([&](const StoredFile& kept) { boot.parts[name] = kept; });
}

// Tells an installed node whether its secrets are current. Anybody may see it, hence the salt.
std::string secrets_stamp(const std::string& salt, const Machine& machine,
                          const StoredFile& secrets) {
  return sha256_of(compose("{} {} {} {} {}", salt, machine.name, machine.compute, machine.login,
                           secrets.sha256));
}

}  // namespace

Boot::~Boot() { remove_boot_folder(folder); }

Result<std::shared_ptr<const Boot>> Boots::begin(const Site& site, const Machine& machine) {
  const BootSettings& settings = boot_settings(site.settings);
  const Result<std::string> folder = prepare_folder(settings.directory);
  if (!folder) return pass_on(folder);
  const auto boot = std::make_shared<Boot>();
  boot->id = client::random_key();
  boot->machine = machine;
  boot->folder = compose("{}/{}", *folder, boot->id);
  const std::string url = compose("{}/boots/{}", head_url(settings), boot->id);
  const Result<void> gathered = os::make_directories(boot->folder, 0700).and_then([&] {
    return machine.payload.empty() ? gather_image(*boot, site, url)
                                   : gather_payload(*boot, settings.directory, url);
  });
  if (!gathered) return pass_on(gathered);
  const std::scoped_lock lock{mutex_};
  std::map<std::chrono::steady_clock::time_point, std::string> earlier;
  for (const auto& [id, other] : boots_) {
    if (other->machine.name == machine.name) earlier[other->begun] = id;
  }
  if (earlier.size() >= kBootsOfOneMachine) boots_.erase(earlier.begin()->second);
  return boots_[boot->id] = boot;
}

std::shared_ptr<const Boot> Boots::find(const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto found = boots_.find(id);
  return found == boots_.end() ? nullptr : found->second;
}

void Boots::end(const std::string& id) {
  const std::scoped_lock lock{mutex_};
  boots_.erase(id);
}

void Boots::end_old_ones() {
  const auto limit = std::chrono::steady_clock::now() - kBootLifetime;
  const std::scoped_lock lock{mutex_};
  std::erase_if(boots_, [limit](const auto& entry) { return entry.second->begun < limit; });
}

Result<std::string> Boots::prepare_folder(const std::string& state) {
  const std::scoped_lock lock{mutex_};
  const std::string folder = state + "/serving";
  if (folder == folder_) return folder_;
  remove_boot_folder(folder);  // What a server left that was killed.
  const std::string salt_file = state + "/salt";
  const Result<std::string> salt =
      os::make_directories(state)
          .and_then([&] { return os::make_directories(folder, 0700); })
          .and_then([&] {
            if (::access(salt_file.c_str(), F_OK) == 0) return Result<void>{};
            return os::replace_file(salt_file, client::random_key(), 0600);
          })
          .and_then([&] { return os::read_file(salt_file); });
  if (!salt) return pass_on(salt);
  salt_ = *salt;
  return folder_ = folder;
}

// iPXE checks no digest, so the head does, once for each file.
Result<void> Boots::link_checked(Boot& boot, const std::string& part, const StoredFile& file) {
  const std::string path = compose("{}/{}", boot.folder, part);
  struct stat status {};
  if (::link(file.path.c_str(), path.c_str()) != 0 || ::stat(path.c_str(), &status) != 0) {
    return fail_errno(compose("cannot serve {}", file.path));
  }
  const std::string identity = compose("{} {} {}.{} {}", status.st_ino, status.st_size,
                                       status.st_mtim.tv_sec, status.st_mtim.tv_nsec, file.sha256);
  const std::scoped_lock lock{checking_};
  if (checked_[file.path] != identity) {
    const Result<StoredFile> found = measure_file(path);
    if (!found) return pass_on(found);
    if (found->sha256 != file.sha256) {
      return fail("{} of {} is damaged; make it anew with `rota image`", file.path, boot.given);
    }
    checked_[file.path] = identity;
  }
  boot.parts[part] = {path, file.size, file.sha256};
  return {};
}

Result<void> Boots::gather_image(Boot& boot, const Site& site, const std::string& url) {
  const BootSettings& settings = boot_settings(site.settings);
  const Machine& machine = boot.machine;
  const Result<Image> image =
      find_image(settings.directory, machine.image.empty() ? settings.image : machine.image);
  if (!image) return pass_on(image);
  boot.given = image->reference();
  boot.script = image_script(machine, *image, settings, url);
  Result<Rendering> rendering =
      link_checked(boot, "kernel", image->kernel)
          .and_then([&] { return link_checked(boot, "initrd", image->initrd); })
          .and_then([&] { return link_checked(boot, "root", image->root); })
          .and_then([&] {
            return add_part(
                boot, "programs",
                programs_.link(os::parent_path(boot.folder), boot.folder + "/programs"));
          })
          .and_then([&] { return render_layers(machine, site.machines, site.settings, *image); });
  if (!rendering) return pass_on(rendering);
  Result<void> files = add_part(
      boot, "files", keep_part(boot, "files", archive_layers(*rendering, Secrets::Without)));
  if (!files) return files;
  const Result<StoredFile> secrets =
      keep_part(boot, "secrets", archive_layers(*rendering, Secrets::Only));
  if (!secrets) return pass_on(secrets);
  boot.secrets = *secrets;
  std::unique_lock lock{mutex_};
  const std::string salt = salt_;
  lock.unlock();
  const Result<std::string> scripts = make_second_initrd({
      {"NAME", machine.name},
      {"MAC", machine.mac},
      {"ADDRESS", compose("{}/{}", machine.address, prefix_length(settings.subnet))},
      {"GATEWAY", settings.gateway},
      {"HEAD", head_url(settings)},
      {"BOOT", url},
      {"IMAGE", boot.given},
      {"DISK", machine.disk},
      {"STORAGE", machine.storage},
      {"STORAGE_PATH", settings.storage_path},
      {"MOUNT_POINTS", settings.nfs_server.empty() ? "" : join(settings.exports, " ")},
      {"ROOT_SHA256", image->root.sha256},
      {"HEAD_PREFIX", installation_prefix().value_or("")},
      {"PROGRAMS_SHA256", boot.parts["programs"].sha256},
      {"FILES_SHA256", boot.parts["files"].sha256},
      {"SECRETS_STAMP", secrets_stamp(salt, machine, *secrets)},
  });
  return add_part(boot, "scripts", keep_part(boot, "scripts", scripts));
}

Result<void> Boots::gather_payload(Boot& boot, const std::string& state, const std::string& url) {
  const Result<Payload> payload = find_payload(state, boot.machine.payload);
  if (!payload) return pass_on(payload);
  boot.given = boot.machine.payload;
  boot.is_payload = true;
  boot.script = payload_script(boot.machine, *payload, url);
  for (std::size_t index = 0; index < payload->initrds.size(); ++index) {
    Result<void> linked = link_checked(boot, compose("initrd{}", index), payload->initrds[index]);
    if (!linked) return linked;
  }
  return link_checked(boot, "program", payload->program);
}

}  // namespace rota::provision

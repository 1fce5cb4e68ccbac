#include "cli/installed/restore.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "cli/installed/heads.h"
#include "cli/installed/host.h"
#include "cli/installed/neighbours.h"
#include "cli/personal/folder.h"
#include "client/clusters.h"
#include "client/locate.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "store/backup.h"
#include "wire/net/certificate.h"
#include "wire/net/roster.h"
#include "wire/private_file.h"

namespace rota::cli::installed {
namespace {

constexpr const char* kStoreFile = "/rota.db";
constexpr std::string_view kConfigName = "rota.toml";
constexpr std::string_view kRosterName = "authority-roster";

// The exchange of one controller's folder for a backup. No controller can start while it lives.
class Exchange {
 public:
  explicit Exchange(std::string directory) : directory_(std::move(directory)) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    if (lock_) clear_staging();
  }

  Result<Manifest> unpack(const std::string& archive, bool personal) {
    Result<Manifest> manifest = lock().and_then([&] {
      clear_staging();
      return wire::make_private_folder(staging()).and_then(
          [&] { return read_archive(archive, staging() + kStoreFile); });
    });
    if (!manifest) return manifest;
    if (manifest->personal != personal) {
      return fail("{} is a backup of {}", archive,
                  personal ? "an installed cluster; restore it as root, without --dir"
                           : "a personal cluster; name that cluster's folder with --dir");
    }
    return store::revive_copy(staging() + kStoreFile, directory_ + kStoreFile, manifest->made,
                              wall_clock())
        .map([&manifest] { return std::move(*manifest); });
  }

  Result<void> retire_store() {
    for (const char* suffix : {"", "-wal", "-shm"}) {
      const std::string name = compose("{}{}", kStoreFile, suffix);
      if (!exists(directory_ + name)) continue;
      Result<void> moved =
          make_keep().and_then([&] { return move(directory_ + name, kept_ + name); });
      if (!moved) return moved;
    }
    return {};
  }

  Result<void> replace(const HeadFile& file, const std::string& content) {
    const Result<std::string> old = os::read_file(file.path);
    if (old && *old == content) return {};
    if (old) {
      Result<void> saved = make_keep().and_then(
          [&] { return wire::store_private_file(compose("{}/{}", kept_, file.name), *old); });
      if (!saved) return saved;
    }
    const bool secret = file.name != kConfigName;
    return os::make_directories(os::parent_path(file.path), secret ? 0700 : 0755).and_then([&] {
      return os::replace_file(file.path, content, secret ? 0600 : 0644);
    });
  }

  // The controller sees from the mark that jobs may have run since the backup.
  Result<void> install_store() {
    return wire::store_private_file(directory_ + "/restored", "").and_then([this] {
      return move(staging() + kStoreFile, directory_ + kStoreFile);
    });
  }

  const std::string& kept() const { return kept_; }

 private:
  std::string staging() const { return directory_ + "/restoring"; }

  void clear_staging() const {
    std::error_code ignored;
    std::filesystem::remove_all(staging(), ignored);
  }

  // The lock that a controller holds on its folder.
  Result<void> lock() {
    Result<os::Descriptor> folder = wire::make_private_folder(directory_).and_then([this] {
      return os::open_file(directory_, O_RDONLY | O_DIRECTORY);
    });
    if (!folder) return pass_on(folder);
    if (::flock(folder->get(), LOCK_EX | LOCK_NB) != 0) {
      return fail(ErrorKind::WrongState,
                  "the controller is running; stop it first, with `systemctl stop "
                  "{}` or by ending the process in {}",
                  unit_of(kController), here().pid_file(kController));
    }
    lock_ = std::move(*folder);
    return {};
  }

  Result<void> make_keep() {
    if (!kept_.empty()) return {};
    const std::string now = format_rfc3339(wall_clock());
    std::string name = compose("{}/replaced-{}-XXXXXX", directory_, now.substr(0, now.find('T')));
    if (::mkdtemp(name.data()) == nullptr) return fail_errno("cannot write in " + directory_);
    kept_ = std::move(name);
    return {};
  }

  static Result<void> move(const std::string& from, const std::string& to) {
    if (::rename(from.c_str(), to.c_str()) != 0) return fail_errno("cannot move " + from);
    return os::sync_path(os::parent_path(to)).and_then([&from] {
      return os::sync_path(os::parent_path(from));
    });
  }

  std::string directory_;
  os::Descriptor lock_;
  std::string kept_;
};

Result<std::string> content_of(const Manifest& manifest, std::string_view name) {
  const auto found = std::ranges::find(manifest.files, name, &SavedFile::name);
  if (found == manifest.files.end()) return fail("the backup lacks {}; use another one", name);
  return found->content;
}

std::string authority_folder() {
  return compose("{}{}", here().controller_directory(), wire::kAuthorityFolder);
}

// A sound roster of the same cluster is newer than the backup's, and knows of hosts removed since.
bool roster_survives(const Manifest& manifest) {
  const Result<std::string> present = os::read_file(authority_folder() + "/authority.pem");
  return present && *present == content_of(manifest, "authority-authority.pem").value_or("") &&
         wire::Roster::open(authority_folder());
}

Result<void> check_complete(const Manifest& manifest) {
  for (const HeadFile& file : head_files()) {
    if (const auto content = content_of(manifest, file.name); !content) return pass_on(content);
  }
  return {};
}

Result<void> replace_head_files(Exchange& exchange, const Manifest& manifest) {
  const bool keep_roster = roster_survives(manifest);
  for (const HeadFile& file : head_files()) {
    if (keep_roster && file.name == kRosterName) continue;
    Result<void> replaced = content_of(manifest, file.name).and_then([&](const std::string& bytes) {
      return exchange.replace(file, bytes);
    });
    if (!replaced) return replaced;
  }
  return {};
}

Result<void> place_head(const std::string& address) {
  Result<wire::Roster> roster = wire::Roster::open(authority_folder());
  if (!roster) return pass_on(roster);
  const Result<void> moved = own_name().and_then([&](const std::string& name) {
    return address.empty() ? Result<void>{} : roster->move_head(address, name);
  });
  return moved.and_then([&roster] { return dial_head_at(roster->head_host()); });
}

std::string name_in(const Manifest& manifest) {
  return manifest.cluster.empty() ? here().name() : manifest.cluster;
}

std::uint16_t port_in(const Manifest& manifest) {
  return manifest.port == 0 ? client::kControllerPort : manifest.port;
}

bool head_computes(const Manifest& manifest) {
  const wire::Certificate certificate =
      wire::parse_certificate(content_of(manifest, "agent-certificate.pem").value_or(""));
  return certificate && wire::read_identity(certificate.get()).value_or(wire::Identity{}).compute;
}

// The backup itself says whose it is, so that it never replaces a neighbour.
Result<void> find_room_for_backup(const Manifest& manifest) {
  const auto known =
      find_by_authority(content_of(manifest, "authority-authority.pem").value_or(""));
  const Result<client::Installation> place = known ? *known : place_for(name_in(manifest));
  if (!place) return pass_on(place);
  const std::string name = known ? known->name() : name_in(manifest);
  if (const std::string& wanted = client::cluster_wish().names; !wanted.empty() && wanted != name) {
    return fail("this is a backup of {}, not of {}; name another file, or leave out --cluster",
                in_quotes(name), in_quotes(wanted));
  }
  work_on(*place);
  const bool has_port =
      (is_head() || is_head_on_etcd()) && here().port(kController) == port_in(manifest);
  return (has_port || manifest.personal ? Result<void>{} : check_controller_port(port_in(manifest)))
      .and_then([&manifest] {
        return head_computes(manifest) ? check_may_compute("restore on another host")
                                       : Result<void>{};
      })
      .and_then([] { return os::make_directories(here().state_directory()); });
}

Result<Restored> exchange_head(const std::string& archive, const std::string& address) {
  Exchange exchange{here().controller_directory()};
  const Result<Manifest> manifest = exchange.unpack(archive, false);
  if (!manifest) return pass_on(manifest);
  return check_complete(*manifest)
      .and_then(prepare_restore_on_etcd)
      .and_then([] { return stop_daemon(kAgent); })
      .and_then([&] { return exchange.retire_store(); })
      .and_then([&] { return keep_controller_port(port_in(*manifest)); })
      .and_then([&] { return move_in(name_in(*manifest), head_computes(*manifest)); })
      .and_then([&] { return replace_head_files(exchange, *manifest); })
      .and_then([&] { return place_head(address.empty() ? manifest->head_host : address); })
      .and_then([&] { return exchange.install_store(); })
      .and_then(finish_restore_on_etcd)
      .map([&] {
        return Restored{manifest->made, exchange.kept()};
      });
}

}  // namespace

std::vector<HeadFile> head_files() {
  std::vector<HeadFile> files{{std::string{kConfigName}, here().config_file()}};
  const auto add = [&files](const char* prefix, const std::string& folder, const char* third) {
    for (const char* name : {"authority.pem", "key.pem", third}) {
      files.push_back({compose("{}-{}", prefix, name), compose("{}/{}", folder, name)});
    }
  };
  add("authority", authority_folder(), "roster");
  add("controller", compose("{}/tls", here().controller_directory()), "certificate.pem");
  add("agent", compose("{}/tls", here().agent_directory()), "certificate.pem");
  return files;
}

Result<Restored> restore_head(const std::string& archive, const std::string& address) {
  const Result<os::Descriptor> lock = begin_setup("rota backup --restore");
  if (!lock) return pass_on(lock);
  const Result<void> room = read_archive(archive).and_then(find_room_for_backup);
  if (!room) return pass_on(room);
  Result<Restored> restored = exchange_head(archive, address);
  if (!restored) return restored;
  if (const Result<void> up = start_head(); !up) {
    return fail(up.error().kind, "the backup is restored, but the daemons do not serve: {}",
                up.error().message);
  }
  return restored;
}

Result<Restored> restore_personal(const std::string& archive, const std::string& directory) {
  const Result<personal::Folder> folder = client::make_private_directories(directory).and_then(
      [&directory] { return personal::open_folder(directory); });
  if (!folder) return pass_on(folder);
  const Result<os::Descriptor> lock = personal::take_lock(*folder);
  if (!lock) return pass_on(lock);
  Exchange exchange{folder->home_of(personal::kController)};
  const Result<Manifest> manifest = exchange.unpack(archive, true);
  if (!manifest) return pass_on(manifest);
  return exchange.retire_store().and_then([&] { return exchange.install_store(); }).map([&] {
    return Restored{manifest->made, exchange.kept()};
  });
}

}  // namespace rota::cli::installed

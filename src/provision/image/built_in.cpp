#include "provision/image/built_in.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "model/boot_settings.h"
#include "model/text.h"
#include "os/files.h"
#include "os/users.h"
#include "provision/hosts/files.h"
#include "provision/image/host_keys.h"

namespace rota::provision {
namespace {

std::string fstab_field(std::string_view text) {
  std::string field;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    field +=
        byte <= ' ' || letter == '\\' ? compose("\\{:03o}", unsigned{byte}) : std::string{letter};
  }
  return field;
}

std::vector<std::string> sorted_names_in(const std::string& folder) {
  std::vector<std::string> names = os::list_directory(folder).value_or(std::vector<std::string>{});
  std::ranges::sort(names);
  return names;
}

// useradd replaces the files one after another.
Result<Accounts> read_steady_accounts(const std::string& etc) {
  Result<Accounts> accounts = read_ordinary_accounts(etc);
  for (int tries = 0; accounts && tries < 100; ++tries) {
    Result<Accounts> again = read_ordinary_accounts(etc);
    if (again && *again == *accounts) return accounts;
    accounts = std::move(again);
  }
  return accounts ? fail(ErrorKind::Unavailable, "the head's users keep changing") : accounts;
}

class BuiltInLayer {
 public:
  BuiltInLayer(const TemplateFacts& facts, const Outline& image, const HeadFolders& head)
      : facts_(facts), boot_(boot_settings(facts.settings)), image_(image), head_(head) {}

  Result<std::vector<LayerEntry>> make() {
    add_names();
    add_time();
    add_mounts();
    add_root_keys();
    Result<void> done = add_host_keys();
    if (done && boot_.users == UserSource::Sync) done = add_users();
    if (done && boot_.users == UserSource::Sssd) done = add_sssd();
    if (!done) return pass_on(done);
    return std::move(entries_);
  }

 private:
  void add_folder(const std::string& path, std::uint32_t mode) {
    if (!folders_.insert(path).second) return;
    entries_.push_back(
        {.path = path, .type = EntryType::Folder, .mode = mode, .layer = kBuiltInLayer});
  }

  LayerEntry& add(const std::string& path, std::string content, std::uint32_t mode = 0644) {
    for (std::size_t end = path.find('/'); end != std::string::npos;
         end = path.find('/', end + 1)) {
      add_folder(path.substr(0, end), 0755);
    }
    return entries_.emplace_back(LayerEntry{.path = path,
                                            .content = std::move(content),
                                            .mode = mode,
                                            .secret = (mode & 04U) == 0,
                                            .layer = kBuiltInLayer});
  }

  void add_names() {
    add("etc/hostname", facts_.machine.name + "\n");
    std::vector<HostName> names = machine_names(facts_.machines);
    if (!boot_.address.empty() && std::ranges::count(names, facts_.head, &HostName::name) == 0) {
      names.push_back({boot_.address, facts_.head});
    }
    std::string own = image_.text_of("etc/hosts");
    if (own.empty()) own = "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n";
    add("etc/hosts", with_block(own, hosts_lines(std::move(names))));

    std::string servers;
    for (const std::string& server : boot_.name_servers)
      servers += compose("nameserver {}\n", server);
    if (!servers.empty()) add("etc/resolv.conf", servers);
  }

  void add_time() {
    const Result<std::string> zone = os::read_link(head_.etc + "/localtime");
    if (zone && zone->starts_with('/') && image_.has(zone->substr(1))) {
      add("etc/localtime", *zone, 0777).type = EntryType::Link;
    }
    if (boot_.time_server.empty()) return;
    add("etc/systemd/timesyncd.conf.d/rota.conf",
        compose("[Time]\nNTP={}\nFallbackNTP=\n", boot_.time_server));
    if (image_.has("etc/chrony/conf.d")) {
      add("etc/chrony/conf.d/rota.conf", compose("server {} iburst prefer\n", boot_.time_server));
    }
  }

  void add_mounts() {
    if (boot_.nfs_server.empty() || boot_.exports.empty()) return;
    const bool is_ipv6 = boot_.nfs_server.find(':') != std::string::npos;
    const std::string server = is_ipv6 ? compose("[{}]", boot_.nfs_server) : boot_.nfs_server;
    std::string lines;
    for (const std::string& path : boot_.exports) {
      lines += compose("{0}:{1} {1} nfs {2} 0 0\n", fstab_field(server), fstab_field(path),
                       boot_.mount_options.empty() ? "defaults" : fstab_field(boot_.mount_options));
    }
    add("etc/fstab", with_block(image_.text_of("etc/fstab"), lines));
  }

  void add_root_keys() {
    std::string home = head_.home;
    if (home.empty()) home = os::find_account(UserId{::geteuid()}).value_or(os::Account{}).home;
    std::string keys;
    for (const std::string& name : sorted_names_in(home + "/.ssh")) {
      if (!name.starts_with("id_") || !name.ends_with(".pub") || name.ends_with("-cert.pub"))
        continue;
      const Result<std::string> key = os::read_file(compose("{}/.ssh/{}", home, name));
      if (key) keys += compose("{}\n", trim(*key));
    }
    if (keys.empty()) return;
    add_folder("root", 0700);
    add_folder("root/.ssh", 0700);
    const std::string path = "root/.ssh/authorized_keys";
    add(path, with_block(image_.text_of(path), keys), 0600).secret = false;
  }

  Result<void> add_host_keys() {
    const Result<HostKeys> keys = host_keys_of(boot_.directory, facts_.machine);
    if (!keys) return pass_on(keys);
    const std::string key = "etc/ssh/ssh_host_ed25519_key";
    add(key, keys->secret_key, 0600);
    add(key + ".pub", keys->public_key);
    add(key + "-cert.pub", keys->certificate);
    add("etc/ssh/sshd_config.d/rota-keys.conf",
        compose("HostKey /{0}\nHostCertificate /{0}-cert.pub\n", key));
    add("etc/ssh/ssh_known_hosts", keys->known_hosts);
    return {};
  }

  Result<void> add_users() {
    const Result<Accounts> accounts = read_steady_accounts(head_.etc);
    if (!accounts) return pass_on(accounts);
    const std::string ledger = compose("etc/{}", kLedgerName);
    const AccountFiles own{.passwd = image_.text_of("etc/passwd"),
                           .group = image_.text_of("etc/group"),
                           .shadow = image_.text_of("etc/shadow"),
                           .gshadow = image_.text_of("etc/gshadow"),
                           .ledger = image_.text_of(ledger)};
    const AccountFiles files = merge_accounts(own, *accounts).files;
    add("etc/passwd", files.passwd);
    add("etc/group", files.group);
    add(ledger, files.ledger);
    add_shadow("etc/shadow", files.shadow);
    if (!files.gshadow.empty()) add_shadow("etc/gshadow", files.gshadow);
    return {};
  }

  // PAM's helper reads it through its group. It has no password that the image lacks. Were it
  // secret, each new user would keep every installed node from booting unarmed.
  void add_shadow(const std::string& path, const std::string& text) {
    const Outline::Entry* own = image_.find(path);
    LayerEntry& entry = add(path, text, own == nullptr ? 0600 : own->mode & 0660U);
    entry.group = own == nullptr ? 0 : own->group;
    entry.secret = false;
  }

  Result<void> add_sssd() {
    if (!image_.has("usr/sbin/sssd")) {
      return fail("[boot] takes users from SSSD, which {} lacks; build the image again",
                  facts_.image);
    }
    std::vector<std::string> paths = {"sssd/sssd.conf"};
    for (const std::string& name : sorted_names_in(head_.etc + "/sssd/conf.d")) {
      if (name.ends_with(".conf")) paths.push_back("sssd/conf.d/" + name);
    }
    for (const std::string& path : paths) {
      const Result<std::string> text = os::read_file(head_.etc + "/" + path);
      if (!text) {
        return fail("{}; [boot] gives nodes the head's SSSD, so set that up", text.error().message);
      }
      add("etc/" + path, *text, 0600);
    }
    if (const auto realms = os::read_file(head_.etc + "/krb5.conf")) add("etc/krb5.conf", *realms);
    return {};
  }

  const TemplateFacts& facts_;
  const BootSettings& boot_;
  const Outline& image_;
  const HeadFolders& head_;
  std::vector<LayerEntry> entries_;
  std::set<std::string> folders_;
};

}  // namespace

Result<std::vector<LayerEntry>> built_in_layer(const TemplateFacts& facts, const Outline& image,
                                               const HeadFolders& head) {
  return BuiltInLayer{facts, image, head}.make();
}

}  // namespace rota::provision

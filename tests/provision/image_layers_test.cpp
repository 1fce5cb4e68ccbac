#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "model/boot_settings.h"
#include "os/files.h"
#include "provision/image/import.h"
#include "provision/image/root_reader.h"
#include "provision/image/snapshot.h"
#include "refusal.h"
#include "scratch_folder.h"

namespace rota::provision {
namespace {

// A head with its own /etc and one tiny image.
class ImageHead {
 public:
  test::ScratchFolder folder;
  BootSettings boot{.directory = folder / "state", .layers = folder / "site/layers"};
  std::vector<Machine> machines = {{.name = "n1", .address = "10.1.0.11", .node_class = "gpu"},
                                   {.name = "n2", .address = "10.1.0.12"}};

  ImageHead() {
    boot.address = boot.time_server = boot.nfs_server = "10.1.0.1";
    write("head/passwd", "root:x:0:0::/root:/bin/sh\nann:x:1500:1500::/home/ann:/bin/sh\n");
    write("head/group", "root:x:0:\nann:x:1500:\n");
    write("head/shadow", "root:$6$head:1::::::\nann:$6$ann:1::::::\n");
    write("home/.ssh/id_ed25519.pub", "ssh-ed25519 AAAA root@head\n");
    write("home/.ssh/id_ed25519", "private\n");
    write("root/etc/passwd", "root:x:0:0::/root:/bin/sh\nsshd:x:100:65534::/run:/bin/false\n");
    write("root/etc/shadow", "root:*:1::::::\nsshd:!:1::::::\n", 0640);
    write("root/boot/vmlinuz-1", "kernel");
    write("root/boot/initrd.img-1", "initrd");
    write("root/usr/lib/libc.so", "");
    std::filesystem::create_symlink("usr/lib", folder / "root/lib");
    REQUIRE(os::make_directories(folder / "root/root", 0700));
    import_root();
  }

  void import_root() const {
    REQUIRE(test::refusal(import_image(boot.directory, {"base", folder / "root"})) ==
            "(it was accepted)");
  }

  void write(const std::string& path, std::string_view text, mode_t mode = 0644) const {
    const mode_t mask = ::umask(0);
    REQUIRE(os::make_directories(os::parent_path(folder / path), 0755));
    REQUIRE(os::write_file(folder / path, text, mode));
    ::umask(mask);
  }
  void lay(const std::string& path, std::string_view text, mode_t mode = 0644) const {
    write("site/layers/" + path, text, mode);
  }

  Result<Rendering> render(std::size_t machine = 0) const {
    const Settings settings{.boot = std::make_shared<const BootSettings>(boot)};
    return render_layers(machines[machine], machines, settings,
                         find_image(boot.directory, "base").value(),
                         {folder / "head", folder / "home"});
  }

  // The names in an archive, as a node would unpack them.
  std::vector<std::string> packed(const Rendering& rendering, Secrets secrets) const {
    write("layers.tar", archive_layers(rendering, secrets).value());
    Result<RootReader> reader = RootReader::open(folder / "layers.tar");
    std::vector<std::string> paths;
    while (archive_entry* entry = reader.value().next().value()) {
      paths.emplace_back(::archive_entry_pathname(entry));
    }
    return paths;
  }
};

LayerEntry rendered_at(const Result<Rendering>& rendering, const std::string& path) {
  REQUIRE(test::refusal(rendering) == "(it was accepted)");
  const auto entry = std::ranges::find(rendering->entries, path, &LayerEntry::path);
  return entry == rendering->entries.end() ? LayerEntry{.layer = "none"} : *entry;
}

bool rendered_holds(const Result<Rendering>& rendering, const std::string& path,
                    std::string_view text) {
  return rendered_at(rendering, path).content.find(text) != std::string::npos;
}

bool has_ssh_keygen() { return std::filesystem::exists("/usr/bin/ssh-keygen"); }

TEST_CASE("a node comes up with the head's names, users, time and homes" *
          doctest::skip(!has_ssh_keygen())) {
  const ImageHead head;
  const Result<Rendering> files = head.render();
  CHECK(rendered_at(files, "etc/hostname").content == "n1\n");
  CHECK(rendered_holds(files, "etc/hosts", "localhost"));
  CHECK(rendered_holds(files, "etc/hosts", "10.1.0.12"));
  CHECK(rendered_holds(files, "etc/passwd", "\nsshd:x:100:"));
  CHECK(rendered_holds(files, "etc/passwd", "\nann:x:1500:"));
  CHECK_FALSE(rendered_holds(files, "etc/shadow", "$6$"));
  CHECK(rendered_at(files, "etc/shadow").mode == 0640);
  CHECK(rendered_holds(files, "etc/fstab", "10.1.0.1:/home /home nfs vers=4,hard 0 0\n"));
  CHECK(rendered_holds(files, "etc/systemd/timesyncd.conf.d/rota.conf", "NTP=10.1.0.1\n"));
  CHECK(rendered_holds(files, "root/.ssh/authorized_keys", "ssh-ed25519 AAAA root@head\n"));
  CHECK_FALSE(rendered_holds(files, "root/.ssh/authorized_keys", "private"));
}

TEST_CASE("users from SSSD need an image that has it" * doctest::skip(!has_ssh_keygen())) {
  ImageHead head;
  head.boot.users = UserSource::Sssd;
  CHECK_REFUSED(head.render(), "SSSD, which base@1 lacks");
  head.write("root/usr/sbin/sssd", "");
  head.import_root();
  CHECK_REFUSED(head.render(), "sssd.conf");
  head.write("head/sssd/sssd.conf", "[sssd]\n");
  const Result<Rendering> files = head.render();
  CHECK(rendered_at(files, "etc/sssd/sssd.conf").secret);
  CHECK(rendered_at(files, "etc/passwd").layer == "none");
}

TEST_CASE("a host key outlasts boots and a new address" * doctest::skip(!has_ssh_keygen())) {
  ImageHead head;
  const std::string key = "etc/ssh/ssh_host_ed25519_key";
  const Result<Rendering> first = head.render();
  CHECK(archive_layers(head.render().value(), Secrets::With).value() ==
        archive_layers(first.value(), Secrets::With).value());
  CHECK(rendered_at(head.render(1), key).content != rendered_at(first, key).content);
  head.machines[0].address = "10.1.0.21";
  const Result<Rendering> moved = head.render();
  CHECK(rendered_at(moved, key).content == rendered_at(first, key).content);
  CHECK(rendered_at(moved, key + "-cert.pub").content !=
        rendered_at(first, key + "-cert.pub").content);
}

TEST_CASE("what a user of the node could not read is secret" * doctest::skip(!has_ssh_keygen())) {
  const ImageHead head;
  head.lay("default/etc/motd", "hello");
  head.lay("default/etc/licence", "key", 0640);
  head.lay("default/etc/shadow", "root:$6$x:1::::::\n");
  head.lay("default/root/notes", "in a closed folder");
  const Rendering files = head.render().value();
  CHECK(head.packed(files, Secrets::Only) ==
        std::vector<std::string>{"etc/licence", "etc/shadow", "etc/ssh/ssh_host_ed25519_key",
                                 "root/notes"});
  const std::vector<std::string> open = head.packed(files, Secrets::Without);
  CHECK(open.size() + 4 == files.entries.size());
  CHECK(std::ranges::count(open, "etc/motd") == 1);
}

TEST_CASE("layers meet through the image's links, and leave its folders alone" *
          doctest::skip(!has_ssh_keygen())) {
  const ImageHead head;
  head.lay("default/usr/lib/site/x", "default");
  head.lay("class/gpu/lib/site/x", "gpu");
  head.lay("class/gpu/lib/site/x~", "an editor's");
  const Result<Rendering> files = head.render();
  CHECK(rendered_at(files, "usr/lib/site/x").content == "gpu");
  CHECK(rendered_at(files, "usr/lib/site").type == EntryType::Folder);
  for (const char* path : {"lib", "usr/lib", "etc", "usr/lib/site/x~"}) {
    CHECK(rendered_at(files, path).layer == "none");
  }
}

TEST_CASE("layers that contradict each other fail the boot" * doctest::skip(!has_ssh_keygen())) {
  ImageHead head;
  head.machines.push_back({.name = "n3"});
  head.lay("default/etc/site/x", "");
  head.lay("node/n1/etc/site", "");
  head.lay("node/n2/usr", "");
  head.lay("node/n3/etc/x", "");
  head.lay("node/n3/etc/x.tmpl", "");
  CHECK_REFUSED(head.render(0), "/etc/site is a folder in");
  CHECK_REFUSED(head.render(1), "/usr is a folder in the image");
  CHECK_REFUSED(head.render(2), "are both /etc/x");
  head.lay("nodes/n1/etc/x", "");
  CHECK_REFUSED(head.render(), "nodes is not a layer; name it node");
}

TEST_CASE("layers past the limit are refused unread") {
  const ImageHead head;
  head.lay("default/big", "");
  std::filesystem::resize_file(head.folder / "site/layers/default/big", std::uintmax_t{1} << 36U);
  CHECK_REFUSED(snapshot_layers(head.boot.layers, head.machines[0]), "pass 64 MiB");
}

TEST_CASE("a file that is half written is never served") {
  const ImageHead head;
  head.lay("default/motd", "");
  Result<os::Descriptor> writer = os::open_file(head.boot.layers + "/default/motd", O_WRONLY);
  REQUIRE(os::write_all(writer.value().get(), "first half, "));
  CHECK_REFUSED(snapshot_layers(head.boot.layers, head.machines[0], std::chrono::seconds{1}),
                "is still being changed");
  REQUIRE(os::write_all(writer->get(), "second half"));
  writer->reset();
  CHECK(snapshot_layers(head.boot.layers, head.machines[0]).value().at(0).content ==
        "first half, second half");
}

TEST_CASE("a change of several files under the folder's lock is seen whole") {
  const ImageHead head;
  head.lay("default/a", "old");
  head.lay("node/n1/b", "old");
  Result<os::Descriptor> lock = os::open_file(head.boot.layers, O_RDONLY);
  REQUIRE(::flock(lock.value().get(), LOCK_EX) == 0);
  head.lay("default/a", "new");
  CHECK_REFUSED(snapshot_layers(head.boot.layers, head.machines[0], std::chrono::seconds{1}),
                "is still being changed");
  head.lay("node/n1/b", "new");
  lock->reset();
  const auto entries = snapshot_layers(head.boot.layers, head.machines[0]);
  CHECK(entries.value().at(0).content + entries->at(1).content == "newnew");
}

TEST_CASE("layers that are swapped while they are read never mix") {
  const ImageHead head;
  constexpr int kFiles = 200;
  for (const char* set : {"one", "two"}) {
    for (int file = 0; file < kFiles; ++file) head.write(compose("{}/default/{}", set, file), set);
  }
  const std::string link = head.folder / "layers";
  std::filesystem::create_symlink("one", link);
  const std::jthread swapper{[&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      std::filesystem::create_symlink(turn % 2 == 0 ? "two" : "one", link + ".new");
      std::filesystem::rename(link + ".new", link);
      std::this_thread::sleep_for(std::chrono::milliseconds{turn % 40});
    }
  }};
  for (int boot = 0; boot < 20; ++boot) {
    const auto entries = snapshot_layers(link, head.machines[0], std::chrono::minutes{1});
    REQUIRE(test::refusal(entries) == "(it was accepted)");
    CHECK(std::ranges::count(*entries, entries->front().content, &LayerEntry::content) == kFiles);
  }
}

}  // namespace
}  // namespace rota::provision

#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "provision/hosts/directory.h"
#include "refusal.h"
#include "scratch_folder.h"

namespace rota::provision {
namespace {

TEST_CASE("Rota's block is replaced where it is, and the site's lines stay") {
  const std::string once = with_block("127.0.0.1 localhost", "10.1.0.1 n1\n") + "10.9.9.9 store\n";
  CHECK(block_of(once) == "10.1.0.1 n1\n");
  const std::string twice = with_block(once, "10.1.0.2 n2\n");
  CHECK(block_of(twice) == "10.1.0.2 n2\n");
  CHECK(twice.ends_with("10.9.9.9 store\n"));
  CHECK(with_block(twice, "") == "127.0.0.1 localhost\n10.9.9.9 store\n");
}

TEST_CASE("each of a host's clusters has a block of its own") {
  const std::string both = with_block(with_block("", "10.1.0.1 n1\n"), "10.2.0.1 p1\n", "other");
  CHECK(block_of(both) == "10.1.0.1 n1\n");
  CHECK(with_block(both, "") == with_block("", "10.2.0.1 p1\n", "other"));
  CHECK(block_of(with_block(both, "10.1.0.2 n2\n"), "other") == "10.2.0.1 p1\n");
}

TEST_CASE("a block that has lost its end takes none of the site's lines with it") {
  std::string file = with_block("", "10.1.0.1 n1\n");
  file = file.substr(0, file.find("# END")) + "10.9.9.9 store\n";
  CHECK(with_block(with_block(file, "10.1.0.2 n2\n"), "") == "10.1.0.1 n1\n10.9.9.9 store\n");
}

TEST_CASE("only people's accounts leave the head, and no password") {
  const test::ScratchFolder etc;
  REQUIRE(os::write_file(etc / "login.defs", "#UID_MIN 5\nUID_MIN\t\t 500\nSYS_UID_MIN 1\n"));
  REQUIRE(os::write_file(etc / "group", "root:x:0:\nsudo:x:27:ann\nphysics:HASH:3001:ann\n"));
  REQUIRE(os::write_file(etc / "shadow", "root:HASH:1:::::9:\nann:HASH:1:0:99999:7::20000:\n"));
  REQUIRE(os::write_file(etc / "passwd",
                         "root:x:0:0::/root:/bin/sh\nann:HASH:500:100:Ann:/home/ann:/bin/sh\n"
                         "nobody:x:65534:65534::/:/bin/false\n+::::::\n"));
  CHECK(read_ordinary_accounts(etc / ".").value() ==
        Accounts{"ann:x:500:100:Ann:/home/ann:/bin/sh\n", "physics:x:3001:ann\n",
                 "ann:*::::::20000:\n"});
  REQUIRE(os::write_file(etc / "passwd", ""));
  CHECK_REFUSED(read_ordinary_accounts(etc / "."), "passwd is empty");
}

AccountFiles host_with_ann() {
  return {.passwd = "root:x:0:0::/root:/bin/sh\nlocal:x:1000:1000::/l:/bin/sh\nann:x:2001:9::/a:\n",
          .group = "sudo:x:27:local,ann\n",
          .shadow = "root:ROOT:1::::::\nann:OWN:1::::::\n",
          .gshadow = "sudo:*::local,ann\n"};
}

Accounts head_with_two() {
  return {"ann:x:2001:9::/home/ann:/bin/sh\nbob:x:2002:9::/home/bob:/bin/sh\n",
          "physics:x:3001:ann,bob\n", "bob:*::::::20000:\n"};
}

TEST_CASE("a host gets the head's accounts, and keeps its own and its passwords") {
  const MergedAccounts merged = merge_accounts(host_with_ann(), head_with_two());
  CHECK(merged.clashes.empty());
  CHECK(merged.files.passwd ==
        "root:x:0:0::/root:/bin/sh\nlocal:x:1000:1000::/l:/bin/sh\n" + head_with_two().passwd);
  CHECK(merged.files.shadow == "root:ROOT:1::::::\nann:OWN:1::::::\nbob:*::::::20000:\n");
  CHECK(merged.files.group == "sudo:x:27:local,ann\nphysics:x:3001:ann,bob\n");
  CHECK(merged.files.gshadow == "sudo:*::local,ann\nphysics:!::ann,bob\n");
  CHECK(merge_accounts(merged.files, head_with_two()).files == merged.files);
}

TEST_CASE("what the head deletes goes, also from the host's own groups") {
  CHECK(merge_accounts(merge_accounts(host_with_ann(), head_with_two()).files, {}).files ==
        AccountFiles{.passwd = "root:x:0:0::/root:/bin/sh\nlocal:x:1000:1000::/l:/bin/sh\n",
                     .group = "sudo:x:27:local\n",
                     .shadow = "root:ROOT:1::::::\n",
                     .gshadow = "sudo:*::local\n"});
}

TEST_CASE("a user whom the head renames or renumbers is followed") {
  const std::string passwd = "ann:x:2005:9::/home/ann:/bin/sh\nrob:x:2002:9::/home/rob:/bin/sh\n";
  const MergedAccounts merged =
      merge_accounts(merge_accounts(host_with_ann(), head_with_two()).files, {passwd});
  CHECK(merged.clashes.empty());
  CHECK(merged.files.passwd.ends_with("/l:/bin/sh\n" + passwd));
}

TEST_CASE("an account of the head's never takes the name or the id of a host's own") {
  const MergedAccounts merged = merge_accounts(
      host_with_ann(), {"cyd:x:1000:9::/c:/bin/sh\nroot:x:2009:9::/r:/bin/sh\n", "sudo:x:3000:\n"});
  CHECK(merged.files == host_with_ann());
  REQUIRE(merged.clashes.size() == 3);
  CHECK(merged.clashes[0].find("its own user local (1000)") != std::string::npos);
}

TEST_CASE("an update keeps modes and links, and a second one changes nothing") {
  const test::ScratchFolder etc;
  REQUIRE(os::write_file(etc / "shadow", "root:*:1::::::\n"));
  REQUIRE(::chmod((etc / "shadow").c_str(), 0640) == 0);
  REQUIRE(os::write_file(etc / "real-hosts", "127.0.0.1 localhost\n"));
  REQUIRE(::symlink("real-hosts", (etc / "hosts").c_str()) == 0);
  const HostUpdate update{"10.1.0.1 n1\n", "n1 ssh-ed25519 AAAA\n", head_with_two()};
  CHECK(apply_update(update, etc / ".").value().changed ==
        std::vector<std::string>{"group", "shadow", "passwd", kLedgerName, "hosts"});
  CHECK(block_of(os::read_file(etc / "real-hosts").value()) == update.hosts);
  CHECK(std::filesystem::status(etc / "shadow").permissions() == std::filesystem::perms{0640});
  CHECK(apply_update(update, etc / ".").value().changed.empty());
}

TEST_CASE("a host that is away keeps its address and key, and a removed one loses both") {
  HostDirectory first{{}};
  first.set_hosts({{"10.1.0.1", "n1"}, {"10.1.0.2", "n2"}, {"10.7.7.7", "n1"}});
  first.set_keys("n1", {"ssh-rsa AAAAr root@n1\n", "ssh-ed25519 AAAAe root@n1\n"});
  first.set_keys("n2", {"ssh-rsa AAAA2\n"});
  HostDirectory restarted{first.blocks()};
  restarted.set_hosts({{"", "n1"}});
  CHECK(restarted.blocks() == HostUpdate{"10.1.0.1 n1\n", "n1,10.1.0.1 ssh-ed25519 AAAAe\n"});
}

TEST_CASE("a host cannot give a key for another") {
  HostDirectory directory{{}};
  directory.set_hosts({{"", "n1"}});
  directory.set_keys("n1", {"ssh-rsa AAAA1\nhead ssh-rsa AAAA2", "@cert-authority * ssh-rsa AAAA"});
  CHECK(directory.blocks().known_hosts.empty());
}

}  // namespace
}  // namespace rota::provision

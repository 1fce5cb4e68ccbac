#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "os/files.h"
#include "os/processes.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::os {
namespace {

struct Folder {
  Folder() { REQUIRE(::mkdtemp(path.data()) != nullptr); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }
  std::string path = std::filesystem::temp_directory_path() / "rota-os-XXXXXX";
};

TEST_CASE("a program's name cannot pass for its status") {
  const auto status =
      parse_process_status("7 (a) Z 1 (b) S 42 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5");
  REQUIRE(status);
  CHECK(status->parent == 42);
  CHECK(!status->dead);
  CHECK(!parse_process_status("7 (cut) S 42"));
}

TEST_CASE("a zombie with a thread left is alive") {
  CHECK(parse_process_status("7 (a) Z 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5")->dead);
  CHECK(!parse_process_status("7 (a) Z 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 2 0 5")->dead);
}

TEST_CASE("a spawned program has the descriptors and environment that it was given") {
  Pipe in = *make_pipe();
  Pipe out = *make_pipe();
  const pid_t child = *spawn({.program = "sh",
                              .arguments = {"sh", "-c", "read word; echo $word $NAME >&3; exit 5"},
                              .environment = {{"NAME=value"}},
                              .descriptors = {in.read_end.get(), -1, -1, out.write_end.get()}});
  out.write_end.reset();
  CHECK(children_of(::getpid()) == std::vector<pid_t>{child});
  CHECK(!wait_for(child, Duration{1}));
  REQUIRE(write_all(in.write_end.get(), "word\n"));
  CHECK(*read_all(out.read_end.get()) == "word value\n");
  CHECK(wait_for(child, std::chrono::minutes{1}) == ExitStatus{.code = 5});
}

TEST_CASE("a socket takes connections exactly while it is open, at a path of any length") {
  const Folder folder;
  const std::string deep = folder.path + "/" + std::string(200, 'd');
  REQUIRE(make_directories(deep));
  const std::string path = deep + "/socket";
  CHECK(connect_to(path).error().kind == ErrorKind::WrongState);
  Descriptor listener = *listen_privately(path);
  CHECK((std::filesystem::status(path).permissions() & ~std::filesystem::perms::owner_all) ==
        std::filesystem::perms::none);
  CHECK(connect_to(path));
  listener.reset();
  CHECK(connect_to(path).error().kind == ErrorKind::WrongState);
  CHECK(listen_privately(path));
}

TEST_CASE("a lock has one holder") {
  const Folder folder;
  Descriptor held = *lock_file(folder.path + "/lock");
  CHECK(lock_file(folder.path + "/lock").error().kind == ErrorKind::WrongState);
  held.reset();
  CHECK(lock_file(folder.path + "/lock"));
}

}  // namespace
}  // namespace rota::os

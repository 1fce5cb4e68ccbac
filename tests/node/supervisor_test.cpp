#include <doctest/doctest.h>

#include "node/batch_script.h"
#include "node/supervisor_messages.h"
#include "os/files.h"

namespace rota::node {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("the #! line is read as the kernel reads it") {
  CHECK(script_interpreter("#!/bin/bash\necho") == Words{"/bin/bash"});
  CHECK(script_interpreter("#! /usr/bin/env  -S python3 -u \n") ==
        Words{"/usr/bin/env", "-S python3 -u"});
  CHECK(script_interpreter("#!\necho") == Words{"/bin/sh"});
  CHECK(script_interpreter("echo") == Words{"/bin/sh"});
}

TEST_CASE("only the owner and root may start steps, and a compute node only in its own jobs") {
  const wire::Launch launch{.job = {.owner = {UserId{1000}}}, .node_names = {"n1", "n2"}};
  CHECK(check_visit({.user = UserId{1000}}, launch));
  CHECK(check_visit({.user = UserId{0}}, launch));
  CHECK(check_visit({.user = UserId{1000}, .compute_node = "n2"}, launch));
  CHECK(check_visit({.user = UserId{1001}}, launch).error().kind == ErrorKind::Denied);
  CHECK(!check_visit({.user = UserId{1000}, .compute_node = "n3"}, launch));
  CHECK(!check_visit({.user = UserId{0}, .compute_node = "n3"}, launch));
}

TEST_CASE("a record stays within a page, and an unreadable one has not started") {
  const os::Descriptor file = *os::memory_file("record");
  CHECK(!read_record(file.get()).began());
  REQUIRE(write_record(file.get(),
                       {ProcessMark{7}, true, RunOutcome{.message = std::string(9000, 'x')}}));
  CHECK(os::read_all(file.get())->size() < 4096);
  CHECK(read_record(file.get()).mark == ProcessMark{7});
  CHECK(read_record(file.get()).outcome);
}

TEST_CASE("a record that replaces a longer one has nothing of it") {
  const os::Descriptor file = *os::memory_file("record");
  REQUIRE(write_record(file.get(), {ProcessMark{7}, true, RunOutcome{.message = "ended"}}));
  REQUIRE(write_record(file.get(), {.run = {JobId{2}}}));
  CHECK(read_record(file.get()).run.job == JobId{2});
  CHECK(!read_record(file.get()).began());
}

TEST_CASE("a visit to the seat's last run does not get into its next") {
  const wire::Launch launch{.job = {.id = JobId{2}}};
  CHECK(check_visit({.run = {JobId{2}}}, launch));
  CHECK(check_visit({.run = {JobId{1}}}, launch).error().kind == ErrorKind::WrongState);
}

}  // namespace
}  // namespace rota::node

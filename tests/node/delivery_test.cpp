#include <doctest/doctest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "node/delivery_rights.h"
#include "node/delivery_sinks.h"
#include "os/files.h"
#include "scratch_folder.h"

namespace rota::node {
namespace {

const Consignment kClaim{.run = {JobId{7}, Attempt{0}}, .owner = {UserId{1000}, 1000, "ann"}};

JobView staged_job() {
  JobView view{.job = {.id = JobId{7}, .owner = kClaim.owner, .submit_node = "login"},
               .node_names = {"n1", "n2"}};
  view.job.spec = std::make_shared<JobSpec>(JobSpec{.directory = "/home/ann",
                                                    .output = "%j.%N",
                                                    .no_shared_files = true,
                                                    .stage_out = {"results", "*/%j.log"}});
  return view;
}

TEST_CASE("only the node that ran a job's script may deliver, and only to its submitting host") {
  JobView view = staged_job();
  CHECK(DeliveryRights::check(view, kClaim, "n1", "login", false));
  CHECK(!DeliveryRights::check(view, kClaim, "n2", "login", false));
  CHECK(!DeliveryRights::check(view, kClaim, "n1", "head", false));
  Consignment as_root = kClaim;
  as_root.owner.uid = UserId{0};
  CHECK(!DeliveryRights::check(view, as_root, "n1", "login", true));

  view.job.attempt = Attempt{1};
  CHECK(!DeliveryRights::check(view, kClaim, "n1", "login", false));
  CHECK(!DeliveryRights::check(view, kClaim, "n1", "login", true).value().truncates());

  view.job.spec = std::make_shared<JobSpec>();
  CHECK(!DeliveryRights::check(view, kClaim, "n1", "login", true));
}

TEST_CASE("a node may write only what the job's record names") {
  const auto rights = DeliveryRights::check(staged_job(), kClaim, "n1", "login", false).value();
  CHECK(rights.stream_path(JobStream::Error) == "/home/ann/7.n1");
  CHECK(rights.file_path({"results/a/.b", S_IFREG}).value() == "/home/ann/results/a/.b");
  CHECK(rights.file_path({"logs", S_IFDIR}));
  CHECK(rights.file_path({"logs/7.log", S_IFREG}));
  for (const char* name :
       {"", "logs", "logs/8.log", ".ssh/7.log", "results/../.profile", "/results", "../7.log"}) {
    CAPTURE(name);
    CHECK(!rights.file_path({name, S_IFREG}));
  }
}

struct Receiving {
  test::ScratchFolder folder;
  std::string path = folder / "out";

  // Sends what the receiver says that it lacks of `whole`.
  void round(std::string_view whole, bool killed) const {
    Receipt receipt = Receipt::open(folder / ".", kClaim, "n1").value();
    const DeliverySinkPtr sink = open_stream_sink(path, true, receipt, JobStream::Output).value();
    const bool written = sink->write(whole.substr(sink->extent().size)).has_value();
    if (killed) ::_exit(0);
    CHECK(written);
    CHECK(sink->close());
  }

  // The courier dies with the file holding only `size` bytes, and before it has told the receipt.
  void killed_round(std::string_view whole, off_t size) const {
    const pid_t child = ::fork();
    if (child == 0) round(whole, true);
    ::waitpid(child, nullptr, 0);
    REQUIRE(::truncate(path.c_str(), size) == 0);
  }

  std::string text() const { return os::read_file(path).value(); }
};

TEST_CASE("a stream is neither doubled nor cut, wherever its courier dies") {
  for (off_t size = 4; size <= 14; ++size) {
    const Receiving host;
    host.round("one\n", false);
    host.killed_round("one\ntwo\nthree\n", size);
    host.round("one\ntwo\nthree\nfour\n", false);
    CHECK(host.text() == "one\ntwo\nthree\nfour\n");
  }
}

TEST_CASE("another job's line is not taken for the rest of an interrupted stream") {
  const Receiving host;
  host.killed_round("task 1 a\ntask 1 b\n", 9);
  REQUIRE(os::write_file(host.path, host.text() + "task 2 a\n"));
  host.round("task 1 a\ntask 1 b\n", false);
  CHECK(host.text() == "task 1 a\ntask 2 a\ntask 1 b\n");
}

TEST_CASE("a staged-out file resumes, and appears only when it is whole") {
  const Receiving host;
  CHECK(open_file_sink(host.path, 04755, kClaim.run).value()->write("half"));
  CHECK(!os::read_file(host.path));
  const DeliverySinkPtr sink = open_file_sink(host.path, 04755, kClaim.run).value();
  CHECK(sink->extent().size == 4);
  CHECK(sink->write(" and half"));
  CHECK(sink->close());
  CHECK(host.text() == "half and half");
  struct stat status {};
  REQUIRE(::stat(host.path.c_str(), &status) == 0);
  CHECK((status.st_mode & ALLPERMS) == 0755);
}

}  // namespace
}  // namespace rota::node

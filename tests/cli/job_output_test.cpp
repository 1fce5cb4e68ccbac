#include "cli/job_output.h"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "os/files.h"

namespace rota::cli {
namespace {

// A running job, and the file that it is about to truncate.
struct InheritedOutput {
  os::Descriptor file = os::memory_file("out").value();
  std::string path = compose("/proc/self/fd/{}", file.get());
  Time written = std::chrono::floor<std::chrono::seconds>(wall_clock());
  Job job{.spec = std::make_shared<JobSpec>(), .state = JobState::Running};

  explicit InheritedOutput(Duration age) {
    REQUIRE(os::write_all(file.get(), "a line\n"));
    const timespec stamp{.tv_sec = std::chrono::system_clock::to_time_t(written)};
    REQUIRE(::futimens(file.get(), std::array{stamp, stamp}.data()) == 0);
    job.start = written + age;
  }

  std::string shown(Duration patience) const {
    std::string text;
    FileTail tail;
    static_cast<void>(tail.drain(path, output_written_since(job, path, patience),
                                 [&text](std::string_view piece) { text += piece; }));
    return text;
  }
};

TEST_CASE("what was written well before a job's start is not its output") {
  CHECK(InheritedOutput{Duration{500}}.shown(std::chrono::hours{1}).empty());
}

TEST_CASE("what was written just before a job's start is not shown while the job may truncate it") {
  const InheritedOutput output{Duration{3}};
  const std::jthread job{[&output] {
    std::this_thread::sleep_for(Duration{50});
    CHECK(::ftruncate(output.file.get(), 0) == 0);
  }};
  CHECK(output.shown(std::chrono::minutes{1}).empty());
}

TEST_CASE("output that a lagging clock stamped before the job's start is shown in the end") {
  CHECK(InheritedOutput{Duration{3}}.shown(Duration{20}) == "a line\n");
}

}  // namespace
}  // namespace rota::cli

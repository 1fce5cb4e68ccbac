// Job ids, dependencies and file patterns.
#include "model/dependency.h"
#include "model/file_pattern.h"
#include "model/job_ref.h"
#include "property.h"
#include "refusal.h"

namespace rota {
namespace {

std::string rewritten_ref(std::string_view text) {
  return format_job_ref(parse_job_ref(text).value());
}

std::string rewritten_dependency(std::string_view text) {
  return format_dependency(parse_dependency(text).value());
}

Job job_named(const std::string& name) {
  return {.id = JobId{812},
          .owner = {.name = "ann"},
          .spec = std::make_shared<JobSpec>(JobSpec{.name = name, .directory = "/home/100%j"})};
}

TEST_CASE("a job is named by its id, with or without tasks") {
  CHECK(rewritten_ref("812") == "812");
  CHECK(rewritten_ref("812_0") == "812_0");
  CHECK(rewritten_ref("812_[9,1-5]") == "812_[1-5,9]");
  CHECK(rewritten_ref("812_[5-99%4]") == "812_[5-99]");
  CHECK(rewritten_ref("812_*") == "812");
  for (const char* text : {"", "0", "-1", "job", "812.0", "_3", "9223372036854775808"}) {
    CHECK_REFUSED(parse_job_ref(text), "is not a job id");
  }
  CHECK_REFUSED(parse_job_ref("812_"), "in the job id '812_'");
}

TEST_CASE("dependencies have Slurm's syntax") {
  CHECK(rewritten_dependency("afterok:1:2,afterany:3_4") == "afterok:1,afterok:2,afterany:3_4");
  CHECK(rewritten_dependency("AfterNotOK:1?aftercorr:2_*") == "afternotok:1?aftercorr:2");
  CHECK(rewritten_dependency("7,singleton") == "afterany:7,singleton");
  CHECK(parse_dependency("after:1+10").value().conditions.at(0).delay == std::chrono::minutes{10});
  CHECK(parse_dependency("") == Dependency{});
}

TEST_CASE("a bad dependency is refused with its cure") {
  CHECK_REFUSED(parse_dependency("afterokk:1"), "did you mean afterok?");
  CHECK_REFUSED(parse_dependency("afterok:"), "is a shell variable empty?");
  CHECK_REFUSED(parse_dependency("afterok:1,"), "a job id is missing");
  CHECK_REFUSED(parse_dependency("afterok"), "afterok:812");
  CHECK_REFUSED(parse_dependency("afterok:1,afterok:2?afterok:3"), "use only one");
  CHECK_REFUSED(parse_dependency("afterok:1+5"), "only 'after' takes a delay");
  CHECK_REFUSED(parse_dependency("singleton:1"), "write it alone");
  CHECK_REFUSED(parse_dependency("afterok:1_[1-3]"), "1_1:1_3");
  std::string many = "afterok";
  for (int job = 1; job <= 10'000; ++job) many += compose(":{}", job);
  CHECK(parse_dependency(many));
  CHECK_REFUSED(parse_dependency(many + ":1"), "more than 10000 jobs");
}

TEST_CASE("a printed dependency reads back") {
  test::check_property([] {
    Dependency dependency;
    for (int left = test::any_between(0, 5); left > 0; --left) {
      Condition& condition = dependency.conditions.emplace_back();
      condition.kind = static_cast<DependencyKind>(test::any_between(0, 5));
      if (condition.kind == DependencyKind::Singleton) continue;
      condition.job = JobId{test::any_between(1U, 1'000'000U)};
      if (test::any_between(0, 1) == 1) condition.task = test::any_between(0U, 99U);
      if (condition.kind != DependencyKind::After) continue;
      condition.delay = std::chrono::seconds{30 * test::any_between(0, 9)};
    }
    dependency.any = dependency.conditions.size() > 1 && test::any_between(0, 1) == 1;
    RC_ASSERT(parse_dependency(format_dependency(dependency)) == dependency);
  });
}

TEST_CASE("a file pattern has Slurm's fields") {
  Job job = job_named("relax");
  const PatternPlace step{.node = "n3", .node_index = 2, .task = 5, .step = 1};
  CHECK(job_label(job) == "812");
  CHECK(expand_file_pattern("/%u/%x-%j-%J-%s", job, {}) == "/ann/relax-812-812-batch");
  CHECK(expand_file_pattern("/%J-%s-%N-%n-%t", job, step) == "/812.1-1-n3-2-5");
  CHECK(expand_file_pattern("/%A_%a", job, {}) == "/812_4294967294");
  CHECK(expand_file_pattern("/%5j-%2t-%9u-%99n", job, step) == "/00812-05-ann-0000000002");
  job.task = ArrayTask{JobId{800}, 7};
  CHECK(job_label(job) == "800_7");
  CHECK(expand_file_pattern("/%A_%3a-%j", job, {}) == "/800_007-812");
}

TEST_CASE("what is not a field stays as it was typed") {
  const Job job = job_named("relax");
  CHECK(expand_file_pattern("/%%j-%q-%4-%", job, {}) == "/%j-%q-%4-%");
  CHECK(expand_file_pattern(R"(/a\%j\\%x)", job, {}) == R"(/a%j\%x)");
  CHECK(expand_file_pattern("", job, {}) == "/dev/null");
}

TEST_CASE("a job's name and directory are text, never patterns") {
  CHECK(expand_file_pattern("%x.out", job_named("%j\\%x"), {}) == "/home/100%j/%j\\%x.out");
  CHECK(expand_file_pattern("%x", job_named("/etc/x"), {}) == "/home/100%j//etc/x");
}

}  // namespace
}  // namespace rota

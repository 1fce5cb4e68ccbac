#include "local_zone.h"
#include "refusal.h"
#include "sim/trace_file.h"

namespace rota::sim {
namespace {

constexpr std::string_view kMonth =
    "JobID|User|Submit|Start|End|Timelimit|NNodes|State\n"
    "7|ann|2026-03-01T10:00:00|2026-03-01T10:00:05|2026-03-01T10:10:05|01:00:00|2|COMPLETED\n"
    "7.batch||2026-03-01T10:00:05|2026-03-01T10:00:05|2026-03-01T10:10:05||1|COMPLETED\n"
    "8_1|bob|2026-03-01T10:01:00|2026-03-01T10:02:00|2026-03-01T10:07:09|05:00|3|TIMEOUT\n"
    "9|ann|2026-03-01T10:02:00|2026-03-01T10:10:05|2026-03-02T10:10:05|UNLIMITED|4|FAILED\n"
    "10|bob|2026-03-01T10:03:00|None|2026-03-01T10:04:00|Partition_Limit|1|CANCELLED by 1001\n"
    "11|bob|2026-03-01T10:04:00|2026-03-01T11:00:00|Unknown|1-00:00:00|1|RUNNING\n"
    "12_[1-9%2]|bob|2026-03-01T10:05:00|Unknown|Unknown|10:00|1-4|PENDING\n";
constexpr std::string_view kSacctJobs = "7@0:600/3600x2 8_1@60:300/300x3 9@120:86400/86400x4";

TEST_CASE("sacct's steps are left out, and jobs that did not run to an end are counted") {
  const Result<Trace> trace = read_bytes(kMonth);
  CHECK(jobs_of(trace) == kSacctJobs);
  CHECK(trace.value().skipped == 3);
  CHECK(has_remark(*trace, "skipped 2 jobs that never ran (the first on line 6)"));
  CHECK(has_remark(*trace, "skipped 1 job that had not ended (line 7)"));
  CHECK(has_remark(*trace, "1 job with no limit"));
  CHECK(has_remark(*trace, "times count from the first submission"));
}

TEST_CASE("exports that overlap can be joined") {
  CHECK(jobs_in(std::string{kMonth}.append(kMonth)) == kSacctJobs);
}

TEST_CASE("without --nodes the machine is the most that was in use at once") {
  const Trace trace = read_bytes(kMonth, std::nullopt).value();
  CHECK(trace.nodes == 5);
  CHECK(has_remark(trace, "assuming 5 nodes, the most in use at once"));
}

TEST_CASE("any of sacct's spellings will do, in any order") {
  for (const char* text : {
           "alloccpus|timelimitraw|elapsedraw|submit|jobidraw|\n2|60|600|1772359200|7|\n",
           "$ sacct -P -o JobID,Submit,Elapsed,Timelimit,NCPUS,ReqNodes\n"
           "JobID|Submit|Elapsed|Timelimit|NCPUS|ReqNodes\n"
           "7|2026-03-01T10:00:00|00:10:00|01:00:00|64|2\n",
           "JobID|JobName|Submit|Elapsed|Timelimit|AllocNodes\n"
           "7|\"a|b|2026-03-01T10:00:00|10:00|1:00:00|2\n",
           "JobID,Submit,Elapsed,Timelimit,NNodes\n7,2026-03-01 10:00,0:10:00,1:00:00,2\n",
       }) {
    CHECK(jobs_in(text) == "7@0:600/3600x2");
  }
  CHECK(jobs_of(read_bytes("JobID|Submit|Elapsed|Timelimit|NNodes\n7|2026-03-01|1:00|1:00|1.50K",
                           2000)) == "7@0:60/60x1536");
}

TEST_CASE("a job that runs while summer time ends keeps its length") {
  const test::LocalZone zone{test::kStockholm};
  CHECK(jobs_in("JobID|Submit|Start|End|Timelimit|NNodes\n"
                "1|2026-10-25T01:00:00|2026-10-25T01:00:00|2026-10-25T04:00:00|5:00:00|1\n"
                "2|2026-10-25T01:00:00|2026-10-25T02:50:00|2026-10-25T02:10:00|5:00:00|1\n") ==
        "1@0:14400/18000x1 2@0:1200/18000x1");
}

TEST_CASE("output that will not do is refused with the command that makes the right one") {
  const Result<Trace> plain = read_bytes("JobID|JobName|Partition|Account|AllocCPUS|State\n");
  CHECK_REFUSED(plain, "no column Submit, Elapsed, Timelimit; make it with: sacct -a -X -P");
  CHECK_REFUSED(read_bytes("JobID     JobName  AllocCPUS      State\n---- ---\n"), "needs -P");
  CHECK_REFUSED(read_bytes("7|ann|2026-03-01T10:00:00\n"), "and its header");
}

TEST_CASE("a bad sacct row is named by line") {
  const std::string header = "JobID|Submit|Start|End|Timelimit|NNodes\n";
  CHECK_REFUSED(read_bytes(header + "1|10:00:00|2026-03-01|2026-03-02|1:00|1"),
                "line 2: Submit '10:00:00' is not a date");
  CHECK_REFUSED(read_bytes(header + "1|2026-03-01|2026-03-02|2026-03-01|1:00|1"),
                "line 2: End '2026-03-01' does not fit the start");
}

}  // namespace
}  // namespace rota::sim

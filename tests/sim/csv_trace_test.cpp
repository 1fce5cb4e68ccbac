#include "local_zone.h"
#include "refusal.h"
#include "sim/trace_file.h"

namespace rota::sim {
namespace {

Result<Trace> read_rows(const std::string& rows) {
  return read_bytes("submit\truntime\tnodes\n" + rows);
}

TEST_CASE("three columns are enough: ids count rows and the limit is the run time") {
  CHECK(jobs_in("submit,runtime,nodes\n0,60,2\n5,0,1\n5,0.5,1\n") == "1@0:60/60x2 3@5:0.5/0.5x1");
}

TEST_CASE("optional columns may be empty, and a run time is capped at its limit") {
  CHECK(jobs_in("id,submit,runtime,nodes,limit,mode\na,0,60,2,45,Shared\nb,0,60,2,,\n") ==
        "a@0:45/45x2s b@0:60/60x2");
}

TEST_CASE("rows are sorted by submission, and ties keep their order") {
  CHECK(jobs_of(read_rows("9\t1\t1\n2\t1\t1\n2\t1\t1\n")) == "2@2:1/1x1 3@2:1/1x1 1@9:1/1x1");
}

TEST_CASE("tables as people save them give the same jobs") {
  for (const char* text : {
           "Nodes ; Run_Time ; Submit Time\n2 ; 90 ; 1200\n;;\n",
           "\"submit\",\"runtime\",\"nodes\"\n\"1200\", \"90\", \"2\"\n",
           "Jobs of March\nuser,ann\n\nsubmit,runtime,nodes,\n\n# one job\n1200,90,2,\n",
           "sep=;\nsubmit;runtime;nodes\n1\u00a0200;90,0;2,0\n",
           ";submit;runtime;nodes\n0;1.200,0;1,5m;2\nTotal;;90;2\n",
           "submit (min),runtime_hours,nodes\n20,0.025,2\n",
           "submit,runtime,nodes\n0:20:00,1m30s,2\nsubmit,runtime,nodes\n",
           "submit,runtime,nodes,note\n1.2e3,90 s,2,\"a, \"\"b\"\"\nc\"\n",
           "```\n| submit | runtime | nodes |\n|---|---|---|\n| 1200 | 1:30 | 2 |\n```\n",
       }) {
    CHECK(jobs_in(text) == "1@1200:90/90x2");
  }
}

TEST_CASE("dates count from the first submission, across the end of summer time") {
  const test::LocalZone zone{test::kStockholm};
  const Result<Trace> trace = read_rows(
      "2026-10-25 04:00\t1\t1\n2026/10/25 01:00:00\t1\t1\n25.10.2026 01:00:30\t1\t1\n"
      "2026-10-25T00:00:00Z\t1\t1\n");
  CHECK(jobs_of(trace) == "2@0:1/1x1 3@30:1/1x1 4@3600:1/1x1 1@14400:1/1x1");
  CHECK(has_remark(trace.value(), "first submission, 2026-10-24T23:00:00Z"));
}

TEST_CASE("a value with two readings is refused with both") {
  CHECK_REFUSED(read_rows("1,080\t1\t1"), "line 2: submit '1,080' could be thousands");
  CHECK_REFUSED(read_bytes("submit;runtime;nodes\n0;1.080;1"), "write 1080 or 1.0800");
  CHECK(jobs_of(read_rows("1,234,567\t1.080\t1")) == "1@1234567:1.08/1.08x1");
  CHECK_REFUSED(read_rows("01/02/2026 10:00\t1\t1"), "YYYY-MM-DD");
  CHECK_REFUSED(read_rows("8:03\t1\t1"), "write 8:03:00 or 0:8:03");
  CHECK_REFUSED(read_rows("0\t1\t1\n2026-01-01\t1\t1"), "line 3: submit '2026-01-01' is a date");
}

TEST_CASE("what spreadsheets do to dates, ids and names is noticed") {
  const Result<Trace> trace =
      read_bytes("id,user,submit,runtime,nodes\n7.0,Ann,46085.25,1,1\n8.0,ann,46086,1,1\n");
  CHECK(jobs_of(trace) == "7@46085.25:1/1x1 8@46086:1/1x1");
  CHECK(has_remark(trace.value(), "name the column 'submit (days)'"));
  CHECK(trace->jobs.at(0).user == trace->jobs.at(1).user);
}

TEST_CASE("a bad CSV row is named by line, column and value") {
  CHECK_REFUSED(read_rows("0\t1\t1\n\n0\t1,2,3\t1"), "line 4: runtime '1,2,3' is not a duration");
  CHECK_REFUSED(read_rows("0\t-5\t1"), "runtime '-5' is negative");
  CHECK_REFUSED(read_rows("\t1\t1"), "submit is empty");
  CHECK_REFUSED(read_rows("inf\t1\t1"), "submit 'inf' is not a time");
  CHECK_REFUSED(read_rows("0\t1\t1.5"), "nodes '1.5' is not a whole number");
  CHECK_REFUSED(read_rows("0\t1"), "2 fields where the header has 3");
  CHECK_REFUSED(read_rows("0\t1\t1\t1"), "4 fields where the header has 3");
  CHECK_REFUSED(read_rows("\"0\t1\t1\n0\t1\t1"), "line 2: a quote is never closed");
  CHECK_REFUSED(read_bytes("submit,runtime,nodes,mode\n0,1,1,both"), "exclusive or shared");
}

TEST_CASE("values that could overflow are refused") {
  CHECK_REFUSED(read_rows("1e19\t1\t1"), "submit '1e19' is too large");
  CHECK_REFUSED(read_rows("0\t9223372036854775807\t1"), "too large");
  CHECK_REFUSED(read_rows("0\t1\t4294967297"), "nodes '4294967297'");
  std::string decades;
  for (int row = 0; row < 30'000; ++row) decades += "0\t3650d\t1\n";
  CHECK_REFUSED(read_rows(decades), "replay it in parts");
}

TEST_CASE("a header's mistakes are pointed out") {
  CHECK_REFUSED(read_bytes("submit,runtime,cpus\n"), "no column nodes; add it, or rename one of");
  CHECK_REFUSED(read_bytes("submit,runtime,nodes,Nodes\n"), "two columns are named 'Nodes'");
  CHECK(has_remark(read_bytes("submit,runtime,nodes,limt\n0,1,1,9").value(), "ignoring 'limt'"));
}

TEST_CASE("without --nodes the machine is as wide as the widest job, and that is said") {
  const Trace trace = read_bytes("submit,runtime,nodes\n0,1,3\n0,1,5\n", std::nullopt).value();
  CHECK(trace.nodes == 5);
  CHECK(has_remark(trace, "assuming 5 nodes"));
}

}  // namespace
}  // namespace rota::sim

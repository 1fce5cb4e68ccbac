#include "refusal.h"
#include "sim/trace_file.h"

namespace rota::sim {
namespace {

struct Row {
  std::string id = "1";
  std::string submit = "0";
  std::string runtime = "60";
  std::string allocated = "1";
  std::string requested = "2";
  std::string limit = "100";
  std::string user = "7";
};

std::string swf(std::initializer_list<Row> rows) {
  std::string text = "; Note: id, submit, runtime\n; MaxProcs: 4 (batch)\n";
  for (const Row& row : rows) {
    text += compose(" {}\t{} 9 {} {} -1 -1 {} {} -1 1 {} 1 -1 -1 -1 -1 -1\n", row.id, row.submit,
                    row.runtime, row.allocated, row.requested, row.limit, row.user);
  }
  return text;
}

TEST_CASE("SWF takes the requested processors, or else the allocated, and caps the run time") {
  CHECK(jobs_in(swf({{}, {.id = "2", .runtime = "150.00", .requested = "-1"}})) ==
        "1@0:60/100x2 2@0:100/100x1");
}

TEST_CASE("the header sizes the machine unless --nodes does") {
  const std::string text = swf({{}, {.requested = "6"}});
  CHECK(read_bytes(text, std::nullopt).value().nodes == 4);
  CHECK(read_bytes(text, std::nullopt).value().skipped == 1);
  CHECK(read_bytes(text, 6).value().skipped == 0);
  CHECK_REFUSED(read_bytes("; MaxProcs: many\n", std::nullopt), "line 1: MaxProcs 'many'");
}

TEST_CASE("jobs that cannot be replayed are skipped, counted and pointed to") {
  const Trace trace = read_bytes(swf({{},
                                      {.runtime = "0"},
                                      {.runtime = "-1"},
                                      {.limit = "-1"},
                                      {.allocated = "0", .requested = "-1"},
                                      {.requested = "9"}}))
                          .value();
  CHECK(trace.jobs.size() == 1);
  CHECK(trace.skipped == 5);
  CHECK(has_remark(trace, "skipped 2 jobs with no run time (the first on line 4)"));
  CHECK(has_remark(trace, "skipped 1 job wider than the machine's 8 nodes (line 8)"));
  CHECK_REFUSED(read_bytes(swf({{.requested = "9"}})), "no job that can be replayed");
}

TEST_CASE("jobs of an unknown user do not share one") {
  const Trace trace = read_bytes(swf({{}, {}, {.user = "-1"}, {.user = "-1"}})).value();
  CHECK(trace.jobs.at(0).user == trace.jobs.at(1).user);
  CHECK(trace.jobs.at(2).user != trace.jobs.at(3).user);
}

TEST_CASE("a bad SWF row is named by line") {
  CHECK_REFUSED(read_bytes(swf({{}, {.runtime = "nan"}})), "line 4: field 4 (run time) is 'nan'");
  CHECK_REFUSED(read_bytes(swf({{.limit = "1e300"}})), "too large");
  CHECK_REFUSED(read_bytes(swf({{.submit = "-5"}})), "line 3: the submit time is negative");
  CHECK_REFUSED(read_bytes(swf({{}}) + "2 10 0 60"), "line 4: the row has 4 fields where 18");
  CHECK_REFUSED(read_bytes(swf({{}, {.submit = "1 000"}})), "line 4: the row has 19 fields");
}

}  // namespace
}  // namespace rota::sim

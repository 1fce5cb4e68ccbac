#include "store/stocked.h"

namespace rota::test {
namespace {

// Job 3 is an array with the tasks 4, 5 and 7. Job 8 still waits. Job 1 ended last.
struct History : Stocked {
  History() {
    const Job array = as_array(waiting(3, "sweep"));
    Job bobs = ended(waiting(6), 60, JobState::Failed);
    bobs.owner = {kBob, 100, "bob"};
    put({ended(waiting(1), 90), ended(waiting(2), 20), ended(array, 70),
         ended(task_of(array, 0, 4), 40), ended(task_of(array, 1, 5), 50), bobs,
         ended(task_of(array, 2, 7), 70), waiting(8)});
  }
  std::string found(const JobQuery& query) { return ids(ended_in(*store, query, kBob)); }
  std::string found_downward(const JobQuery& query) {
    return ids(ended_in(*store, query, kBob, true));
  }
};

JobFilter naming(std::initializer_list<const char*> refs) {
  JobFilter filter;
  for (const char* ref : refs) filter.refs.push_back(parse_job_ref(ref).value());
  return filter;
}

TEST_CASE_FIXTURE(History, "the history is the ended jobs, in the order of ids") {
  CHECK(found({}) == "1 2 3 4 5 6 7");
  CHECK(found({.without_tasks = true}) == "1 2 3 6");
}

TEST_CASE_FIXTURE(History, "refs select jobs, arrays and tasks, each once") {
  CHECK(found({naming({"6", "1", "1", "8", "99"})}) == "1 6");
  CHECK(found({naming({"3", "4"})}) == "3 4 5 7");
  CHECK(found({naming({"3_[0,2]"})}) == "3 4 7");
  CHECK(found({.filter = naming({"3"}), .without_tasks = true}) == "3");
  CHECK(found({.filter = naming({"5"}), .without_tasks = true}) == "5");
}

TEST_CASE_FIXTURE(History, "times, owners, names and states narrow the history") {
  CHECK(found({.ended_since = minute(60)}) == "1 3 6 7");
  CHECK(found({.ended_since = minute(60), .submitted_until = minute(3)}) == "1 3 7");
  CHECK(found({{.mine = true}}) == "6");
  CHECK(found({{.users = {"bob"}}}) == "6");
  CHECK(found({{.users = {"1001"}}}) == "6");
  CHECK(found({{.names = {"main"}}}).empty());
  CHECK(found({{.names = {"job"}, .states = {JobState::Completed}}}) == "1 2");
}

TEST_CASE_FIXTURE(History, "the history can be walked from the newest job back") {
  CHECK(found_downward({.filter = {.names = {"job"}}}) == "6 2 1");
  CHECK(found_downward({.ended_since = minute(60)}) == "7 6 3 1");
  CHECK(found_downward({naming({"3"})}) == "7 5 4 3");
}

TEST_CASE_FIXTURE(History,
                  "a walk is whole when the indexes leave too many, and across a gap in ids") {
  const Job array = as_array(waiting(5'000'000'000, "wide"));
  std::vector<Job> tasks{ended(array, 100)};
  for (std::uint32_t index = 0; index < 9000; ++index) {
    tasks.push_back(ended(task_of(array, index, 5'000'000'001 + index), 100));
  }
  tasks.push_back(ended(waiting(5'000'020'000), 100));
  put(tasks);
  CHECK(found({.filter = {.names = {"job"}}, .ended_since = minute(60)}) == "1 6 5000020000");
  CHECK(found_downward({.filter = {.names = {"job"}}}) == "5000020000 6 2 1");
  CHECK(found({naming({"5000000000_[0,8999]", "2"})}) == "2 5000000000 5000000001 5000009000");
}

}  // namespace
}  // namespace rota::test

#include <fstream>
#include <sstream>

#include "refusal.h"
#include "store/stocked.h"

namespace rota::test {
namespace {

namespace fs = std::filesystem;
using store::Store;

std::string content_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path}.rdbuf();
  return bytes.str();
}

store::StoredPayload script_of(std::uint64_t job) {
  return {JobId{job}, std::make_shared<const Payload>(Payload{.script = "true"})};
}

TEST_CASE_FIXTURE(Stocked, "a restart finds unfinished work, in the order of ids") {
  const Booking booking{{minute(1), minute(2)}, {Piece{.nodes = 3}}};
  const Job array = as_array(waiting(1));
  REQUIRE(store->commit(
      {{.jobs = {task_of(array, 0, 3), ended(waiting(2), 9), array},
        .bookings = {{JobId{3}, booking}},
        .nodes = {{.id = NodeId{1}, .name = "n2"}, {.id = NodeId{0}, .name = "n1"}}}}));
  reopen();
  const Records records = store->load().value();
  CHECK(ids(records.jobs) == "1 3");
  CHECK(records.jobs.at(0).spec == records.jobs.at(1).spec);
  CHECK((records.bookings.at(0).job == JobId{3} && records.bookings.at(0).booking == booking));
  CHECK(records.nodes.at(0).name == "n1");
  CHECK(records.last_job == JobId{3});
}

TEST_CASE_FIXTURE(Stocked, "epochs and job ids never go back") {
  const Epoch first = store->next_epoch().value();
  REQUIRE(store->commit({{.last_job = JobId{50}}}));
  REQUIRE(store->commit({{.jobs = {waiting(7)}, .last_job = JobId{7}}}));
  reopen();
  CHECK(store->next_epoch().value() > first);
  CHECK(store->load().value().last_job == JobId{50});
}

TEST_CASE_FIXTURE(Stocked, "the last copy of a record in a batch wins") {
  REQUIRE(store->commit(
      {{.jobs = {waiting(1), ended(waiting(1), 5), waiting(2, "old"), waiting(2, "new")},
        .bookings = {
            {JobId{1}, Booking{}}, {JobId{1}, {}}, {JobId{2}, {}}, {JobId{2}, Booking{}}}}}));
  const Records records = store->load().value();
  CHECK(ids(records.jobs) == "2");
  CHECK(records.jobs.at(0).spec->name == "new");
  REQUIRE(records.bookings.size() == 1);
  CHECK(records.bookings[0].job == JobId{2});
}

TEST_CASE_FIXTURE(Stocked, "a requeued job leaves the history") {
  put({ended(waiting(1), 5)});
  put({waiting(1)});
  CHECK(ids(store->load().value().jobs) == "1");
  CHECK(ended_in(*store).empty());
}

TEST_CASE_FIXTURE(Stocked, "a commit that fails leaves nothing, and can be tried again") {
  const store::Batch batch{{.jobs = {waiting(1)}}, {script_of(1)}};
  run_sql(path, "CREATE TRIGGER t BEFORE INSERT ON payloads BEGIN SELECT RAISE(FAIL, 'full'); END");
  CHECK_REFUSED(store->commit(batch), "full");
  CHECK(store->load().value().jobs.empty());
  run_sql(path, "DROP TRIGGER t");
  REQUIRE(store->commit(batch));
  CHECK(ids(store->load().value().jobs) == "1");
}

TEST_CASE_FIXTURE(Stocked, "a reader finds jobs by id, task and submission, and cannot write") {
  Store reader = Store::open_reader(path).value();
  CHECK_FALSE(reader.find_job(JobId{1}).value());
  const Job array = as_array(waiting(1));
  put({array, task_of(array, 4, 2)});
  CHECK(reader.find_job(JobId{1}).value().value().key == "key-1");
  CHECK(reader.find_task({JobId{1}, 4}).value().value().id == JobId{2});
  CHECK_FALSE(reader.find_task({JobId{1}, 5}).value());
  CHECK(reader.find_submission(kAnn, "key-1").value().value().id == JobId{1});
  CHECK_FALSE(reader.find_submission(kBob, "key-1").value());
  CHECK_FALSE(reader.next_epoch());
}

TEST_CASE_FIXTURE(Stocked, "payloads are dropped only when nothing can need them") {
  const Job live_array = as_array(waiting(3));
  const Job revived_array = as_array(waiting(4));
  REQUIRE(store->commit(
      {{.jobs = {ended(waiting(1), 10), ended(waiting(2), 30), live_array, ended(revived_array, 10),
                 ended(task_of(live_array, 0, 5), 10), task_of(revived_array, 0, 6)}},
       {script_of(1), script_of(2), script_of(3), script_of(4)}}));
  REQUIRE(store->drop_payloads_before(minute(20)));
  CHECK_FALSE(store->find_payload(JobId{1}).value());
  CHECK(store->find_job(JobId{1}).value());
  for (const JobId kept : {JobId{2}, JobId{3}, JobId{4}}) {
    CHECK(store->find_payload(kept).value().value().script == "true");
  }
}

TEST_CASE_FIXTURE(Stocked, "only its owner can read the store") {
  for (const char* suffix : {"", "-wal"}) {
    CHECK((fs::status(path + suffix).permissions() ==
           (fs::perms::owner_read | fs::perms::owner_write)));
  }
}

TEST_CASE_FIXTURE(Stocked, "a store that cannot be used is refused by name, and not changed") {
  constexpr int kPage = 4096;
  put({waiting(1)});
  close();
  const char* cause = "is damaged";
  SUBCASE("newer") {
    run_sql(path, "PRAGMA user_version = 2");
    cause = "is in format 2";
  }
  SUBCASE("foreign") {
    run_sql(path, "PRAGMA application_id = 5");
    cause = "another program's";
  }
  SUBCASE("not a database") { std::ofstream{path} << std::string(kPage, 'x'); }
  SUBCASE("cut short") { fs::resize_file(path, fs::file_size(path) / 2); }
  SUBCASE("a page overwritten") {
    std::fstream{path}.seekp(-kPage, std::ios::end) << std::string(kPage, 'x');
  }
  const std::string before = content_of(path);
  CHECK_REFUSED(Store::open(path), cause);
  CHECK_REFUSED(Store::open(path), path.c_str());
  CHECK((content_of(path) == before));
}

TEST_CASE_FIXTURE(Stocked, "an unreadable record is an error, not a missing job") {
  put({waiting(1)});
  run_sql(path, "UPDATE jobs SET record = x'c1'");
  CHECK_REFUSED(store->load(), "damaged (record 1");
}

}  // namespace
}  // namespace rota::test

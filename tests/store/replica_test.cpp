#include "store/replica/replica.h"

#include "store/archive.h"
#include "store/stocked.h"

namespace rota::test {
namespace {

// A store whose commits are copied to a second one.
struct Copied {
  Copied() {
    first.store->database().set_witness([this](auto changed, const auto& commit) -> Result<void> {
      if (refusing) return fail("no room");
      return original.read_rows(std::move(changed))
          .and_then([this](const auto& rows) { return copy.write_rows(rows); })
          .and_then(commit);
    });
  }

  std::string live_in_copy() { return ids(second.store->load().value().jobs); }

  Stocked first;
  Stocked second;
  store::Replica original{first.store->database()};
  store::Replica copy{second.store->database()};
  bool refusing = false;
};

store::StoredPayload script_of(std::uint64_t job, std::size_t size) {
  return {JobId{job}, std::make_shared<const Payload>(Payload{.script = std::string(size, 'x')})};
}

}  // namespace

TEST_CASE_FIXTURE(Copied, "every kind of write to a store reaches its copy") {
  REQUIRE(first.store->next_epoch());
  REQUIRE(first.store->commit({{.jobs = {waiting(1), waiting(2)},
                                .bookings = {{JobId{1}, Booking{}}, {JobId{2}, Booking{}}},
                                .audit = {{.action = "drain"}}},
                               {script_of(1, 5), script_of(2, 5)}}));
  REQUIRE(first.store->commit({{.jobs = {ended(waiting(1), 5)}, .bookings = {{JobId{1}}}}}));
  REQUIRE(first.store->drop_payloads_before(minute(6)));
  CHECK(live_in_copy() == "2");
  CHECK(second.store->load()->bookings.size() == 1);
  CHECK(second.store->find_submission(kAnn, "key-1")->has_value());
  CHECK(!second.store->find_payload(JobId{1})->has_value());
  CHECK(second.store->find_payload(JobId{2})->has_value());
  CHECK(second.store->find_audit(9)->size() == 1);
  CHECK(second.store->next_epoch().value() == Epoch{2});
}

TEST_CASE_FIXTURE(Copied, "runs, registers and the removals of an archive reach the copy") {
  REQUIRE(first.store->commit({{.jobs = {ended(waiting(1), 5)},
                                .runs = {run_of(1, 0, 2, 3)},
                                .reservations = {{1, Reservation{}}, {2, Reservation{}}},
                                .balances = {{1, Balance{}}},
                                .messages = {{1, Message{}}}}}));
  REQUIRE(first.store->commit({{.runs = {run_of(1, 1, 4, 5)}, .reservations = {{1}}}}));
  store::Database& database = first.store->database();
  const store::OldJobs old = store::read_old_jobs(database, minute(6), JobId{}, {}).value();
  REQUIRE(store::remove_old_jobs(database, minute(6), old.prints, {}).value() == 1);

  const Records records = second.store->load().value();
  CHECK((records.reservations.size() == 1 && records.reservations[0].id == 2));
  CHECK((records.balances.size() == 1 && records.messages.size() == 1));
  CHECK((ended_in(*second.store).empty() && records.last_job == JobId{1}));
  CHECK(ledger_in(*second.store).size() == 2);
  REQUIRE(copy.write_page({store::kRunsTable, 0}, {}, true));
  CHECK(ledger_in(*second.store).size() == 2);
}

TEST_CASE_FIXTURE(Copied, "a commit that its witness refuses leaves no trace") {
  refusing = true;
  CHECK(!first.store->commit({{.jobs = {waiting(1)}}}));
  refusing = false;
  first.put({waiting(2)});
  CHECK(ids(first.store->load()->jobs) == "2");
  CHECK(live_in_copy() == "2");
}

TEST_CASE_FIXTURE(Copied, "a page names its large rows, and deletes the rows that it lacks") {
  REQUIRE(first.store->commit({{}, {script_of(1, 5), script_of(2, 70000), script_of(512, 5)}}));
  REQUIRE(second.store->commit({{}, {script_of(3, 5)}}));
  const store::PageName name{store::kPayloadsTable, 0};
  const store::Page page = original.read_page(name).value();
  CHECK(page.rows.size() == 1);
  CHECK(page.large == std::vector<std::int64_t>{2});
  REQUIRE(copy.write_page(name, page, false));
  for (const std::uint64_t job : {1, 2, 3, 512}) {
    CHECK(second.store->find_payload(JobId{job})->has_value() == (job != 3));
  }
}

TEST_CASE_FIXTURE(Copied, "history that has left the snapshot stays, but no job of it waits") {
  second.put({ended(waiting(1), 5), waiting(2), task_of(as_array(waiting(600)), 0, 2000)});
  CHECK(copy.pages_in_use().value() == std::set<std::int64_t>{0, 1, 3});
  REQUIRE(copy.write_page({store::kJobsTable, 0}, {}, true));
  CHECK(second.store->find_job(JobId{1})->has_value());
  CHECK(live_in_copy() == "2000");
}

TEST_CASE_FIXTURE(Copied, "rows of another release's tables are refused") {
  CHECK(!copy.write_rows({{{"jobs; DROP TABLE jobs", 1}}}));
  CHECK(!copy.write_rows({{{"jobs", 1}, {store::Nullable{1}}}}));
}

}  // namespace rota::test

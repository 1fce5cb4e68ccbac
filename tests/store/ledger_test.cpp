#include "store/ledger.h"

#include "property.h"
#include "store/archive.h"
#include "store/quick_decode.h"
#include "store/stocked.h"

namespace rota::test {
namespace {

std::string keys_of(const std::vector<LedgerEntry>& entries) {
  std::string text;
  for (const LedgerEntry& entry : entries) {
    const RunKey key = entry.record.run;
    text += compose("{}{}.{}", text.empty() ? "" : " ", number(key.job), number(key.attempt));
  }
  return text;
}

TEST_CASE_FIXTURE(Stocked, "the ledger keeps each run once, by job, with its job's name") {
  REQUIRE(store->commit({{.jobs = {waiting(2, "relax")}, .runs = {run_of(2, 0, 1, 2)}}}));
  const store::Batch batch{
      {.runs = {run_of(2, 1, 8, 9), run_of(1, 0, 4, 5), run_of(9, 0, 20, 30)}}};
  REQUIRE(store->commit(batch));
  REQUIRE(store->commit(batch));
  reopen();
  CHECK(keys_of(ledger_in(*store)) == "1.0 2.0 2.1 9.0");
  CHECK(ledger_in(*store).at(1).name == "relax");
  CHECK(keys_of(ledger_in(*store, {minute(0), minute(3)})) == "2.0 2.1");
  CHECK(keys_of(ledger_in(*store, {minute(22), minute(23)})) == "9.0");
  CHECK(ledger_in(*store, {minute(10), minute(20)}).empty());
}

TEST_CASE_FIXTURE(Stocked, "a damaged row of the ledger is reported, not passed over") {
  REQUIRE(store->commit({{.runs = {run_of(1, 0, 1, 2)}}}));
  run_sql(path, "UPDATE runs SET record = substr(record, 1, 9)");
  store::LedgerWalk walk{JobId{}, JobId{1}};
  const auto go_on = [](const auto& /*entries*/) { return store::Next::Continue; };
  const Result<void> walked = store::walk_ledger(store->database(), {Time{}, kNever}, walk, go_on);
  CHECK((!walked && walked.error().message.find("damaged") != std::string::npos));
}

TEST_CASE_FIXTURE(Stocked, "reservations, balances and messages are kept, changed and removed") {
  REQUIRE(store->commit({{.reservations = {{1, Reservation{.name = "old"}}, {2, Reservation{}}},
                          .balances = {{1, Balance{.project = "p"}}, {2, Balance{}}},
                          .messages = {{1, Message{}}, {2, Message{.text = "hello"}}}}}));
  REQUIRE(store->commit({{.reservations = {{1, Reservation{.name = "new"}}, {2}},
                          .balances = {{2}},
                          .messages = {{1}}}}));
  reopen();
  const Records records = store->load().value();
  CHECK(records.reservations.size() + records.balances.size() + records.messages.size() == 3);
  CHECK(records.reservations.at(0).record.value().name == "new");
  CHECK(records.balances.at(0).record.value().project == "p");
  CHECK((records.messages.at(0).id == 2 && records.messages[0].record.value().text == "hello"));
}

TEST_CASE("the quick decoder reads what the codec writes, and no part of it") {
  LedgerEntry reused;
  check_property([&reused](const std::string& name, const std::vector<std::int64_t>& millicpus,
                           std::int32_t code, std::uint64_t peak, bool exited) {
    LedgerEntry entry{{.usage = {.peak_memory_kib = peak}}, name + std::string(peak % 300, 'x')};
    for (const std::int64_t each : millicpus) entry.record.nodes.push_back({NodeId{70000}, each});
    if (exited) entry.record.exit = ExitStatus{code};
    const std::string bytes = codec::encode(entry);
    RC_ASSERT(!store::QuickDecoder::decode(bytes.substr(0, peak % bytes.size()), reused));
    RC_ASSERT(store::QuickDecoder::decode(bytes, reused));
    RC_ASSERT(codec::encode(reused) == bytes);
  });
}

struct LaterCharge {
  NodeCharge charge;
  std::vector<User> added{{.name = "ann", .accountless = true}};
  std::optional<Time> absent;
  ROTA_FIELDS(charge.node, charge.millicpus, added, absent)
};

struct EarlierCharge {
  NodeId node{};
  ROTA_FIELDS(node)
};

TEST_CASE("the quick decoder takes the records of other releases") {
  NodeCharge charge;
  REQUIRE(store::QuickDecoder::decode(codec::encode(LaterCharge{{NodeId{3}, 500}}), charge));
  CHECK((charge.node == NodeId{3} && charge.millicpus == 500));
  REQUIRE(store::QuickDecoder::decode(codec::encode(EarlierCharge{NodeId{4}}), charge));
  CHECK((charge.node == NodeId{4} && charge.millicpus == 0));
}

struct Archiving : Stocked {
  store::NeededJobs needed() { return store::find_needed_jobs(store->database(), until).value(); }
  store::OldJobs read() {
    return store::read_old_jobs(store->database(), until, JobId{}, needed()).value();
  }
  std::uint64_t remove(const store::OldJobs& old) {
    const std::vector<store::JobPrint> newest_first(old.prints.rbegin(), old.prints.rend());
    return store::remove_old_jobs(store->database(), until, newest_first, needed()).value();
  }

  Time until = minute(50);
};

Job depending(Job job, std::uint64_t on) {
  JobSpec spec = *job.spec;
  spec.dependency.conditions = {{DependencyKind::AfterOk, JobId{on}}};
  job.spec = std::make_shared<const JobSpec>(std::move(spec));
  return job;
}

TEST_CASE_FIXTURE(Archiving, "an archive leaves what live and newer jobs need") {
  const Job live = as_array(waiting(2));
  const Job straddling = as_array(waiting(4));
  const Job old = as_array(waiting(7));
  put({ended(waiting(1), 9), live, ended(task_of(live, 0, 3), 9), ended(straddling, 9),
       ended(task_of(straddling, 0, 5), 9), ended(task_of(straddling, 1, 6), 60), ended(old, 9),
       ended(task_of(old, 0, 8), 9), ended(waiting(9), 10), depending(waiting(10), 9),
       ended(waiting(11), 50), ended(waiting(12), 49)});
  const store::OldJobs found = read();
  CHECK((ids(found.jobs) == "1 7 8 12" && found.kept == 4));
  CHECK(remove(found) == 4);
  CHECK(remove(found) == 0);
  reopen();
  CHECK(ids(ended_in(*store)) == "3 4 5 6 9 11");
  CHECK(store->load().value().last_job == JobId{12});
}

TEST_CASE_FIXTURE(Archiving, "a job that has changed since it was read stays, with its script") {
  const Job array = as_array(waiting(2));
  const auto script = std::make_shared<const Payload>();
  REQUIRE(store->commit({{.jobs = {ended(waiting(1), 9), ended(array, 9),
                                   ended(task_of(array, 0, 3), 9), ended(waiting(4), 9)}},
                         {{JobId{1}, script}, {JobId{4}, script}}}));
  const store::OldJobs found = read();
  put({waiting(1), ended(task_of(array, 0, 3), 20, JobState::Failed)});
  CHECK(remove(found) == 1);
  REQUIRE(store::remove_stray_payloads(store->database(), found.prints));
  CHECK(ids(ended_in(*store)) == "2 3");
  CHECK(store->find_payload(JobId{1})->has_value());
  CHECK(!store->find_payload(JobId{4})->has_value());
}

}  // namespace
}  // namespace rota::test

// A store that an earlier release wrote must always open whole.
#include "store/archive.h"
#include "store/format_1.h"
#include "store/stocked.h"

namespace rota::test {
namespace {

using namespace std::chrono_literals;

// In these values, neighbouring members differ, so that a change of order shows.
JobSpec stored_spec() {
  return {.name = "relax",
          .queue = "batch",
          .shape = {1,
                    2,
                    3,
                    4,
                    5,
                    6,
                    7,
                    8,
                    Sharing::Exclusive,
                    {{"a", "b"}},
                    {"n1"},
                    {"n2"},
                    {{"matlab", 9}}},
          .limit = 10min,
          .begin = minute(11),
          .dependency = {{{DependencyKind::AfterNotOk, JobId{1}, 12, 13min}}, true},
          .array = ArraySpec{IndexSet::parse("0-20:2").value(), 14},
          .interactive = true,
          .requeue = false,
          .directory = "/data",
          .input = "in",
          .output = "out",
          .error = "err",
          .append = true,
          .warning_signal = WarningSignal{10, 15s, SignalScope::Script},
          .command = "relax.sh",
          .comment = "a comment",
          .submit_directory = "/home/ann",
          .submit_host = "login",
          .warnings = {"a warning"}};
}

Payload stored_payload() { return {"#!/bin/sh\n", {"-v"}, {"A=b"}, true, 027, {{7, 1024}}}; }

Booking stored_booking() { return {{minute(20), minute(30)}, {{ClassKey{5}, LaneId{6}, 7, 8}}}; }

struct FormatOne : Stocked {
  FormatOne() {
    path = folder / "old.db";
    run_sql(path, kFormatOne);
    reopen();
  }
};

TEST_CASE_FIXTURE(FormatOne, "format 1 gives its unfinished work") {
  const Records records = store.value().load().value();
  REQUIRE(ids(records.jobs) == "2 3");
  CHECK(records.last_job == JobId{9});
  CHECK(store->next_epoch().value() == Epoch{2});
  CHECK(
      (records.bookings.at(0).job == JobId{3} && records.bookings[0].booking == stored_booking()));
  CHECK(store->find_payload(JobId{2}).value() == stored_payload());

  const Node& node = records.nodes.at(0);
  CHECK((node.name == "n1" && node.incarnation == "boot" && node.address == "n1:7" && node.down));
  CHECK(node.detected == Resources{.cpus = 8, .gpus = 1, .memory = 4096});

  const ArrayProgress array = records.jobs[0].array.value();
  CHECK((array.unborn.text() == "8" && array.dropped.text() == "2" && array.failed.text() == "0"));
  CHECK(array.completed == 1);
}

TEST_CASE_FIXTURE(FormatOne, "format 1 gives every member of a job") {
  const Job job = store.value().find_task({JobId{2}, 6}).value().value();
  CHECK(*job.spec == stored_spec());
  CHECK((job.id == JobId{3} && job.key == "key-2" && job.last_request == "request"));
  CHECK((job.owner.uid == kAnn && job.owner.gid == 100 && job.owner.name == "ann"));
  CHECK((job.state == JobState::Completing && job.fate == JobState::Timeout));
  CHECK(
      (job.default_memory_per_cpu == 512 && job.hold == Hold::Admin && job.attempt == Attempt{4}));
  CHECK((job.submitted == minute(2) && job.eligible == minute(3) && job.promised == minute(4)));
  CHECK((job.promised_at == minute(5) && job.start == minute(6) && job.end == minute(7)));
  CHECK((job.not_before == minute(8) && job.unmet == stored_spec().dependency.conditions));
  CHECK((job.nodes.at(0).tasks == 2 && job.nodes[0].resources == Resources{4, 1, 64}));
  CHECK((job.nodes[0].gpu_indices.at(0) == 3 && job.unreported.at(0) == NodeId{0}));
  CHECK(job.exit == ExitStatus{.code = 0, .signal = 15});
  CHECK((job.usage.user_cpu == 1s && job.usage.system_cpu == 2s && job.usage.peak_memory_kib == 3));
  CHECK((job.changes.at(0).state == JobState::Running && job.changes[0].note == "a note"));
  const WithdrawnPromise withdrawn = job.withdrawn_promises.at(0);
  CHECK((withdrawn.at == minute(9) && withdrawn.promised == minute(10)));
  CHECK(withdrawn.cause == PromiseCause::OwnerChange);
}

TEST_CASE_FIXTURE(FormatOne, "format 1 gives its history and its submissions' keys") {
  CHECK(ended_in(store.value()).at(0).state == JobState::Failed);
  CHECK(store->find_submission(kAnn, "key-1").value().value().id == JobId{1});
}

TEST_CASE_FIXTURE(FormatOne, "format 1 gives every member of a run") {
  const LedgerEntry entry = ledger_in(store.value()).at(0);
  const RunRecord& run = entry.record;
  CHECK((entry.name == "relax" && entry.application == "gromacs"));
  CHECK((run.run == RunKey{JobId{1}, Attempt{2}} && run.task.value().array == JobId{7}));
  CHECK(
      (run.user == kAnn && run.user_name == "ann" && run.project == "p1" && run.queue == "batch"));
  CHECK((run.submitted == minute(1) && run.eligible == minute(2) && run.limit == 6min));
  CHECK((run.held == Interval{minute(3), minute(5)} && run.nodes.at(0).millicpus == 1500));
  CHECK(run.resources == Resources{3, 1, 64, 9});
  CHECK((run.usage.user_cpu == 1s && run.usage.system_cpu == 2s && run.usage.scratch == 4));
  CHECK((run.fate == JobState::Failed && run.exit == ExitStatus{.code = 5}));
  CHECK(store::archived_until(store->database()).value() == minute(1));
}

TEST_CASE_FIXTURE(FormatOne, "format 1 gives its reservations, balances and messages") {
  const Records records = store.value().load().value();
  const Reservation reservation = records.reservations.at(0).record.value();
  CHECK((records.reservations[0].id == 4 && reservation.name == "course"));
  CHECK((reservation.owner.name == "ann" && reservation.users.at(0) == "bob"));
  CHECK((reservation.span == Interval{minute(10), minute(20)} && reservation.maintenance));
  CHECK((reservation.nodes.size() == 1 && reservation.reason == "a reason"));
  const Balance balance = records.balances.at(0).record.value();
  CHECK((balance.project == "p1" && balance.user == UserId{7} && balance.warned_for == minute(3)));
  CHECK((balance.periods.at(0).begin == minute(1) && balance.periods[0].charge == 2min));
  CHECK((balance.recent == 4min && balance.recent_at == minute(5)));
  const Message message = records.messages.at(0).record.value();
  CHECK((message.at == minute(6) && message.from.uid == kAnn && message.text == "a text"));
  CHECK((message.audience == Audience::Everybody && message.key == "key-m"));
  CHECK((message.expires == minute(7) && message.readers.at(0) == kBob));
}

}  // namespace
}  // namespace rota::test

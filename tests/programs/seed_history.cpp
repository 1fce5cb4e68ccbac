// seed-history STORE: adds ended jobs to the store of a cluster that is down, as its controller
// would have, for the tests and the benchmark of reports. The cluster's zone must be UTC if the
// projects' present totals matter. Each line of the input is a job, with its times in seconds:
//   USER UID PROJECT QUEUE FIRST_NODE NODES CPUS_EACH ELIGIBLE START END CPU_TIME
#include <algorithm>
#include <iostream>
#include <map>

#include "store/store.h"

namespace rota {
namespace {

constexpr std::size_t kJobsPerCommit = 20'000;

std::optional<RunRecord> read_run(JobId id) {
  RunRecord run{.run = {id}, .fate = JobState::Completed, .exit = ExitStatus{}};
  std::uint32_t uid = 0;
  std::uint32_t first_node = 0;
  std::uint32_t nodes = 0;
  std::int32_t cpus = 0;
  std::array<std::int64_t, 4> numbers{};
  std::cin >> run.user_name >> uid >> run.project >> run.queue >> first_node >> nodes >> cpus;
  for (std::int64_t& number : numbers) std::cin >> number;
  if (!std::cin) return std::nullopt;
  using std::chrono::seconds;
  run.user = UserId{uid};
  run.submitted = run.eligible = Time{seconds{numbers[0]}};
  run.held = {Time{seconds{numbers[1]}}, Time{seconds{numbers[2]}}};
  run.limit = run.held.end - run.held.begin + std::chrono::minutes{1};
  run.usage = {.user_cpu = seconds{numbers[3]}, .peak_memory_kib = 4096};
  for (std::uint32_t node = first_node; node < first_node + nodes; ++node) {
    run.nodes.push_back({NodeId{node}, std::int64_t{cpus} * 1000});
    run.resources = run.resources + Resources{.cpus = cpus, .memory = 512};
  }
  return run;
}

Job job_of(const RunRecord& run) {
  JobSpec spec{.name = "relax.sh", .queue = run.queue, .limit = run.limit};
  spec.directory = spec.submit_directory = "/home/" + run.user_name + "/runs";
  spec.output = "rota-%j.out";
  spec.command = spec.directory + "/relax.sh";
  spec.project = run.project;
  Job job{.id = run.run.job,
          .key = compose("{:032}", number(run.run.job)),
          .owner = {run.user, number(run.user), run.user_name},
          .spec = std::make_shared<const JobSpec>(std::move(spec)),
          .state = run.fate,
          .submitted = run.submitted,
          .eligible = run.eligible,
          .start = run.held.begin,
          .end = run.held.end,
          .exit = run.exit,
          .usage = run.usage,
          .changes = {{run.submitted, JobState::Pending},
                      {run.held.begin, JobState::Running},
                      {run.held.end, run.fate}},
          .charged = charge_for(millicpus_of(run.nodes), run.held, run.held)};
  for (const NodeCharge& node : run.nodes) {
    const auto cpus = static_cast<std::int32_t>(node.millicpus / 1000);
    job.nodes.push_back({node.node, 1, {.cpus = cpus, .memory = 512}});
  }
  return job;
}

void charge(Balance& balance, const RunRecord& run) {
  balance.project = run.project;
  balance.periods.resize(kGrantPeriodNames.size());
  for (std::size_t kind = 0; kind < balance.periods.size(); ++kind) {
    const Interval period = period_around(static_cast<GrantPeriod>(kind), Zone{}, run.held.end);
    PeriodCharge& sum = balance.periods[kind];
    if (sum.charge == Duration::zero() || period.begin > sum.begin) sum = {period.begin};
    if (period.begin != sum.begin) continue;
    sum.charge += charge_for(millicpus_of(run.nodes), run.held, period);
  }
}

Result<void> seed(store::Store& store) {
  const Result<Records> stored = store.load();
  if (!stored) return pass_on(stored);
  if (!stored->balances.empty()) return fail("the store must have no usage yet");
  std::map<std::string, Balance> balances;
  store::Batch batch;
  for (JobId id = successor(stored->last_job); const auto run = read_run(id); id = successor(id)) {
    charge(balances[run->project], *run);
    batch.records.jobs.push_back(job_of(*run));
    batch.records.runs.push_back(*run);
    if (batch.records.jobs.size() < kJobsPerCommit) continue;
    if (Result<void> done = store.commit(std::exchange(batch, {})); !done) return done;
  }
  if (!std::cin.eof()) return fail("a line of the input has the wrong form");
  for (const auto& [project, balance] : balances) {
    batch.records.balances.push_back({std::ssize(batch.records.balances) + 1, balance});
  }
  return store.commit(batch);
}

}  // namespace
}  // namespace rota

int main(int count, char** words) {
  std::ios::sync_with_stdio(false);
  rota::Result<rota::store::Store> store =
      count == 2 ? rota::store::Store::open(words[1]) : rota::fail("name one store");
  const rota::Result<void> seeded = store.and_then(rota::seed);
  if (!seeded) std::cerr << "seed-history: " << seeded.error().message << '\n';
  return seeded ? 0 : 1;
}

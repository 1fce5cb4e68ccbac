// The broker: carries word between Slurm and the controller. Slurm's commands may block for long,
// which is why it is a process of its own. It keeps nothing that it cannot ask Slurm for again.
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/output.h"
#include "cli/personal/controller_call.h"
#include "cli/personal/slurm/ledger.h"
#include "cli/personal/slurm/order.h"
#include "cli/personal/slurm/step.h"
#include "client/typing_slips.h"
#include "model/time_text.h"
#include "os/files.h"

namespace rota::cli::personal::slurm {
namespace {

constexpr Duration kSurveyInterval{500};

void note(std::string_view text) { remark(compose("{} {}", format_rfc3339(wall_clock()), text)); }

// The script's output may have nowhere to go, so a failure's cause travels in the job's comment.
Result<std::string> batch_script(const Ticket& ticket) {
  const Result<std::string> scontrol = find_command("scontrol");
  const Result<std::string> program = os::program_beside_this("rota-tools");
  if (!scontrol || !program) return pass_on(scontrol ? program : scontrol);
  return compose(R"sh(#!/bin/sh
exec 3>&1
cause=$({} slurm batch 2>&1 >&3 <<'END'
{}END
) && exit
echo "$cause"
{} update JobId="$SLURM_JOB_ID" Comment="rota: ${{cause#rota: }}"
exit 1
)sh",
                 client::shell_quoted(*program), format_ticket(ticket),
                 client::shell_quoted(*scontrol));
}

class Broker {
 public:
  Broker(const Folder& folder, const Order& order, os::SignalReader& signals)
      : folder_(folder), order_(order), signals_(signals), ledger_(order.most, order.idle_time) {}

  // In the one allocation, until that ends.
  Result<void> run_step() {
    const Allocation& allocation = order_.ticket.allocation;
    Result<Step> step = Step::start(order_.ticket);
    if (!step) return pass_on(step);
    bool was_up = false;
    AllocationSurvey survey{.live = {allocation}};
    ledger_.pace.looked(os::Clock::now());
    while (!stopping_ && !step->ended() && (was_up || !step->failure())) {
      if (ledger_.pace.due(os::Clock::now()))
        survey.live = {running_job().value_or(survey.live[0])};
      const AllocationNeeds needs = tell_controller(survey).value_or(AllocationNeeds{});
      for (const AllocationUse& use : needs.uses) {
        was_up = was_up || (use.id == allocation.id && use.present == allocation.nodes);
      }
      rest(&*step);
    }
    // If it was Slurm that ended the allocation, the jobs are to run again in a later one.
    const bool goes_on = running_job().has_value();
    if (stopping_ && goes_on) cancel_running_jobs();
    step->stop();
    if (stopping_ || !goes_on) return {};
    return Failure{step->failure().value_or(Error{"srun has ended"})};
  }

  Result<void> run_requests() {
    const Result<std::string> script = batch_script(order_.ticket);
    if (!script) return pass_on(script);
    bool informed = false;
    for (; !stopping_; rest(nullptr)) {
      if (ledger_.pace.due(os::Clock::now())) informed = read_queue() || informed;
      // An empty survey would say that every allocation has ended.
      if (!informed) continue;
      if (const Result<AllocationNeeds> needs = tell_controller(ledger_.survey())) {
        carry_out(ledger_.decide(*needs, os::Clock::now()), *script);
      }
      for (const std::string& news : ledger_.take_news()) note(news);
    }
    cancel_running_jobs();
    return {};
  }

 private:
  Result<AllocationNeeds> tell_controller(AllocationSurvey survey) const {
    constexpr Duration kAnswerTime = std::chrono::seconds{5};
    return ask_controller<AllocationNeeds>(folder_, std::move(survey), kAnswerTime);
  }

  // If the folder was deleted, `rota down` cannot find this process.
  void rest(Step* step) {
    const os::Instant until = os::Clock::now() + kSurveyInterval;
    stopping_ = ::access(folder_.lock_file().c_str(), F_OK) != 0;
    while (!stopping_ && os::Clock::now() < until && (step == nullptr || !step->ended())) {
      os::PollSet events;
      events.watch(signals_.descriptor(), POLLIN, [this] { stopping_ = true; });
      if (step != nullptr) {
        events.watch(step->descriptor(), POLLIN,
                     [step] { (void)os::write_all(STDERR_FILENO, step->listen()); });
      }
      events.at(until, [] {});
      events.wait();
    }
  }

  // Its time limit may have been changed.
  std::optional<Allocation> running_job() {
    const Result<std::vector<QueueEntry>> jobs = list_jobs("--jobs=" + order_.ticket.allocation.id);
    ledger_.pace.looked(os::Clock::now());
    if (!jobs || jobs->empty() || jobs->front().phase != Phase::Running) return std::nullopt;
    Allocation allocation = order_.ticket.allocation;
    allocation.until = jobs->front().allocation.until;
    return allocation;
  }

  bool read_queue() {
    const Result<std::vector<QueueEntry>> jobs = list_jobs("--name=" + order_.ticket.cluster);
    ledger_.pace.looked(os::Clock::now());
    if (jobs) ledger_.on_queue(*jobs, os::Clock::now());
    if (!jobs) note(jobs.error().message);
    return jobs.has_value();
  }

  static void cancel(Words words, const Words& ids) {
    if (ids.empty()) return;
    words.insert(words.end(), ids.begin(), ids.end());
    note(client::shell_line(words));
    if (const auto sent = ask(std::move(words)); !sent) note(sent.error().message);
  }

  void carry_out(const Moves& moves, const std::string& script) {
    cancel({"scancel"}, moves.give_back);
    cancel({"scancel", "--state=PENDING"}, moves.withdraw);
    if (!moves.request) return;
    const Result<std::string> id = submit(order_.options, script);
    ledger_.on_requested(id, os::Clock::now());
  }

  void cancel_running_jobs() {
    const Result<AllocationNeeds> told = tell_controller({.shutting_down = true});
    if (!told) note(told.error().message);
  }

  const Folder& folder_;
  const Order& order_;
  os::SignalReader& signals_;
  Ledger ledger_;
  bool stopping_ = false;
};

}  // namespace

Result<void> serve_as_broker(const Folder& folder) {
  Result<os::SignalReader> signals = os::SignalReader::open({SIGTERM, SIGINT});
  if (!signals) return pass_on(signals);
  const Result<Order> order = read_order(folder);
  if (!order) return pass_on(order);
  Broker broker{folder, *order, *signals};
  if (!order->offer.renewed) return broker.run_step();
  return broker.run_requests().and_then([&] { return withdraw_order(folder, *order); });
}

}  // namespace rota::cli::personal::slurm

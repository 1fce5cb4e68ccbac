#include "controller/server.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "controller/allocation_calls.h"
#include "controller/dispatch.h"
#include "controller/failover/duty.h"
#include "controller/test_channel.h"
#include "core/control.h"
#include "core/nodes.h"
#include "core/reconfigure.h"
#include "core/run_clocks.h"
#include "core/tick.h"

namespace rota::controller {
namespace {

using namespace std::chrono_literals;

// Idle work starts after so long without an event, and then pauses so long between its pieces.
constexpr Duration kQuietTime = 50ms;
constexpr Duration kIdlePause = 1ms;
// Timers are monotonic and deadlines are UTC, so look again now and then in case the clock stepped.
constexpr Duration kLongestSleep = 10s;
constexpr Duration kPruneInterval = 1min;  // Commits wait for it, so little must pile up.

}  // namespace

Server::Server(const Setting& setting, Settings settings, Epoch epoch,
               std::function<void(Epoch)> on_mended)
    : setting_(setting),
      cluster_(std::move(settings)),
      journal_(
          setting.loop, setting.writer,
          {.on_stored = [this](const Records& stored, Duration delay) { on_stored(stored, delay); },
           .on_mended = std::move(on_mended),
           .confirm =
               [duty = setting.duty] {
                 return duty != nullptr ? duty->confirm() : Result<void>{};
               }}),
      state_{cluster_,
             setting.reader,
             journal_,
             setting.notifier,
             setting.enrolment,
             epoch,
             setting.options.only_user,
             setting.options,
             setting.duty} {}

Result<void> Server::start() {
  Result<Records> stored = setting_.writer.load();
  if (!stored) return pass_on(stored);
  spdlog::info("epoch {}: {} unfinished jobs, {} nodes", number(state_.epoch), stored->jobs.size(),
               stored->nodes.size());
  if (Result<void> read = read_offer(cluster_, setting_.options.directory); !read) return read;
  core::recover(cluster_, std::move(*stored), state_.now());
  Allocator::give_back();
  note_restore();
  if (Result<void> begun = made_up_nodes_.start(state_.now()); !begun) return begun;
  const std::set<std::string_view> only_nodes{setting_.options.only_nodes.begin(),
                                              setting_.options.only_nodes.end()};
  for (const auto& [name, id] : cluster_.node_ids) {
    if (only_nodes.empty() || only_nodes.contains(name)) continue;
    core::on_node_removed(cluster_, id, EndCause::Stopped, state_.now());
  }
  state_.configuration_changed = true;
  if (state_.enrolment != nullptr) {
    state_.enrolment->on_revocation([this] {
      state_.configuration_changed = true;
      schedule_turn();
    });
  }
  prune_payloads();
  return {};
}

void Server::accept(wire::SecureChannel connection) {
  if (settings().test_mode) connection.channel = in_test_mode(std::move(connection.channel));
  agents_.accept(std::move(connection));
}

// `rota backup --restore` leaves a marker, which stays until its consequences are stored.
void Server::note_restore() {
  const std::string marker = setting_.options.directory + "/restored";
  if (::access(marker.c_str(), F_OK) != 0) return;
  spdlog::warn("the store was restored from a backup, so its waiting jobs are held");
  core::on_restored(cluster_, state_.now());
  journal_.after_storing([marker] { ::unlink(marker.c_str()); });
}

void Server::on_event() {
  last_event_ = std::chrono::steady_clock::now();
  schedule_turn();
}

// A turn comes after every event that is ready now, so that they share a pass and a commit.
void Server::schedule_turn() {
  if (std::exchange(turn_scheduled_, true)) return;
  setting_.loop.post([this, alive = std::weak_ptr{alive_}] {
    if (!alive.expired()) turn();
  });
}

void Server::turn() {
  turn_scheduled_ = false;
  if (std::exchange(state_.configuration_changed, false)) {
    if (state_.enrolment != nullptr) {
      state_.enrolment->set_certificate_lifetime(cluster_.settings.site.certificate_lifetime);
      state_.enrolment->set_cluster_name(cluster_.settings.cluster_name);
    }
    agents_.spread_configuration();
    made_up_nodes_.follow_configuration(state_.now());
  }
  // The end of the commit brings the next turn. A pass now could not start anything sooner.
  if (journal_.busy()) return;
  // A submission's answer does not wait for the pass, which then runs while the disk syncs.
  if (calls_.take_has_answers()) {
    commit();
    tick();
    return schedule_turn();
  }
  tick();
  agents_.resume_calls();
  commit();
  // A pass that had to stop short goes on while the disk syncs.
  if (journal_.busy() && core::next_deadline(cluster_) <= cluster_.now) tick();
  set_timer();
}

void Server::tick() {
  const Time now = state_.now();
  made_up_nodes_.end_runs(std::max(now, cluster_.now));
  if (core::next_deadline(cluster_) <= std::max(now, cluster_.now)) {
    core::on_tick(cluster_, now);
  } else if (core::has_idle_work(cluster_) && quiet_time() >= kQuietTime) {
    core::on_idle(cluster_, now);
  }
  read_ahead_.keep_up(cluster_);
  dispatch_effects(state_);
}

void Server::commit() {
  Records changes = cluster_.take_changes();
  calls_.before_commit(changes);
  made_up_nodes_.follow(changes);
  journal_.commit(std::move(changes));
}

void Server::on_stored(const Records& stored, Duration delay) {
  if (delay > cluster_.settings.planner.launch_margin) {
    spdlog::warn("a commit took {} ms, so launches may have been late", delay.count());
    core::on_lapse(cluster_, delay);
  }
  listings_.let_go(stored.jobs);
  allocator_.on_stored(
      static_cast<std::size_t>(std::ranges::count_if(stored.jobs, has_ended, &Job::state)));
  schedule_turn();
}

Duration Server::quiet_time() const {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - last_event_);
}

void Server::set_timer() {
  const Time now = state_.now();
  const Time due = std::min(core::next_deadline(cluster_), made_up_nodes_.next_end());
  Duration delay = std::clamp(due, now, now + kLongestSleep) - now;
  if (core::has_idle_work(cluster_)) {
    delay = std::min(delay, std::max(kIdlePause, kQuietTime - quiet_time()));
  }
  timer_ = setting_.loop.after(delay, [this] { schedule_turn(); });
}

void Server::prune_payloads() {
  const Time before = state_.now() - core::kPayloadLifetime;
  journal_.add_reading({.read =
                            [before](store::Store& store) {
                              const Result<void> result = store.drop_payloads_before(before);
                              if (!result) spdlog::warn("{}", result.error().message);
                            },
                        .then = [] {}});
  prune_timer_ = setting_.loop.after(kPruneInterval, [this] { prune_payloads(); });
  schedule_turn();
}

}  // namespace rota::controller

#include "node/supervisor.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "model/text.h"
#include "model/time_text.h"
#include "node/barrier.h"
#include "node/batch_script.h"
#include "node/bind_links.h"
#include "node/ccm/ccm_setup.h"
#include "node/hooks.h"
#include "node/job_mounts.h"
#include "node/root/seal.h"
#include "node/staging.h"
#include "node/supervisor_loop.h"
#include "os/files.h"

namespace rota::node {
namespace {

// Between tries to remove what resists.
constexpr Duration kShortestPause{5};
constexpr Duration kLongestPause{500};
constexpr Duration kLeastMountTime = std::chrono::seconds{10};
// A shutdown sends TERM to one process after another, and may reach the script first.
constexpr Duration kShutdownLag{500};

// One run's stages, in order.
class Supervisor {
 public:
  Supervisor(Assignment assignment, const SeatFiles& seat, SupervisorLinks& links,
             os::SignalReader& signals)
      : seat_(seat),
        spool_(os::parent_path(seat.record)),
        files_(spool_, assignment.launch.job.run()),
        plan_(std::move(assignment.fence)),
        site_{std::move(assignment.launch), std::move(assignment.agent_socket), seat.nodes(),
              spool_},
        fence_(plan_, assignment.mark, site_.share().resources),
        loop_({site_, fence_, folder_, signals, [this] { on_out_of_memory(); }}, links) {}

  RunOutcome run() {
    if (prepare() && run_user_before_hook()) run_job();
    end_processes();
    if (job_began_) run_user_after_hook();
    outcome_.usage = fence_.usage();
    outcome_.steps = loop_.steps().records();
    if (staged_) note(stage_out(site_.launch, spool_, site_.scratch, &fence_));
    loop_.deliver();
    if (admin_hooks_began_) outcome_.node_fault = first_of(outcome_.node_fault, run_admin_after());
    take_down();
    return outcome_;
  }

  bool terminated() const { return loop_.terminated(); }

 private:
  // The exit status of the child that mounts.
  enum Mounted : std::uint8_t { Fully = 0, UsersFault = 2, NodesFault = 3 };

  const JobSpec& spec() const { return *site_.job().spec; }
  const HookSettings& hooks() const { return site_.launch.setup.hooks; }
  bool is_first_node() const { return site_.launch.node_index == 0; }
  bool has_script() const { return is_first_node() && !spec().interactive; }
  static std::string first_of(const std::string& one, const std::string& other) {
    return one.empty() ? other : one;
  }

  void note(const Result<void>& result) {
    if (!result) outcome_.message = first_of(outcome_.message, result.error().message);
  }

  // These two tell whether the start may go on.
  bool check_user(const Result<void>& result) {
    if (!result) outcome_.cause = EndCause::NoStart;
    note(result);
    return result.has_value();
  }

  bool check_node(const Result<void>& result) {
    if (result) return true;
    outcome_.cause = EndCause::HookFailed;
    outcome_.node_fault = result.error().message;
    outcome_.message = compose("{} could not prepare for the job", site_.node_name());
    return false;
  }

  bool still_wanted() {
    if (loop_.stop_wanted()) outcome_.cause = EndCause::Stopped;
    return !loop_.stop_wanted();
  }

  // A personal cluster has no other machine to try, and no admin but the user.
  bool write_files() {
    Result<void> written = write_node_file(site_);
    if (written && has_script()) written = write_script(site_, seat_);
    if (!has_script()) ::unlink(seat_.script().c_str());  // An earlier run's.
    return plan_.installed ? check_node(written) : check_user(written);
  }

  bool prepare() {
    const bool private_tmp = site_.launch.setup.containment.private_tmp.value_or(false);
    if (!plan_.folder.empty()) site_.scratch = plan_.scratch();
    site_.private_tmp = private_tmp && plan_.may_mount;
    site_.unlimited_locking = plan_.open_to_logins;
    site_.one_machine = !plan_.installed && !plan_.borrowed;
    site_.devices = plan_.devices;
    if (!check_user(check_isolation(site_.launch, plan_)) || !write_files() ||
        !check_node(folder_.create(site_.job().owner)) || !check_node(fence_.cgroup().create())) {
      return false;
    }
    site_.sees_own_gpus_only = fence_.cgroup().bars_devices();
    admin_hooks_began_ = true;
    if (!run_admin_before() || !still_wanted()) return false;
    staged_ = true;
    if (!check_user(stage_in(site_.launch, spool_, site_.scratch))) return false;
    if (!(plan_.may_mount ? mount() : check_user(links_.make()))) return false;
    if (!check_user(set_up_ccm(site_, plan_, fence_, loop_)) || !others_are_ready()) return false;
    fence_.tree().forget_usage();
    fence_.cgroup().revive();
    return still_wanted();
  }

  bool others_are_ready() {
    const Result<void> ready = await_other_nodes(site_, fence_.tree(), loop_);
    if (!ready) outcome_.cause = EndCause::Lost;
    note(ready);
    return ready.has_value();
  }

  // Why it failed, or nothing.
  std::string run_admin_hook(std::string_view name, const std::string& path,
                             const RunOutcome* outcome) {
    if (path.empty()) return "";
    Result<Chore> hook = start_admin_hook(site_, fence_.tree(), path, outcome);
    std::string failure =
        hook ? describe_failure(loop_.finish(*hook, hooks().timeout), hooks().timeout)
             : "did not start: " + hook.error().message;
    if (failure.empty()) return "";
    if (const std::string words = hook ? hook->last_words() : ""; !words.empty()) {
      failure += ": " + words;
    }
    return compose("the {} hook {} for job {} {}", name, path, job_label(site_.job()), failure);
  }

  bool run_admin_before() {
    const std::string failure = run_admin_hook("before_job", hooks().before_job, nullptr);
    if (failure.empty()) return true;
    check_node(fail("{}", failure));
    outcome_.message = compose("the site's before_job hook failed on {}", site_.node_name());
    return false;
  }

  std::string run_admin_after() {
    site_.ccm_folder.clear();  // It may be among the job's mounts, which the hook does not see.
    return run_admin_hook("after_job", hooks().after_job, &outcome_);
  }

  int mount_in_child() {
    Result<void> done = fence_.enter_mounts();
    os::close_from(STDERR_FILENO + 1);
    if (done) done = mount_for_job(site_, plan_.folder);
    if (done) return Fully;
    (void)os::write_all(STDERR_FILENO, printable(done.error().message));
    return done.error().kind == ErrorKind::Invalid ? UsersFault : NodesFault;
  }

  bool mount() {
    if (!check_node(fence_.make_mounts())) return false;
    if (site_.private_tmp && !check_node(fence_.make_ipc())) return false;
    Result<Chore> mounter = Chore::start(fence_.tree(), [this] { return mount_in_child(); });
    if (!mounter) return check_node(pass_on(mounter));
    // A user can name a file system that hangs, or kill the child while it acts as that user, and
    // must not get a node marked that way.
    const bool users_paths = !spec().binds.empty() || launch::in_temporary_folder(spec().directory);
    const std::optional<ExitStatus> exit =
        loop_.finish(*mounter, std::max(hooks().timeout, kLeastMountTime));
    if (exit == ExitStatus{Fully}) return true;
    const Failure failure =
        fail("{}", first_of(mounter->last_words(), "mounting the job's folders did not finish"));
    const bool users_fault = exit && exit->signal == 0 ? exit->code == UsersFault : users_paths;
    return users_fault ? check_user(failure) : check_node(failure);
  }

  // Returns early if `interrupted`, and leaves what is still running to the caller.
  Result<void> run_user_hook(std::string_view name, const std::string& path,
                             const RunOutcome* outcome, const std::function<bool()>& interrupted) {
    const Result<launch::StartedTask> hook = start_user_hook(site_, fence_, path, outcome);
    if (!hook) return pass_on(hook);
    loop_.follow(hook->process);
    loop_.serve_until(from_now(hooks().timeout), [&] { return loop_.exit() || interrupted(); });
    const std::optional<ExitStatus> exit = loop_.exit();
    loop_.follow(0);
    if (!exit && interrupted()) return {};
    const std::string failure = describe_failure(exit, hooks().timeout);
    if (failure.empty()) return {};
    if (const auto cause = exit ? hook->start_failure() : std::nullopt) return Failure{*cause};
    const std::string text = compose("the {} hook {} {}", name, path, failure);
    tell_user(text);
    return fail("{}", text);
  }

  bool run_user_before_hook() {
    if (!is_first_node() || spec().before_hook.empty()) return true;
    const Result<void> done = run_user_hook("--before-job", spec().before_hook, nullptr,
                                            [this] { return loop_.stop_wanted(); });
    return !loop_.out_of_memory() && check_user(done) && still_wanted();
  }

  void run_user_after_hook() {
    if (!is_first_node() || spec().after_hook.empty()) return;
    fence_.cgroup().revive();
    note(run_user_hook("--after-job", spec().after_hook, &outcome_, [] { return false; }));
    loop_.kill_all();
  }

  void run_job() {
    if (!check_node(fence_.open_entry(site_, files_.entry()))) return;
    if (has_script()) {
      Result<launch::StartedTask> script = start_script(site_, seat_, fence_);
      if (!script) return (void)check_user(pass_on(script));
      script_ = std::move(*script);
      loop_.follow(script_->process);
    }
    job_began_ = true;
    loop_.begin_job();
    outcome_.cause = loop_.await_end();
    outcome_.checkpointed = loop_.checkpointed();
    if (outcome_.cause == EndCause::Exited && script_) {
      if (const std::optional<Error> failure = script_->start_failure())
        check_user(Failure{*failure});
    } else if (outcome_.cause == EndCause::TimeLimit &&
               (outcome_.checkpointed || !loop_.cut_reason().empty())) {
      tell_user(compose("job {} is stopped on {}: {}", job_label(site_.job()), site_.node_name(),
                        first_of(loop_.cut_reason(), "its quantum ended")));
    } else if (outcome_.cause == EndCause::TimeLimit) {
      const auto now = std::chrono::floor<std::chrono::seconds>(wall_clock());
      tell_user(compose("job {} reached its time limit on {} at {}", job_label(site_.job()),
                        site_.node_name(), format_rfc3339(now)));
    }
  }

  // Whether the run ends because the node goes down. A script that had succeeded by then is done.
  bool ended_by_shutdown() {
    const std::optional<ExitStatus> exit = loop_.exit();
    const bool failed = outcome_.cause == EndCause::NoStart ||
                        (outcome_.cause == EndCause::Exited && exit != ExitStatus{});
    if (!failed && outcome_.cause != EndCause::Stopped) return false;
    const bool by_term = !outcome_.checkpointed && exit && exit->shell_status() == 128 + SIGTERM;
    return loop_.serve_until(from_now(by_term ? kShutdownLag : Duration::zero()),
                             [this] { return loop_.terminated(); });
  }

  void end_processes() {
    // On a personal cluster the TERM is from `rota down`, which cancels.
    if (plan_.installed && ended_by_shutdown()) {
      outcome_.cause = EndCause::Lost;
      outcome_.message = "the node was shut down";
    }
    // A job may have lost a process and gone on as if nothing had happened.
    loop_.check_memory();
    fate_known_ = true;
    const bool failed =
        outcome_.cause == EndCause::NoStart || outcome_.cause == EndCause::HookFailed;
    loop_.announce_end(outcome_.cause, failed ? outcome_.message : "");
    if (!failed && outcome_.cause != EndCause::Exited) loop_.give_grace();
    loop_.kill_all();
    if (script_) outcome_.exit = loop_.exit();
    outcome_.at = wall_clock();
  }

  void on_out_of_memory() {
    constexpr std::uint64_t kKibibytes = 1024;
    const Mebibytes limit = site_.share().resources.memory;
    const auto peak =
        static_cast<Mebibytes>((fence_.usage().peak_memory_kib + kKibibytes / 2) / kKibibytes);
    std::string text = compose("job {} ran out of memory on {}: its peak was {}",
                               job_label(site_.job()), site_.node_name(), format_memory(peak));
    if (limit > 0) text += compose(" and its limit {}", format_memory(limit));
    text += limit > 0 && peak >= limit - limit / 10 ? "; ask for more with --mem"
                                                    : "; the node as a whole had none left";
    tell_user(text);
    if (!has_script()) loop_.steps().remark(text);
    if (fate_known_) return;
    outcome_.cause = EndCause::OutOfMemory;
    outcome_.message = text;
  }

  void tell_user(std::string_view text) {
    if (has_script()) note_in_error_file(site_, fence_, text);
  }

  // For as long as it takes: the node must not get other work before.
  void take_down() {
    loop_.kill_all();
    links_.remove();
    Duration pause = kShortestPause;
    while (true) {
      const Result<bool> gone =
          fence_.take_down() ? folder_.remove_some() : fail("processes remain");
      if (gone && *gone) break;
      loop_.serve_until(from_now(gone ? Duration::zero() : pause), [] { return false; });
      if (!gone) pause = std::min(2 * pause, kLongestPause);
    }
    outcome_.usage.scratch = folder_.used();
  }

  const SeatFiles& seat_;
  std::string spool_;
  RunFiles files_;
  FencePlan plan_;
  launch::JobSite site_;
  Fence fence_;
  JobFolder folder_{plan_};
  BindLinks links_{site_};
  SupervisorLoop loop_;
  std::optional<launch::StartedTask> script_;
  bool admin_hooks_began_ = false;
  bool staged_ = false;
  bool job_began_ = false;
  bool fate_known_ = false;
  RunOutcome outcome_;
};

// Empty once the agent has closed the line.
Result<std::optional<Assignment>> await_assignment(wire::FrameSocket& line) {
  while (const Result<std::string> frame = line.receive()) {
    Result<ToSupervisor> message = decode_for_supervisor(*frame);
    if (!message) return pass_on(message);
    // Anything else is an order that came too late for the last run.
    if (auto* assignment = std::get_if<Assignment>(&*message)) return std::move(*assignment);
  }
  return std::nullopt;
}

// Whether another run may follow.
Result<bool> supervise_run(Assignment assignment, const SeatFiles& seat, SupervisorLinks& links,
                           os::SignalReader& signals) {
  RunRecord record{.mark = assignment.mark, .started = true, .run = assignment.launch.job.run()};
  if (const auto marked = write_record(kRecordDescriptor, record); !marked) return pass_on(marked);
  Supervisor supervisor{std::move(assignment), seat, links, signals};
  record.outcome = supervisor.run();
  if (const auto kept = write_record(kRecordDescriptor, record); !kept) return pass_on(kept);
  // An agent syncs the outcome itself, and only if the controller is slow to take it.
  if (!supervisor.terminated() && links.line && links.line->send("")) return true;
  ::fsync(kRecordDescriptor);
  return os::sync_path(os::parent_path(seat.record)).map([] { return false; });
}

// What one run's steps needed would count in the next one's peak memory.
void trim_large_heap() {
  constexpr std::size_t kWorthTrimming = std::size_t{512} << 10U;
  if (::mallinfo2().arena > kWorthTrimming) ::malloc_trim(0);
}

}  // namespace

Result<void> supervise(const SeatFiles& seat) {
  // Blocked and never ignored, so that a child only has to clear its mask.
  Result<os::SignalReader> signals =
      os::SignalReader::open({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ});
  if (!signals) return pass_on(signals);
  if (::chdir("/") != 0) return fail_errno("cannot enter /");
  for (const int own : {kLineDescriptor, kRecordDescriptor, kListenerDescriptor}) {
    ::fcntl(own, F_SETFD, FD_CLOEXEC);
  }
  SupervisorLinks links{wire::FrameSocket{kLineDescriptor}, os::Descriptor{kListenerDescriptor}};
  for (bool first = true; links.line; first = false) {
    Result<std::optional<Assignment>> received = await_assignment(*links.line);
    if (!received) return pass_on(received);
    std::optional<Assignment>& next = *received;
    if (!next) break;
    // If this fails the job still runs, though not past a stop of the agent's unit.
    if (first) (void)take_shelter(next->fence.shelter);
    const Result<bool> more = supervise_run(std::move(*next), seat, links, *signals);
    if (!more) return pass_on(more);
    if (!*more) break;
    trim_large_heap();
  }
  return {};
}

}  // namespace rota::node

#include "node/agent/outbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "model/text.h"
#include "node/agent/courier_link.h"
#include "node/agent/log.h"
#include "node/courier.h"
#include "os/files.h"

namespace rota::node {
namespace {

using Clock = CourierLink::Clock;

constexpr Duration kShortestRetry{200};
constexpr Duration kLongestInterimPause = std::chrono::seconds{5};
constexpr Duration kLongestRetryPause = std::chrono::minutes{1};
// A run's end is held back while its files flow, but not for longer than kLongestHold.
constexpr Duration kSilentHold = std::chrono::seconds{5};
constexpr Duration kLongestHold = std::chrono::minutes{1};
constexpr std::chrono::days kKeepTime{30};
// A host that is only out of reach may be so because this node has just come back.
constexpr std::chrono::hours kLastChance{1};
// Runs whose end is being held back may use twice as many.
constexpr std::size_t kMostSenders = 16;

// A pause that grows with the time since `start`.
Duration pause_since(Clock::time_point start, Duration longest) {
  const auto age = std::chrono::duration_cast<Duration>(Clock::now() - start);
  return std::clamp(age / 8, kShortestRetry, longest);
}

// Differs whenever a stream has been written to.
std::string fingerprint(const Bundle& bundle) {
  std::string print;
  for (const JobStream stream : {JobStream::Output, JobStream::Error}) {
    struct stat status {};
    if (::lstat(bundle.stream(stream).c_str(), &status) != 0) continue;
    print += compose("{} {}.{} ", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return print;
}

bool kept_long_enough(const Bundle& bundle) {
  struct stat status {};
  return ::lstat(bundle.end_mark().c_str(), &status) == 0 &&
         std::chrono::seconds{std::time(nullptr) - status.st_mtime} > kKeepTime;
}

}  // namespace

// One bundle's way out. Between rounds, `next_` is set.
class Outbox::Shipment {
 public:
  Shipment(Outbox& outbox, RunKey run)
      : outbox_(outbox), run_(run), bundle_(bundle_of(outbox.setup_.spool, run)) {
    look_again(kShortestRetry);
  }
  Shipment(const Shipment&) = delete;
  Shipment& operator=(const Shipment&) = delete;
  ~Shipment() {
    if (verdicts_) verdicts_->close();
  }

  void hold_end(Release release) {
    release_ = std::move(release);
    held_since_ = waiting_since_ = Clock::now();
    failure_.reset();
    mark_ended();
    watch_hold();
    if (!link_) look_again(Duration::zero());
  }

 private:
  void look_again(Duration pause) {
    next_ = outbox_.loop_.after(pause, [this] { look(); });
  }

  void mark_ended() {
    ended_ = true;
    (void)os::open_file(bundle_.end_mark(), O_WRONLY | O_CREAT, 0600);
  }

  void look() {
    if (!ended_ && !outbox_.setup_.in_spool(run_)) mark_ended();
    if (!ended_ && fingerprint(bundle_) == sent_) {
      return look_again(pause_since(began_, kLongestInterimPause));
    }
    Result<Ticket> ticket = read_ticket(bundle_);
    if (!ticket) return ended_ ? abandon(ticket.error()) : look_again(kShortestRetry);
    ticket_ = std::move(*ticket);
    if (outbox_.couriers_ >= (release_ ? 2 : 1) * kMostSenders) return look_again(kShortestRetry);
    if (!ended_) return start(Round::Interim);
    start(hopeless() ? Round::Discard : Round::Last);
  }

  bool hopeless() const {
    return failure_ && kept_long_enough(bundle_) &&
           (failure_->kind != ErrorKind::Unavailable ||
            Clock::now() - failing_since_ > kLastChance);
  }

  void start(Round round) {
    sending_ = fingerprint(bundle_);
    link_ = std::make_unique<CourierLink>(outbox_.loop_);
    ++outbox_.couriers_;
    link_->dial([this] { return outbox_.setup_.open_stream(ticket_.host); });
    Result<wire::ChannelPtr> verdicts = link_->spawn({round_name(round), bundle_.folder});
    if (!verdicts) return on_verdict(round, pass_on(verdicts));
    verdicts_ = std::move(*verdicts);
    verdicts_->start(
        {.on_frame = [this,
                      round](std::string_view frame) { on_verdict(round, decode_answer(frame)); },
         .on_close =
             [this, round](const std::string&) {
               on_verdict(round, fail(ErrorKind::Unavailable, "its courier died"));
             }});
  }

  void on_verdict(Round round, const Result<Extent>& verdict) {
    if (const wire::ChannelPtr verdicts = std::exchange(verdicts_, nullptr)) verdicts->close();
    link_.reset();
    --outbox_.couriers_;
    if (!verdict) return on_failure(round, verdict.error());
    if (round == Round::Discard) {
      log(compose("its files were not delivered in {} days, and have been removed",
                  kKeepTime.count()));
    } else if (failure_) {
      log_info(compose("job {}: its output has reached {}", number(run_.job), ticket_.host));
    }
    if (round != Round::Interim) return finish("");
    failure_.reset();
    sent_ = sending_;
    waiting_since_ = Clock::now();
    look_again(ended_ ? Duration::zero() : pause_since(began_, kLongestInterimPause));
  }

  void on_failure(Round round, const Error& error) {
    if (!failure_) failing_since_ = Clock::now();
    const bool news = !failure_ || failure_->message != error.message;
    failure_ = error;
    if (news) log(whereabouts());
    if (round == Round::Interim && ended_) return look_again(Duration::zero());
    look_again(release_ ? kShortestRetry : pause_since(failing_since_, kLongestRetryPause));
    if (error.kind != ErrorKind::Unavailable) release(whereabouts());
  }

  // Without a controller the files cannot be taken, but neither can the report.
  void watch_hold() {
    const Clock::time_point now = Clock::now();
    if (!outbox_.setup_.controller_present()) held_since_ = waiting_since_ = now;
    if (link_) waiting_since_ = std::max(waiting_since_, link_->heard());
    if (now - waiting_since_ > kSilentHold || now - held_since_ > kLongestHold) {
      return release(whereabouts());
    }
    hold_ = outbox_.loop_.after(kShortestRetry, [this] { watch_hold(); });
  }

  std::string whereabouts() const {
    return compose(
        "not all of its output has reached {} ({}); it waits in {}:{}, and is sent again "
        "for up to {} days after the job's end",
        ticket_.host, failure_ ? printable(failure_->message) : "it is under way", ticket_.node,
        bundle_.folder, kKeepTime.count());
  }

  void log(const std::string& text) const {
    log_warning(compose("job {}: {}", number(run_.job), text));
  }

  void release(const std::string& note) {
    hold_.reset();
    if (const Release callback = std::exchange(release_, nullptr)) callback(note);
  }

  // There is no ticket if the run never got as far, or if a courier died while it cleared up.
  void abandon(const Error& error) {
    if (error.kind == ErrorKind::NotFound) {
      remove_bundle(bundle_);
      return finish("");
    }
    const std::string note = compose("its output stays in {}: {}", bundle_.folder, error.message);
    log(note);
    finish(note);
  }

  void finish(const std::string& note) {
    const auto self = outbox_.shipments_.extract(run_);
    release(note);
  }

  Outbox& outbox_;
  RunKey run_;
  Bundle bundle_;
  Ticket ticket_;
  Clock::time_point began_ = Clock::now();
  bool ended_ = false;
  std::string sent_;  // Fingerprints.
  std::string sending_;
  wire::Subscription next_;
  std::unique_ptr<CourierLink> link_;
  wire::ChannelPtr verdicts_;
  std::optional<Error> failure_;  // Of the latest round.
  Clock::time_point failing_since_;
  Release release_;
  Clock::time_point held_since_;
  Clock::time_point waiting_since_;
  wire::Subscription hold_;
};

Outbox::Outbox(wire::EventLoop& loop, Setup setup) : loop_(loop), setup_(std::move(setup)) {}

void Outbox::add(RunKey run) {
  if (!shipments_.contains(run)) shipments_[run] = std::make_shared<Shipment>(*this, run);
}

void Outbox::recover() {
  for (const RunKey run : list_bundles(setup_.spool)) add(run);
}

void Outbox::on_launch(const wire::Launch& launch) {
  const RunKey run = launch.job.run();
  if (launch.node_index == 0 && sends_back(*launch.job.spec) && !setup_.in_spool(run)) add(run);
}

void Outbox::hold_end(RunKey run, Release release) {
  // A supervisor may have made its bundle after the last agent died and this one looked.
  if (::access(bundle_of(setup_.spool, run).folder.c_str(), F_OK) == 0) add(run);
  const auto found = shipments_.find(run);
  if (found == shipments_.end()) return release("");
  found->second->hold_end(std::move(release));
}

}  // namespace rota::node

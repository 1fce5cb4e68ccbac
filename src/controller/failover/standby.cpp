#include "controller/failover/standby.h"

#include <spdlog/spdlog.h>

#include "controller/failover/follower.h"
#include "controller/failover/term.h"
#include "model/codec.h"

namespace rota::controller::failover {
namespace {

constexpr Duration kFollowPause{100};
constexpr Duration kReportInterval{500};
constexpr Duration kPauseAfterFailure{500};

// Tells admins, through etcd, that this standby runs and how it is doing.
class Presence {
 public:
  Presence(etcd::Client& client, const std::string& name)
      : client_(client), key_(kStandbyKeys + name) {}

  void report(const wire::HeadStatus& status) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_ && status.state == state_) return;
    next_ = now + kReportInterval;
    state_ = status.state;
    if (lease_ == etcd::LeaseId{} || !client_.renew(lease_).value_or(true)) {
      lease_ = client_.grant(kLeaseTime).value_or(etcd::LeaseId{});
      told_.clear();
    }
    std::string value = codec::encode(status);
    if (lease_ == etcd::LeaseId{} || value == told_) return;
    if (client_.run({.steps = {etcd::Put{key_, value, lease_}}})) told_ = std::move(value);
  }

  void withdraw() {
    if (lease_ != etcd::LeaseId{}) (void)client_.revoke(std::exchange(lease_, {}));
  }

 private:
  etcd::Client& client_;
  std::string key_;
  etcd::LeaseId lease_{};
  wire::HeadState state_{};
  std::string told_;
  std::chrono::steady_clock::time_point next_;
};

class Standby {
 public:
  Standby(const Membership& membership, const HeadPaths& paths, store::Replica& replica)
      : membership_(membership),
        paths_(paths),
        client_(membership.access, membership.prefix),
        presence_(client_, membership.name),
        follower_(client_, replica, paths, membership.name,
                  [this] { presence_.report({.state = wire::HeadState::Loading}); }) {
    (void)Lease::end_own(client_, membership_);
  }

  std::unique_ptr<Term> await_term() {
    news_.clear();
    while (true) {
      Result<std::unique_ptr<Term>> term = look();
      if (term && *term) return std::move(*term);
      if (term) continue;
      if (news_ != term.error().message) spdlog::warn("{}", news_ = term.error().message);
      presence_.report({.state = wire::HeadState::Standby, .problem = news_});
      std::this_thread::sleep_for(kPauseAfterFailure);
    }
  }

 private:
  // Null if it is not this head's turn.
  Result<std::unique_ptr<Term>> look() {
    const Result<Progress> progress = follower_.step();
    if (!progress) return pass_on(progress);
    if (!progress->is_head) {
      return fail("this head has been removed; `rota failover join` adds it again");
    }
    if (progress->caught_up() && progress->active.empty()) return campaign();
    presence_.report(
        {.state = progress->whole ? wire::HeadState::Standby : wire::HeadState::Loading,
         .behind = progress->behind});
    if (!progress->caught_up()) return nullptr;
    const std::string news = compose("standing by; {} is active", progress->active);
    if (std::exchange(news_, news) != news) spdlog::info("{}", news);
    std::this_thread::sleep_for(kFollowPause);
    return nullptr;
  }

  Result<std::unique_ptr<Term>> campaign() {
    Result<std::unique_ptr<Lease>> lease = Lease::win(client_, membership_);
    if (!lease && lease.error().kind == ErrorKind::WrongState) return nullptr;
    if (!lease && lease.error().kind == ErrorKind::System) (void)client_.make_room();
    if (!lease) return pass_on(lease);
    return follower_.finish().and_then([&] {
      presence_.withdraw();
      return Term::begin(membership_, paths_, std::move(*lease));
    });
  }

  const Membership& membership_;
  const HeadPaths& paths_;
  etcd::Client client_;
  Presence presence_;
  Follower follower_;
  std::string news_;  // As last logged.
};

}  // namespace

Result<void> take_turns(const HeadPaths& paths, const std::function<Result<void>()>& on_ready,
                        const Serve& serve) {
  const Result<Membership> membership = read_membership(paths.directory);
  Result<store::Store> copy = membership ? store::Store::open(paths.store()) : pass_on(membership);
  if (!copy) return pass_on(copy);
  store::Replica replica{copy->database()};
  Result<void> ready = replica.add_tables()
                           .and_then([&] { return copy->database().run("PRAGMA synchronous = 1"); })
                           .and_then(on_ready);
  if (!ready) return ready;
  Standby standby{*membership, paths, replica};
  while (true) {
    std::unique_ptr<Term> term = standby.await_term();
    spdlog::info("this controller is now the active one");
    const Result<void> served = serve(term->writer(), *term);
    if (served) return {};
    spdlog::warn("{}", served.error().message);
    term.reset();
    std::this_thread::sleep_for(kPauseAfterFailure);  // Another head may do better.
  }
}

}  // namespace rota::controller::failover

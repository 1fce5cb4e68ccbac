#include "controller/failover/lease.h"

#include <ctime>

#include "controller/failover/layout.h"

namespace rota::controller::failover {
namespace {

constexpr Duration kRenewalPause{400};
// A member that has no leader sits on a renewal for a second, even if one is elected meanwhile.
constexpr Duration kRenewalAnswerTime{300};
// For a clock that runs slower than etcd's, and for sending what confirm() has let pass.
constexpr Duration kLeaseMargin{200};

Duration since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return Duration{now.tv_sec * 1000 + now.tv_nsec / 1'000'000};
}

}  // namespace

Result<std::unique_ptr<Lease>> Lease::win(etcd::Client& client, const Membership& membership) {
  using Is = etcd::Guard::Is;
  const Duration asked = since_boot();
  const Result<etcd::LeaseId> id = client.grant(kLeaseTime);
  if (!id) return pass_on(id);
  const Result<etcd::Outcome> outcome = client.run(
      {.guards = {{{kActiveKey}, Is::Equal, 0}, {{kHeadKeys + membership.name}, Is::Greater, 0}},
       .steps = {etcd::Put{kActiveKey, membership.name, *id}}});
  if (outcome && outcome->held) {
    return std::make_unique<Lease>(membership, *id, outcome->revision, asked);
  }
  (void)client.revoke(*id);
  if (!outcome) return pass_on(outcome);
  return fail(ErrorKind::WrongState, "another controller is active");
}

Result<void> Lease::end_own(etcd::Client& client, const Membership& membership) {
  const Result<etcd::Outcome> outcome = client.read({{{kActiveKey}}});
  if (!outcome) return pass_on(outcome);
  for (const etcd::Pair& active : outcome->found[0].pairs) {
    if (active.value == membership.name) (void)client.revoke(active.lease);
  }
  return {};
}

Lease::Lease(const Membership& membership, etcd::LeaseId id, etcd::Revision won, Duration asked)
    : client_(membership.access, membership.prefix, kRenewalAnswerTime),
      id_(id),
      won_(won),
      good_until_(asked + kLeaseTime - kLeaseMargin) {
  renewer_.emplace(kRenewalPause, [this] { renew(); });
}

Lease::~Lease() {
  renewer_.reset();
  (void)client_.revoke(id_);
}

etcd::Guard Lease::fence() const { return {{kActiveKey}, etcd::Guard::Is::Equal, won_}; }

Result<void> Lease::confirm() {
  std::unique_lock lock{mutex_};
  if (!end_ && since_boot() < good_until_) return {};
  lock.unlock();
  return give_up("it could not renew its lease in time");
}

Failure Lease::give_up(const std::string& reason) {
  const std::lock_guard lock{mutex_};
  if (!end_) end_ = Error{"this controller is no longer active: " + reason, ErrorKind::Unavailable};
  return Failure{*end_};
}

void Lease::renew() {
  while (confirm()) {
    const Duration asked = since_boot();
    const Result<bool> alive = client_.renew(id_);
    if (!alive) {
      std::this_thread::sleep_for(kRenewalPause / 8);
    } else if (!*alive) {
      (void)give_up("its lease has ended");
    } else {
      const std::lock_guard lock{mutex_};
      good_until_ = asked + kLeaseTime - kLeaseMargin;
      return;
    }
  }
}

}  // namespace rota::controller::failover

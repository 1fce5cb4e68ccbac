#include "controller/enrolment.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "controller/failover/duty.h"
#include "model/site.h"
#include "wire/net/joining.h"
#include "wire/net/roster.h"

namespace rota::controller {
namespace {

constexpr std::uint16_t kJoinPortOffset = 2;

class InstalledEnrolment final : public Enrolment {
 public:
  InstalledEnrolment(wire::EventLoop& loop, wire::Roster roster, wire::Credentials credentials,
                     failover::Duty* duty)
      : loop_(loop), roster_(std::move(roster)), credentials_(std::move(credentials)), duty_(duty) {
    if (duty == nullptr) return;
    roster_.preside(credentials_.identity().name,
                    [duty](const std::string& content) { return duty->share_roster(content); });
  }

  Result<void> listen(const wire::Address& controller) {
    controller_port_ = controller.port;
    join_port_ = static_cast<std::uint16_t>(controller.port + kJoinPortOffset);
    return wire::serve_joining(loop_, credentials_, {controller.host, join_port_},
                               [this](const wire::JoinRequest& request, const std::string& from) {
                                 return join(request, from);
                               })
        .map([this](const wire::SecureListener& listener) { listener_ = listener.subscription; });
  }

  void set_certificate_lifetime(Duration lifetime) override {
    lifetime_ = lifetime;
    check_own_certificate();
  }

  void set_cluster_name(const std::string& name) override { cluster_name_ = name; }

  void on_revocation(wire::Task task) override { on_revocation_ = std::move(task); }

  Result<std::vector<std::string>> invite(const std::vector<wire::Identity>& hosts,
                                          Duration token_lifetime) override {
    Result<std::vector<std::string>> lines = roster_.invite(hosts, wall_clock(), token_lifetime);
    if (!lines) return lines;
    const std::string fingerprint = roster_.authority().fingerprint();
    const std::vector<wire::Address> heads = join_addresses();
    for (std::string& line : *lines) {
      line = wire::join_line({heads.front(), line, fingerprint, {heads.begin() + 1, heads.end()}});
    }
    return lines;
  }

  Result<void> admit(const wire::Identity& host) override {
    return roster_.admit(host, wall_clock());
  }

  Result<std::string> renew(const wire::Identity& host,
                            const std::string& signing_request) override {
    return roster_.renew(host, signing_request, wall_clock(), lifetime_)
        .map(&wire::Signed::certificate);
  }

  Result<void> revoke(const std::string& name) override {
    return roster_.revoke(name, wall_clock());
  }

  std::vector<wire::Identity> members() const override { return roster_.members(); }

  std::vector<std::string> revoked() const override { return roster_.revoked(); }

 private:
  // The active head's first.
  std::vector<wire::Address> join_addresses() const {
    std::vector<wire::Address> heads;
    for (const auto& head : (duty_ != nullptr ? duty_->status() : wire::FailoverStatus{}).heads) {
      const Result<wire::Address> address = wire::parse_address(head.address);
      if (!address) continue;
      heads.insert(head.state == wire::HeadState::Active ? heads.begin() : heads.end(),
                   {address->host, join_port_});
    }
    if (heads.empty()) heads.push_back({roster_.head_host(), join_port_});
    return heads;
  }

  wire::JoinAnswer join(const wire::JoinRequest& request, const std::string& from) {
    const std::size_t revocations = roster_.revoked().size();
    const Result<wire::Signed> made =
        roster_.join(request.secret, request.signing_request, wall_clock(), lifetime_);
    if (!made) {
      log_refusal(from, made.error());
      return {.error = made.error()};
    }
    spdlog::info("{} joined from {} with certificate {}", made->identity.name, from,
                 made->identity.serial);
    if (on_revocation_ && roster_.revoked().size() != revocations) on_revocation_();
    return {.certificate = made->certificate,
            .controller_port = controller_port_,
            .cluster = cluster_name_};
  }

  // At most one a second, or a stranger could wash everything else out of the log.
  void log_refusal(const std::string& from, const Error& error) {
    const auto now = std::chrono::steady_clock::now();
    if (now < quiet_until_) return;
    quiet_until_ = now + std::chrono::seconds{1};
    spdlog::warn("{} may not join: {}", from, error.message);
  }

  void check_own_certificate() {
    if (wall_clock() >= wire::renewal_time(credentials_.identity(), lifetime_)) {
      const Result<void> renewed = roster_.authority().renew(credentials_, lifetime_);
      if (!renewed) spdlog::warn("cannot renew the certificate: {}", renewed.error().message);
    }
    timer_ = loop_.after(wire::renewal_check_interval(credentials_.identity(), lifetime_),
                         [this] { check_own_certificate(); });
  }

  wire::EventLoop& loop_;
  wire::Roster roster_;
  wire::Credentials credentials_;
  failover::Duty* duty_;
  Duration lifetime_ = SiteSettings{}.certificate_lifetime;
  std::string cluster_name_;
  std::uint16_t controller_port_ = 0;
  std::uint16_t join_port_ = 0;
  wire::Task on_revocation_;
  std::chrono::steady_clock::time_point quiet_until_;
  wire::Subscription timer_;
  wire::Subscription listener_;
};

}  // namespace

Result<std::unique_ptr<Enrolment>> Enrolment::open(wire::EventLoop& loop,
                                                   const std::string& directory,
                                                   const wire::Credentials& credentials,
                                                   const std::string& address,
                                                   failover::Duty* duty) {
  const std::string folder = directory + wire::kAuthorityFolder;
  if (::access(folder.c_str(), F_OK) != 0) return nullptr;
  Result<wire::Roster> roster = wire::Roster::open(folder);
  if (!roster) return pass_on(roster);
  auto enrolment =
      std::make_unique<InstalledEnrolment>(loop, std::move(*roster), credentials, duty);
  const Result<void> listening = wire::parse_address(address).and_then(
      [&enrolment](const wire::Address& parsed) { return enrolment->listen(parsed); });
  if (!listening) return pass_on(listening);
  return enrolment;
}

}  // namespace rota::controller

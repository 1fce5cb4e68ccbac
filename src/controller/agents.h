// Agents: the controller's connections, and the events that arrive on them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "controller/calls.h"

namespace rota::controller {

class Agents {
 public:
  // `on_event` is called after anything that may have changed the cluster.
  Agents(State& state, Calls& calls, Operations& operations, FleetRelay& fleet,
         wire::Task on_event);

  Agents(const Agents&) = delete;
  Agents& operator=(const Agents&) = delete;
  ~Agents();

  void accept(wire::SecureChannel connection);
  // Handles the calls that came while the cluster was recovering, once it no longer is.
  void resume_calls();
  // After a reload or a revocation: drops revoked hosts, and tells the others.
  void spread_configuration();

 private:
  using SessionPtr = std::shared_ptr<Session>;

  void on_frame(const SessionPtr& session, std::string_view frame);
  void on_message(const SessionPtr& session, wire::FromAgent message);
  void on_hello(const SessionPtr& session, wire::Hello hello);
  void renew_return_spread();
  void on_findings(const SessionPtr& session, NodeFindings findings);
  void on_renewal(const Session& session, const wire::RenewalRequest& request) const;
  Result<void> admit(const Session& session) const;
  wire::Configure configuration() const;
  void on_locate(const Session& session, const wire::Locate& locate) const;
  void refuse(const SessionPtr& session, const std::string& reason);
  void drop(const SessionPtr& session, const std::string& reason);

  State& state_;
  Calls& calls_;
  Operations& operations_;
  FleetRelay& fleet_;
  wire::Task on_event_;
  std::set<SessionPtr> sessions_;
  Duration return_spread_{};
  std::vector<std::pair<SessionRef, wire::FromAgent>> deferred_;
};

}  // namespace rota::controller

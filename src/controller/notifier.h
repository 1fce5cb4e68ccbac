// Notifier: decides who hears of what, and how. Admins hear that a node left or rejoined service,
// and owners and the site's script hear about jobs. Call it only once the change is stored.
//
// Each way has a queue of its own, so that none can crowd out another.
#pragma once

#include "controller/program_queue.h"
#include "controller/terminal_lines.h"
#include "core/effects.h"
#include "model/settings.h"

namespace rota::controller {

struct State;

class Notifier {
 public:
  explicit Notifier(wire::EventLoop& loop);

  // The script gets NODE STATE REASON as arguments, and as ROTA_NODE, ROTA_STATE and ROTA_REASON.
  void tell(const Settings& settings, const core::NotifyAdmins& news);
  void tell(const State& state, const core::NotifyOwner& news);
  void on_host_connected(Session& session) { terminals_.on_host_connected(session); }

 private:
  bool is_wanted(const core::NotifyOwner& news);
  void mail_owner(const State& state, const core::NotifyOwner& news);

  ProgramQueue about_nodes_;
  ProgramQueue job_mail_;
  ProgramQueue job_script_;
  TerminalLines terminals_;
  RepeatCounter<std::pair<JobId, Occasion>> array_notices_;
};

}  // namespace rota::controller

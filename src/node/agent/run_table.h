// RunTable: the runs in the agent's spool, each from its Launch until its ReportStored.
//
// A run is in one of three states, and a new agent tells them apart from the spool alone:
// ended (its record has an outcome), supervised (its seat's socket takes connections), or lost
// (started, but neither). A lost run ends once its processes have been killed.
#pragma once

#include <functional>
#include <map>

#include "node/agent/node_fences.h"
#include "node/agent/spool.h"
#include "node/agent/supervisor_pool.h"
#include "node/supervisor_messages.h"
#include "wire/net/channel.h"

namespace rota::node {

class RunTable {
 public:
  struct Setup {
    std::string supervisor_program;
    std::string agent_socket;
    std::function<void(const RunReport&)> on_end;
    // For a run whose processes are gone. It counts as running until this calls back, with a note
    // for its outcome or none.
    std::function<void(RunKey, std::function<void(const std::string& note)>)> hold_end;
  };

  RunTable(wire::EventLoop& loop, const Spool& spool, NodeFences& fences, Setup setup)
      : loop_(loop),
        spool_(spool),
        fences_(fences),
        setup_(std::move(setup)),
        pool_(loop, setup_.supervisor_program, spool) {}

  // Takes over what earlier agents left.
  Result<void> recover();
  // Fills in `running` and `ended`.
  void describe(wire::Hello& hello) const;

  void launch(wire::Launch launch);
  void stop(RunKey key);
  // Dropped unless the run is supervised.
  void tell(RunKey key, const ToSupervisor& order);
  void forget(RunKey key);

  bool contains(RunKey key) const { return runs_.contains(key); }
  // A new connection to the run's supervisor.
  Result<wire::ChannelPtr> connect(RunKey key) const;

 private:
  struct Run {
    Seat* seat = nullptr;  // None if the spool could not take it.
    bool supervised = false;
    std::optional<RunOutcome> outcome;
    wire::Subscription timer;
  };

  Result<void> start_supervisor(wire::Launch launch);
  Result<void> recover(Seat& seat);
  void watch(RunKey key);
  void watch(RunKey key, os::Descriptor connection);
  bool take_outcome(RunKey key);
  void on_supervisor_gone(RunKey key);
  void sweep(RunKey key, ProcessMark mark, int clean_sweeps);
  void conclude(RunKey key, RunOutcome outcome);
  void end(RunKey key, const RunOutcome& outcome);

  wire::EventLoop& loop_;
  const Spool& spool_;
  NodeFences& fences_;
  Setup setup_;
  SupervisorPool pool_;
  std::map<RunKey, Run> runs_;
};

}  // namespace rota::node

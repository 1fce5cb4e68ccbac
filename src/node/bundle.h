// Bundle: what one run has to send back to the host that it was submitted from, in the folder
// SPOOL/outbox/JOB.ATTEMPT of its first node. It outlives the run, until all of it has arrived.
//
// The folder is the agent's, so the owner cannot swap its entries, and root may use them by name.
// Only the owner ever looks inside files(). A bundle counts while it has its ticket, which is made
// last and removed first.
#pragma once

#include <string>
#include <vector>

#include "node/delivery_messages.h"

namespace rota::node {

struct Ticket {
  Consignment consignment;
  std::string node;   // This one.
  std::string host;   // Where it goes.
  bool lent = false;  // To a sealed job's pseudo-user. See node/root/seal.h.
  ROTA_FIELDS(consignment, node, host, lent)
};

struct Bundle {
  std::string folder;

  std::string ticket() const { return folder + "/ticket"; }
  std::string input() const { return folder + "/stdin"; }
  // Missing if the job sends that stream nowhere, or into the other.
  std::string stream(JobStream which) const {
    return folder + (which == JobStream::Output ? "/stdout" : "/stderr");
  }
  std::string files() const { return folder + "/files"; }     // For --stage-out.
  std::string end_mark() const { return folder + "/ended"; }  // Made when the run ended.
};

// Whether the job's first node makes a bundle.
inline bool sends_back(const JobSpec& spec) { return spec.no_shared_files && !spec.interactive; }

// "JOB.ATTEMPT".
std::string run_name(RunKey run);
Bundle bundle_of(const std::string& spool, RunKey run);
std::vector<RunKey> list_bundles(const std::string& spool);

// With empty `streams`, which belong to the job's owner as files() does.
Result<void> create_bundle(const Bundle& bundle, const Ticket& ticket,
                           const std::vector<JobStream>& streams);
// `path` is one of a bundle's own entries.
Result<void> create_for_owner(const std::string& path, const User& owner, std::string_view bytes);
Result<Ticket> read_ticket(const Bundle& bundle);
// The owner has emptied files() by then.
void remove_bundle(const Bundle& bundle);

}  // namespace rota::node

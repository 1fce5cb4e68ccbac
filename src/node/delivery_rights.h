// What a node may deliver to the submitting host. Everything here is judged by the controller's
// record of the job and the sender's certificate, and nothing by what the sender says.
#pragma once

#include <string>

#include "model/views.h"
#include "node/delivery_messages.h"

namespace rota::node {

class DeliveryRights {
 public:
  // Denied unless `sender` ran that attempt's script, of a job that was submitted from `host`.
  // The controller names only the latest attempt's nodes, so for an earlier one the sender must
  // have been `admitted_before`, while that ran.
  static Result<DeliveryRights> check(const JobView& view, const Consignment& claim,
                                      const std::string& sender, const std::string& host,
                                      bool admitted_before);

  const Job& job() const { return job_; }
  std::string stream_path(JobStream stream) const;
  // Whether a stream replaces what its file holds. A late attempt must not wipe out a later one.
  bool truncates() const { return !job_.spec->append && job_.attempt == Attempt{}; }
  // Denied unless --stage-out asked for it.
  Result<std::string> file_path(const OpenFile& file) const;

 private:
  Job job_;
  std::string sender_;
  std::vector<std::string> patterns_;
};

}  // namespace rota::node

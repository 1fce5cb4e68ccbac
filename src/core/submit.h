// A new job, and the quote for one.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

struct Submission {
  policy::Caller caller;
  std::string key;  // A second submission with the same owner and key is the same job.
  JobSpec spec;
  bool hold = false;
  bool advise = false;
};

struct Receipt {
  JobId job{};
  bool is_new = true;
  std::vector<Alternative> alternatives;
  std::vector<std::string> remarks;
};

// Event. Ended jobs that the dependency names, or that have this key, must have been recalled.
Result<Receipt> on_submit(Cluster& cluster, Submission submission, Time now);

// Event: what on_submit would say. It makes no job.
Result<Quote> on_quote(Cluster& cluster, const User& owner, JobSpec spec, Time now,
                       std::vector<std::string> groups = {});

}  // namespace rota::core

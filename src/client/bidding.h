// Asking several clusters at once, and picking the one that would start a job first.
#pragma once

#include <string>
#include <vector>

#include "client/clusters.h"
#include "wire/requests.h"

namespace rota::client {

// How long all of them together get to answer.
inline constexpr Duration kBiddingTime = std::chrono::seconds{2};

struct Question {
  std::string socket;
  wire::Request request;
};
// One try each. The failure of one that cannot be reached, or is silent, is Unavailable.
std::vector<Result<wire::Response>> ask_at_once(const std::vector<Question>& questions);

// The same, for a command that goes to each. It drops those that do not answer, and says why.
std::vector<std::string> drop_unreachable(std::vector<KnownCluster>& clusters);

// A job as it would go to one cluster. The user's defaults may differ from one to the next.
struct Candidate {
  KnownCluster cluster;
  wire::SubmitRequest submission;
};

struct Bid {
  std::size_t candidate = 0;
  Result<Quote> quote;
};

// A start now, then a promise, then a forecast, and within each kind the earlier.
bool starts_sooner(const Quote& one, const Quote& other);

// The best comes first and the failures last. Equals keep their order. It fails if all do, with
// each one's reason.
Result<std::vector<Bid>> collect_bids(const std::vector<Candidate>& candidates);

// "NAME is passed over: WHY".
std::string passed_over(const KnownCluster& cluster, const Error& cause);

struct Pick : Candidate {
  std::vector<std::string> remarks;  // On those that did not answer.
  bool among_several = false;
};
// Settles on the best, so that Connection::open() leads there. A single one is not asked.
Result<Pick> pick_cluster(std::vector<Candidate> candidates);

}  // namespace rota::client

#include "client/bidding.h"

#include <poll.h>

#include <algorithm>
#include <optional>

#include "model/text.h"
#include "model/time_text.h"
#include "wire/frame_socket.h"
#include "wire/local_messages.h"

namespace rota::client {
namespace {

// One question on its way.
class Asking {
 public:
  explicit Asking(const Question& question) {
    Result<wire::FrameSocket> socket = wire::FrameSocket::connect(question.socket);
    if (!socket) {
      answer_ = fail(ErrorKind::Unavailable, "{}", socket.error().message);
      return;
    }
    socket->queue(
        wire::encode(wire::LocalCall{wire::ControllerCall{wire::encode(question.request)}}));
    socket_ = std::move(*socket);
  }

  // Adds what to wait for, unless it is done.
  void advance(std::vector<pollfd>& awaited) {
    if (!socket_) return;
    wire::FrameSocket& socket = *socket_;
    const Result<std::optional<std::string>> frame =
        socket.flush().and_then([&socket] { return socket.try_receive(); });
    if (frame && !frame->has_value()) {
      const int events = socket.unsent_bytes() > 0 ? POLLIN | POLLOUT : POLLIN;
      awaited.push_back({.fd = socket.descriptor(), .events = static_cast<short>(events)});
      return;
    }
    answer_ = frame ? wire::decode_response(frame->value_or("")) : pass_on(frame);
    if (const Error* error = answer_ ? std::get_if<Error>(&*answer_) : nullptr) {
      answer_ = Failure{*error};
    }
    socket_.reset();
  }

  Result<wire::Response> take_answer() { return std::move(answer_); }

 private:
  std::optional<wire::FrameSocket> socket_;
  Result<wire::Response> answer_ =
      fail(ErrorKind::Unavailable, "no answer came within {}", format_duration(kBiddingTime));
};

std::pair<int, Time> standing_of(const Quote& quote) {
  if (quote.starts_now) return {0, Time{}};
  if (quote.promised) return {1, *quote.promised};
  return {2, quote.expected.value_or(kNever)};
}

Result<Quote> quote_in(Result<wire::Response> response) {
  if (!response) return pass_on(response);
  if (Quote* quote = std::get_if<Quote>(&*response)) return std::move(*quote);
  return fail(ErrorKind::System, "its answer is of the wrong kind; it may be of another release");
}

bool is_unreachable(const Bid& bid) {
  return !bid.quote && bid.quote.error().kind == ErrorKind::Unavailable;
}

}  // namespace

std::vector<Result<wire::Response>> ask_at_once(const std::vector<Question>& questions) {
  const auto end = std::chrono::steady_clock::now() + kBiddingTime;
  std::vector<Asking> all(questions.begin(), questions.end());
  while (true) {
    std::vector<pollfd> awaited;
    for (Asking& asking : all) asking.advance(awaited);
    const Duration left = std::chrono::ceil<Duration>(end - std::chrono::steady_clock::now());
    if (awaited.empty() || left <= Duration::zero()) break;
    ::poll(awaited.data(), awaited.size(), static_cast<int>(left.count()));
  }
  std::vector<Result<wire::Response>> answers;
  answers.reserve(all.size());
  for (Asking& asking : all) answers.push_back(asking.take_answer());
  return answers;
}

std::vector<std::string> drop_unreachable(std::vector<KnownCluster>& clusters) {
  if (clusters.size() == 1) return {};
  std::vector<Question> questions;
  questions.reserve(clusters.size());
  for (const KnownCluster& cluster : clusters) {
    questions.push_back({cluster.socket, wire::ListRequest{{.filter = {.refs = {JobRef{}}}}}});
  }
  const std::vector<Result<wire::Response>> answers = ask_at_once(questions);
  std::vector<KnownCluster> kept;
  std::vector<std::string> remarks;
  for (std::size_t at = 0; at < answers.size(); ++at) {
    answers[at] ? kept.push_back(clusters[at])
                : remarks.push_back(passed_over(clusters[at], answers[at].error()));
  }
  clusters = std::move(kept);
  return remarks;
}

bool starts_sooner(const Quote& one, const Quote& other) {
  return standing_of(one) < standing_of(other);
}

Result<std::vector<Bid>> collect_bids(const std::vector<Candidate>& candidates) {
  std::vector<Question> questions;
  for (const Candidate& candidate : candidates) {
    JobSpec spec = candidate.submission.spec;
    if (!spec.dependency.conditions.empty()) {
      return fail(
          "a dependency is ambiguous among several clusters, since each numbers its own jobs; name "
          "that of the jobs with --cluster");
    }
    spec.input.clear();  // A cluster that shares no files would ask for it first.
    questions.push_back({candidate.cluster.socket, wire::QuoteRequest{std::move(spec)}});
  }
  std::vector<Bid> bids;
  for (Result<wire::Response>& answer : ask_at_once(questions)) {
    bids.push_back({bids.size(), quote_in(std::move(answer))});
  }
  std::ranges::stable_sort(bids, [](const Bid& one, const Bid& other) {
    return one.quote && (!other.quote || starts_sooner(*one.quote, *other.quote));
  });
  if (bids.front().quote) return bids;
  std::string reasons;
  for (const Bid& bid : bids) {
    reasons += compose("\n  {}: {}", candidates[bid.candidate].cluster.name,
                       printable(bid.quote.error().message));
  }
  const bool silence = std::ranges::all_of(bids, is_unreachable);
  return fail(silence ? ErrorKind::Unavailable : ErrorKind::Invalid, "no cluster {}:{}",
              silence ? "answers" : "takes the job", reasons);
}

std::string passed_over(const KnownCluster& cluster, const Error& cause) {
  return compose("{} is passed over: {}", cluster.name, cause.message);
}

Result<Pick> pick_cluster(std::vector<Candidate> candidates) {
  std::size_t best = 0;
  std::vector<std::string> remarks;
  if (candidates.size() > 1) {
    const Result<std::vector<Bid>> bids = collect_bids(candidates);
    if (!bids) return pass_on(bids);
    best = bids->front().candidate;
    for (const Bid& bid : *bids) {
      if (!is_unreachable(bid)) continue;
      remarks.push_back(passed_over(candidates[bid.candidate].cluster, bid.quote.error()));
    }
  }
  settle_on(candidates[best].cluster);
  return Pick{std::move(candidates[best]), std::move(remarks), candidates.size() > 1};
}

}  // namespace rota::client

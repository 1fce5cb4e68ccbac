#include "controller/listings.h"

#include "controller/replies.h"
#include "core/job_views.h"
#include "core/listing.h"
#include "model/codec.h"
#include "store/history.h"

namespace rota::controller {

// What a JobPage's `next` holds. A client could forge one, and would only get other jobs that it
// may list anyway.
struct ListingPosition {  // NOLINT(misc-use-internal-linkage): Listings::Order holds one.
  JobId after{};
  Time began{};
  // A query for the newest jobs first walks down the history to find where they begin.
  std::uint32_t unfound = 0;
  JobId sought_below{};
  JobId ended_after{};
  std::uint32_t unlisted = 0;
  ROTA_FIELDS(after, began, unfound, sought_below, ended_after, unlisted)
};

namespace {

Result<ListingPosition> read_position(const std::string& part) {
  constexpr JobId kHighestId{std::uint64_t{1} << 62U};
  Result<ListingPosition> position = codec::decode<ListingPosition>(part);
  if (position &&
      std::max({position->after, position->sought_below, position->ended_after}) < kHighestId) {
    return position;
  }
  return fail("the position in the listing is damaged; start the listing again");
}

}  // namespace

struct Listings::Order {
  Origin origin;
  JobQuery query;
  ListingPosition position;
  bool unasked = false;  // The later parts follow by themselves.
  Result<store::HistoryPiece> stored;

  bool needs_history() const { return query.ended && (query.newest == 0 || position.unlisted > 0); }

  Result<store::HistoryPiece> read(store::Database& database) {
    const UserId caller = origin.caller.user.uid;
    if (position.unfound > 0) {
      Result<store::HistoryPiece> piece = store::walk_history(
          database, query, caller, {position.sought_below, true, position.unfound});
      if (!piece) return piece;
      const auto found = static_cast<std::uint32_t>(piece->jobs.size());
      position.unfound = piece->reached ? position.unfound - found : 0;
      position.sought_below = piece->reached.value_or(JobId{});
      if (position.unfound > 0) return store::HistoryPiece{};
      if (piece->reached) position.ended_after = JobId{number(*piece->reached) - 1};
    }
    return store::walk_history(
        database, query, caller,
        {.past = std::max(position.after, position.ended_after), .most = core::kViewsPerPart});
  }
};

Listings::Listings(wire::EventLoop& loop, State& state, wire::Task wake)
    : loop_(loop), state_(state), wake_(std::move(wake)) {}

Listings::~Listings() = default;

Result<void> Listings::add(const Origin& origin, wire::ListRequest request) {
  const std::uint32_t newest = request.query.ended ? request.query.newest : 0;
  Result<ListingPosition> position =
      ListingPosition{.began = state_.cluster.now, .unfound = newest, .unlisted = newest};
  if (request.part && !request.part->empty()) position = read_position(*request.part);
  if (!position) return pass_on(position);
  if (request.query.ended) {
    if (Result<void> opened = thread_.open(loop_, state_.reader.path()); !opened) return opened;
  }
  orders_.push_back(
      std::make_shared<Order>(Order{origin, std::move(request.query), *position, !request.part}));
  serve_soon();
  return {};
}

void Listings::on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call) {
  for (const OrderPtr& order : orders_) {
    ReturnAddress& address = order->origin.address;
    if (address.call == call && address.session.lock() == session) address.session.reset();
  }
}

void Listings::let_go(const std::vector<Job>& stored) {
  for (const Job& job : stored) {
    if (has_ended(job.state))
      reading_ ? kept_.push_back(job.id) : state_.cluster.jobs.forget(job.id);
  }
}

// Posted, so that whatever else is ready comes between two parts.
void Listings::serve_soon() {
  if (orders_.empty() || std::exchange(serving_, true)) return;
  loop_.post([this, alive = std::weak_ptr{alive_}] {
    if (!alive.expired()) serve();
  });
}

void Listings::serve() {
  const OrderPtr order = orders_.front();
  order->stored = store::HistoryPiece{};
  if (!order->needs_history() || order->origin.address.session.expired()) return finish(order);
  reading_ = true;
  thread_.run([order](store::Store& store) { order->stored = order->read(store.database()); },
              [this, order, alive = std::weak_ptr{alive_}] {
                if (!alive.expired()) finish(order);
              });
}

void Listings::finish(const OrderPtr& order) {
  orders_.pop_front();
  const ReturnAddress& address = order->origin.address;
  if (const std::optional<Error>& fault = state_.journal.fault()) {
    reply_now(address, *fault);
  } else if (!order->stored) {
    reply_now(address, order->stored.error());
  } else if (!address.session.expired()) {
    answer(order);
    wake_();
  }
  for (const JobId id : std::exchange(kept_, {})) state_.cluster.jobs.forget(id);
  reading_ = serving_ = false;
  serve_soon();
}

void Listings::answer(const OrderPtr& order) {
  const JobQuery& query = order->query;
  const policy::Caller& caller = order->origin.caller;
  ListingPosition& position = order->position;
  wire::JobPage page;
  bool goes_on = true;
  if (position.unfound == 0) {
    const core::ListingRange range{position.after, order->stored->reached, position.began,
                                   position.ended_after,
                                   query.newest == 0 ? SIZE_MAX : position.unlisted};
    core::ListingPart part = core::list_part(state_.cluster, query, caller.user.uid, range,
                                             order->stored->jobs, state_.now());
    for (JobView& view : part.views) core::redact_for(state_.cluster, caller, view);
    page.jobs = std::move(part.views);
    if (query.newest != 0) position.unlisted -= static_cast<std::uint32_t>(part.ended);
    position.after = part.reached.value_or(JobId{});
    goes_on = part.reached && (query.live || order->needs_history());
  }
  page.more = goes_on && order->unasked;
  if (goes_on && !order->unasked) page.next = codec::encode(position);
  if (page.more) orders_.push_back(order);
  reply_in_pages(state_.journal, order->origin.address, std::move(page));
}

}  // namespace rota::controller

#include "controller/slow_reads.h"

#include <algorithm>

#include "controller/replies.h"

namespace rota::controller {

struct SlowReads::Errand {
  ReturnAddress address;
  UserId user{};
  Reader reader;
  bool ready = false;  // What came before it is stored.
  Result<bool> done = false;
};

SlowReads::SlowReads(wire::EventLoop& loop, State& state, wire::Task wake)
    : loop_(loop), state_(state), wake_(std::move(wake)) {}

SlowReads::~SlowReads() = default;

Answer SlowReads::add(const Origin& origin, Reader reader) {
  const UserId user = origin.caller.user.uid;
  if (std::cmp_greater_equal(std::ranges::count(errands_, user, &Errand::user), kMostPerUser)) {
    return fail(ErrorKind::Unavailable,
                "the controller is making {} reports for you already; wait for them", kMostPerUser);
  }
  if (const auto opened = thread_.open(loop_, state_.reader.path()); !opened)
    return pass_on(opened);
  const ErrandPtr errand = errands_.emplace_back(
      std::make_shared<Errand>(Errand{origin.address, user, std::move(reader)}));
  state_.journal.add_caller(origin.address);
  state_.journal.after_storing([this, errand] {
    errand->ready = true;
    serve();
  });
  return std::nullopt;
}

void SlowReads::on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call) {
  for (const ErrandPtr& errand : errands_) {
    ReturnAddress& address = errand->address;
    if (address.call == call && address.session.lock() == session) address.session.reset();
  }
}

void SlowReads::serve() {
  if (serving_) return;
  std::erase_if(errands_,
                [](const ErrandPtr& errand) { return errand->address.session.expired(); });
  const auto next = std::ranges::find(errands_, true, &Errand::ready);
  if (next == errands_.end()) return;
  serving_ = true;
  thread_.run([errand = *next](
                  store::Store& store) { errand->done = errand->reader.piece(store.database()); },
              [this, errand = *next, alive = std::weak_ptr{alive_}] {
                if (!alive.expired()) after_piece(errand);
              });
}

void SlowReads::after_piece(const ErrandPtr& errand) {
  serving_ = false;
  std::erase(errands_, errand);
  if (const std::optional<Error>& fault = state_.journal.fault()) {
    reply_now(errand->address, *fault);
  } else if (!errand->done) {
    reply_now(errand->address, errand->done.error());
  } else if (!*errand->done) {
    errands_.push_back(errand);
  } else {
    const Answer answer = errand->reader.answer();
    if (!answer) reply_now(errand->address, answer.error());
    if (answer && *answer) reply_now(errand->address, **answer);
    wake_();
  }
  serve();
}

}  // namespace rota::controller

// The times around a lane's jobs at which it could take another.
//
// Where a lane is empty it holds no node, and can go on only while its class has one to spare.
#pragma once

#include <array>

#include "plan/node_class.h"

namespace rota::plan {

// A time in which a lane's use stays the same, and it has or could have a node.
struct Stretch {
  Interval span;
  Load use;
};

// The ends of a lane's empty time that adjoin its jobs. Either may be empty.
std::array<Interval, 2> usable_ends(const NodeClass& node_class, Interval gap);

// Calls visit(stretch) for those from `from` on in which the use fits in `room`, until it returns
// false.
template <typename Visit>
void for_stretches(const NodeClass& node_class, const Lane& lane, Time from, const Load& room,
                   Visit visit) {
  const Interval ahead{from, node_class.sample.until};
  const auto offer = [&visit](Interval span, const Load& use) {
    return span.begin >= span.end || visit(Stretch{span, use});
  };
  lane.used.all_of(ahead, [&](Interval step, const Load& use) {
    if (!use.fits_in(room)) return true;
    if (!is_empty(use)) return offer(overlap(step, ahead), use);
    const auto [head, tail] = usable_ends(node_class, overlap(step, ahead));
    return offer(head, use) && offer(tail, use);
  });
}

// The latest unbroken run of the stretches that it is given.
class Vacancy {
 public:
  void extend(const Stretch& stretch) {
    if (stretch.span.begin != span_.end) *this = Vacancy{stretch.span.begin};
    span_.end = stretch.span.end;
    if (!is_empty(stretch.use)) busy_from_ = std::min(busy_from_, stretch.span.begin);
  }

  // Whether it holds a slot that the lane's other jobs share for some of its time.
  bool holds(Duration length) const {
    return busy_from_ < kNever && span_.end - span_.begin >= length;
  }
  // The first start of one that they share about half of, as far as is known.
  Time start_for(Duration length) const {
    return std::clamp(busy_from_ - length / 2, span_.begin, span_.end - length);
  }
  Time begin() const { return span_.begin; }

  explicit Vacancy(Time begin = Time::min()) : span_{begin, begin} {}

 private:
  Interval span_;
  Time busy_from_ = kNever;
};

}  // namespace rota::plan

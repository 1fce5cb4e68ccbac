// Zone: a time zone as a value, so that periods of the week and of the year can be worked out
// with no disk and no global state. A default one is UTC.
#pragma once

#include <utility>
#include <vector>

#include "model/time.h"

namespace rota {

// A "face" is what the clock on the wall shows, held as if that clock showed UTC.
class Zone {
 public:
  struct Change {
    Time at{};
    Duration offset{};  // From UTC, until the next change.
  };

  Zone() = default;
  // `changes` are sorted. `first_offset` holds before them.
  Zone(Duration first_offset, std::vector<Change> changes)
      : first_offset_(first_offset), changes_(std::move(changes)) {}

  Time face(Time time) const;
  // When the clock first shows `face` or later. So it never decreases, a face that comes twice is
  // the first of the two, and one that is skipped is the instant of the skip.
  Time instant(Time face) const;

 private:
  Duration first_offset_{};
  std::vector<Change> changes_;
};

}  // namespace rota

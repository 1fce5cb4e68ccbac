#include "controller/allocator.h"

#include <malloc.h>

namespace rota::controller {
namespace {

constexpr std::size_t kJobsWorthTrimming = 2000;
constexpr std::size_t kJobsInALull = 20;
constexpr Duration kLull{500};

}  // namespace

void Allocator::on_stored(std::size_t ended_jobs) {
  ended_jobs_ += ended_jobs;
  if (!timer_ && ended_jobs_ >= kJobsWorthTrimming) look_later();
}

void Allocator::look_later() {
  seen_ = ended_jobs_;
  timer_ = loop_.after(kLull, [this] {
    if (ended_jobs_ - seen_ > kJobsInALull) return look_later();
    give_back();
    ended_jobs_ = 0;
    timer_.reset();
  });
}

void Allocator::give_back() { ::malloc_trim(0); }

}  // namespace rota::controller

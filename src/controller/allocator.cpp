#include "controller/allocator.h"

#include <malloc.h>

// jemalloc's, in the programs that are linked with it.
extern "C" [[gnu::weak]] int mallctl(const char* name, void* old_value, std::size_t* old_size,
                                     void* new_value, std::size_t new_size);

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

void Allocator::give_back() {
  constexpr const char* kPurgeAllArenas = "arena.4096.purge";
  if (::mallctl == nullptr || ::mallctl(kPurgeAllArenas, nullptr, nullptr, nullptr, 0) != 0)
    ::malloc_trim(0);
}

}  // namespace rota::controller

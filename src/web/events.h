// Events: one thread asks the controller for news, twice a second and only while somebody listens.
//
// It writes to a short journal, which each listener reads at its own pace. So the controller's work
// does not grow with the listeners, and one that stalls holds nothing: it finds later that it has
// missed some.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "model/time.h"

namespace rota {
struct ClusterNews;
}

namespace rota::web {

class Events {
 public:
  class Listener {
   public:
    // Without a user it hears only `plan`.
    Listener(Events& events, std::optional<uid_t> user);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    // Server-sent events; none if `patience` passes first. The first `plan` comes once nothing
    // later can be missed without a `missed`.
    std::string next(Duration patience);

   private:
    Events& events_;
    std::optional<uid_t> user_;
    std::uint64_t plans_ = 0;
    std::uint64_t messages_ = 0;
    std::uint64_t position_ = 0;
  };

  explicit Events(std::string socket);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events();

 private:
  struct Entry {
    std::string text;
    std::optional<uid_t> owner;  // Of a job.
    std::string text_for_owner;
  };

  void watch(const std::string& socket);
  void record(const ClusterNews& news, const ClusterNews* before);

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable changed_;
  std::size_t listeners_ = 0;
  bool current_ = false;  // The watcher has asked since it last slept.
  bool stopping_ = false;
  std::uint64_t plans_ = 1;
  std::uint64_t messages_ = 0;
  std::uint64_t end_ = 0;  // The position after the journal's last entry.
  std::deque<Entry> journal_;
  std::thread watcher_;
};

}  // namespace rota::web

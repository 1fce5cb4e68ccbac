// /metrics, in Prometheus's text format. It holds only sums: no user's or job's name.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>

namespace rota::web {

struct Site;

class Metrics {
 public:
  explicit Metrics(std::string socket) : socket_(std::move(socket)) {}

  void count_answer(int status);
  std::string text(const Site& site);

 private:
  // The controller is asked once a second at most, however many scrape.
  std::string cluster_text();

  std::string socket_;
  std::array<std::atomic<std::uint64_t>, 4> answers_{};  // 2xx to 5xx.
  std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> asked_;
  std::string cluster_text_;
};

}  // namespace rota::web

// Figures: what a run has measured. Each goes to stderr as it comes, so a run that is cut short
// still tells something.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace rota::load {

using Span = std::chrono::duration<double>;

class Figures {
 public:
  void add(const std::string& name, double value);
  void add_count(const std::string& name, std::int64_t count);
  void add_milliseconds(const std::string& name, Span span);
  // NAME_p50_ms, NAME_p99_ms and NAME_max_ms.
  void add_percentiles(const std::string& name, std::vector<Span> samples);
  // One object.
  std::string json() const;

 private:
  void add_text(const std::string& name, const std::string& value);

  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::vector<std::string> members_;
};

}  // namespace rota::load

#include "load/figures.h"

#include <algorithm>
#include <cstdio>

#include "model/compose.h"
#include "model/text.h"

namespace rota::load {

void Figures::add_text(const std::string& name, const std::string& value) {
  members_.push_back(compose("  \"{}\": {}", name, value));
  const Span elapsed = std::chrono::steady_clock::now() - began_;
  (void)std::fputs(compose("{:6.1f} s  {} {}\n", elapsed.count(), name, value).c_str(), stderr);
}

void Figures::add(const std::string& name, double value) {
  add_text(name, compose("{:.3f}", value));
}

void Figures::add_count(const std::string& name, std::int64_t count) {
  add_text(name, std::to_string(count));
}

void Figures::add_milliseconds(const std::string& name, Span span) {
  add(name + "_ms", span.count() * 1000);
}

void Figures::add_percentiles(const std::string& name, std::vector<Span> samples) {
  std::ranges::sort(samples);
  const auto by_rank = [&samples](std::size_t percent) {
    return samples.at((samples.size() * percent + 99) / 100 - 1);
  };
  add_milliseconds(name + "_p50", by_rank(50));
  add_milliseconds(name + "_p99", by_rank(99));
  add_milliseconds(name + "_max", samples.back());
}

std::string Figures::json() const { return compose("{{\n{}\n}}\n", join(members_, ",\n")); }

}  // namespace rota::load

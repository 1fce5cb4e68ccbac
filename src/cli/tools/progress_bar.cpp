#include "cli/tools/progress_bar.h"

#include <algorithm>
#include <cstdio>

#include "cli/output.h"

namespace rota::cli {
namespace {

constexpr std::size_t kBarWidth = 40;

void redraw(const std::string& line) { (void)std::fputs(("\r" + line).c_str(), stderr); }

}  // namespace

ProgressBar::ProgressBar(std::string_view label, std::size_t total)
    : label_(label), total_(std::max<std::size_t>(total, 1)), visible_(stderr_is_terminal()) {
  show(0);
}

ProgressBar::~ProgressBar() {
  if (visible_) redraw(std::string(line_width_, ' ') + '\r');
}

void ProgressBar::show(std::size_t done) {
  const std::size_t percent = std::min(done, total_) * 100 / total_;
  if (!visible_ || percent == percent_) return;
  percent_ = percent;
  const std::string line = compose("{:8} [{:{}}] {:3}%", label_,
                                   std::string(percent * kBarWidth / 100, '#'), kBarWidth, percent);
  line_width_ = line.size();
  redraw(line);
}

}  // namespace rota::cli

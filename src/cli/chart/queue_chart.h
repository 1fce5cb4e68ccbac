// `rota queue --chart`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/option_parser.h"
#include "model/views.h"

namespace rota::cli {

struct ChartOptions {
  bool chart = false;
  std::optional<std::string> from;
  std::optional<std::string> until;
  bool anonymous = false;

  // It must outlive them.
  std::vector<client::Option> options();
  bool needs_chart() const { return from || until || anonymous; }
};

// The filter's jobs stand out in the diagram, and are the only ones in JSON. Returns the status.
int print_queue_chart(const ChartOptions& options, const JobFilter& filter, bool json);

}  // namespace rota::cli

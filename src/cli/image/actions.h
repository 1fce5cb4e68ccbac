// The actions of `rota image`, and what they share.
#pragma once

#include <string>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"
#include "provision/site.h"

namespace rota::cli::images {

using Words = std::vector<std::string>;

int build(const Words& arguments);
int import_root(const Words& arguments);
int list(const Words& arguments);
int rollback(const Words& arguments);
int remove(const Words& arguments);
int explain(const Words& arguments);
int payload(const Words& arguments);

// What an action starts from.
struct Call {
  Words operands;
  client::Connection cluster;
  provision::Site site;
  std::string state;  // [boot]'s directory.

  // For the admins' log. The store has changed by then, so a failure is only remarked on.
  void note(const std::string& action);
};
// The error is the status to exit with.
tl::expected<Call, int> begin_call(const client::Command& command, const Words& arguments,
                                   std::size_t least_operands, std::size_t most_operands);

}  // namespace rota::cli::images

// Subtree: a folder that paths cannot leave.
//
// A path is walked from descriptor to descriptor, and the kernel follows no link: each is read and
// walked here. So a name that turns into a link meanwhile leads nowhere. openat2's RESOLVE_BENEATH
// would do as much, but refuses the absolute links within a home that people do make.
#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>
#include <vector>

#include "os/descriptor.h"

namespace rota::web {

// A name in a folder. It need not exist, and must be opened without following a link.
struct Place {
  os::Descriptor folder;
  std::string name;   // "." for the folder itself.
  std::string shown;  // For messages.

  Result<struct stat> status() const;
};

class Subtree {
 public:
  enum class LastLink : std::uint8_t { Follow, Keep };

  // `called` is for messages: "your home".
  static Result<Subtree> open(const std::string& root, std::string called);
  Result<Place> locate(std::string_view path, LastLink last = LastLink::Follow) const;

 private:
  struct Walk;
  Result<void> follow(Walk& walk, int link) const;
  Failure leads_out(const Walk& walk) const;

  os::Descriptor root_;
  std::vector<std::string> spellings_;  // Of the root, with which an absolute link may begin.
  std::string called_;
};

// "cannot VERB NAME: the text for errno", with the kind that fits errno.
Failure file_failure(std::string_view verb, std::string_view shown);

}  // namespace rota::web

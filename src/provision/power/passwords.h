// Passwords: the file of the BMCs' passwords. A line is a host list or *, white space, and the
// password. No error quotes any of the file, since a slip can put a password anywhere in it.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::provision {

class Passwords {
 public:
  // Refuses a file that is open to more than its owner and the readers of a group it was given to.
  static Result<Passwords> read(const std::string& path);
  static Result<Passwords> parse(std::string_view text, const std::string& path);

  Result<std::string> of(const std::string& machine) const;

 private:
  std::string path_;
  std::map<std::string, std::string> by_name_;  // The site's is under *.
};

}  // namespace rota::provision

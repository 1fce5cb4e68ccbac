// WholeFile: a file that gets its name only once all of it is there.
//
// Until then it has a hidden name in the same folder, which goes if the object or the process ends,
// other than by SIGKILL. A process has one at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "web/files/subtree.h"

namespace rota::web {

class WholeFile {
 public:
  explicit WholeFile(Place place) : place_(std::move(place)) {}
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile();

  // A new file gets `mode` less the umask. An older one's permissions stay, but for whether it is
  // executable.
  Result<void> begin(std::optional<mode_t> mode);
  Result<void> write(std::string_view bytes);
  Result<void> commit();
  const Place& place() const { return place_; }

 private:
  Place place_;
  std::string draft_;
  os::Descriptor file_;
};

}  // namespace rota::web

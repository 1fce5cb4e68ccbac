// Folding: what many hosts said, with those that said the same named together.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/fleet/fleet.h"

namespace rota::cli {

class Folding {
 public:
  enum class Stream : std::uint8_t { Out, Err };

  // An empty text is left out.
  void add(const std::string& host, std::string text);
  // Each line of each text, after `opening` and its hosts. Control characters but tabs are escaped:
  // a command may print what users chose, such as the names of their files.
  void print(Stream stream, std::string_view opening = "") const;

 private:
  using Texts = std::unordered_map<std::string, std::vector<std::string>>;

  Texts hosts_by_text_;
  std::vector<const Texts::value_type*> in_order_;
};

// Empty if the command ran and exited with 0.
std::string why_it_failed(const client::HostOutcome& outcome);
bool was_reached(const client::HostOutcome& outcome);
// On stderr: the hosts that were reached by ssh.
void remark_on_ssh(const std::vector<client::HostOutcome>& outcomes);

}  // namespace rota::cli

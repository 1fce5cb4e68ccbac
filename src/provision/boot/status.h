// What the boot server leaves in the run folder, for `rota boot status` and for the nodes.
#pragma once

#include <string>

namespace rota::provision {

class BootStatus {
 public:
  // `socket` is the agent's.
  explicit BootStatus(const std::string& socket);

  const std::string& folder() const { return folder_; }

  // Why machines cannot boot. Empty if they can.
  std::string trouble() const;
  // False if it said so already.
  bool set_trouble(const std::string& text) const;

  // What went wrong in a machine's last boot. Empty if nothing did.
  std::string failure(const std::string& machine) const;
  void set_failure(const std::string& machine, const std::string& text) const;

 private:
  std::string folder_;
};

}  // namespace rota::provision

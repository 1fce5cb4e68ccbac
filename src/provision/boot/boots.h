// Boots: all that one boot of one machine may fetch, fixed when it asks for its iPXE script.
//
// Each boot has a folder of its own, with hard links to the image and with freshly rendered files.
// So whatever is rebuilt or removed meanwhile, it gets one whole, and nothing is kept for the next.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "provision/boot/programs.h"
#include "provision/site.h"

namespace rota::provision {

struct Boot {
  Boot() = default;
  Boot(const Boot&) = delete;
  Boot& operator=(const Boot&) = delete;
  ~Boot();  // Removes the folder.

  std::string id;
  Machine machine;
  std::string given;  // NAME@VERSION, or the payload's name.
  bool is_payload = false;
  std::string script;
  std::string folder;
  std::map<std::string, StoredFile> parts;  // Those that need no arming.
  StoredFile secrets;
  std::chrono::steady_clock::time_point begun = std::chrono::steady_clock::now();
};

// Several threads may use it at once.
class Boots {
 public:
  Result<std::shared_ptr<const Boot>> begin(const Site& site, const Machine& machine);
  // Null once it has ended, is an hour old, or has four successors.
  std::shared_ptr<const Boot> find(const std::string& id);
  void end(const std::string& id);
  void end_old_ones();

 private:
  Result<std::string> prepare_folder(const std::string& state);
  Result<void> link_checked(Boot& boot, const std::string& part, const StoredFile& file);
  Result<void> gather_image(Boot& boot, const Site& site, const std::string& url);
  Result<void> gather_payload(Boot& boot, const std::string& state, const std::string& url);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Boot>> boots_;
  std::string folder_;
  std::string salt_;

  std::mutex checking_;
  std::map<std::string, std::string> checked_;  // By path: the file's identity when it was sound.
  ProgramArchive programs_;
};

}  // namespace rota::provision

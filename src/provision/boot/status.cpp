#include "provision/boot/status.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <mutex>

#include "os/files.h"

namespace rota::provision {
namespace {

// False if the file said so already.
bool change_note(const std::string& path, const std::string& text) {
  static std::mutex writing;
  const std::scoped_lock lock{writing};
  if (os::read_file(path).value_or("") == text) return false;
  if (text.empty()) {
    ::unlink(path.c_str());
  } else if (os::make_directories(os::parent_path(path))) {
    (void)os::replace_file(path, text, 0644);
  }
  return true;
}

}  // namespace

BootStatus::BootStatus(const std::string& socket) : folder_(os::parent_path(socket) + "/boot") {}

std::string BootStatus::trouble() const { return os::read_file(folder_ + "/trouble").value_or(""); }

bool BootStatus::set_trouble(const std::string& text) const {
  return change_note(folder_ + "/trouble", text);
}

std::string BootStatus::failure(const std::string& machine) const {
  return os::read_file(compose("{}/failures/{}", folder_, machine)).value_or("");
}

void BootStatus::set_failure(const std::string& machine, const std::string& text) const {
  if (change_note(compose("{}/failures/{}", folder_, machine), text) && !text.empty()) {
    spdlog::warn("boot of {}: {}", machine, text);
  }
}

}  // namespace rota::provision

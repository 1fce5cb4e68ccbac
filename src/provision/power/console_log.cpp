#include "provision/power/console_log.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "os/files.h"
#include "provision/power/serial_session.h"

namespace rota::provision {

Result<void> ConsoleLog::append(std::string_view text) {
  struct stat status {};
  if (file_ && (::fstat(file_.get(), &status) != 0 || status.st_nlink == 0)) file_.reset();
  if (file_ && status.st_size + std::ssize(text) > most_bytes_) {
    if (std::rename(files_.log().c_str(), files_.older_log().c_str()) != 0) {
      file_.reset();
      return fail_errno("cannot rotate " + files_.log());
    }
    file_.reset();
  }
  if (!file_) {
    Result<os::Descriptor> file =
        os::open_file(files_.log(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);
    if (!file) return pass_on(file);
    file_ = out_of_select_range(std::move(*file));
  }
  return os::write_all(file_.get(), text);
}

}  // namespace rota::provision

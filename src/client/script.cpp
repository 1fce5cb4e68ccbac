#include "client/script.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "client/remote/carried.h"
#include "client/typing_slips.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

// Stops once it is past the limit, or has seen that this is not the `text` that it should be.
Result<std::string> read_bounded(int descriptor, std::string_view name, bool text) {
  std::string bytes;
  std::array<char, 16384> block{};
  while (bytes.size() <= kMaxScriptBytes) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && errno == EISDIR) return fail("{} is a folder; name a file in it", name);
    if (count < 0) return fail("cannot read {}: {}", name, std::strerror(errno));
    const std::string_view fresh{block.data(), static_cast<std::size_t>(count)};
    bytes += fresh;
    if (fresh.empty() || (text && fresh.find('\0') != std::string_view::npos)) break;
  }
  return bytes;
}

bool is_utf16(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return true;
  return bytes.size() >= 4 && (bytes[0] == '\0') != (bytes[1] == '\0') &&
         (bytes[0] == '\0') == (bytes[2] == '\0') && (bytes[1] == '\0') == (bytes[3] == '\0');
}

void unify_line_ends(std::string& text) {
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  if (!text.ends_with('\n')) text += '\n';
  std::size_t kept = 0;
  for (const char byte : std::string_view{text}) {
    while (byte == '\n' && kept > 0 && text[kept - 1] == '\r') --kept;
    text[kept++] = byte;
  }
  text.resize(kept);
}

}  // namespace

std::string_view script_name(std::string_view path) { return path == "-" ? "stdin" : path; }

Result<std::string> clean_script(std::string bytes, std::string_view name) {
  if (is_utf16(bytes)) {
    return fail(
        "{} is in UTF-16; save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8 {}", name,
        shell_quoted(name));
  }
  if (bytes.find('\0') != std::string::npos) {
    return fail(
        "{} is {}, not a script; start a program with `rota run {}`, or submit it with --wrap={}",
        name, bytes.starts_with("\177ELF") ? "a compiled program" : "binary data",
        shell_quoted(name), shell_quoted(name));
  }
  if (bytes.size() > kMaxScriptBytes) {
    return fail("{} is past the limit of {} MiB for a script; keep its data in another file", name,
                kMaxScriptBytes >> 20U);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (trim(bytes).empty()) {
    return fail(ErrorKind::WrongState, "{} is empty; a script needs at least one command", name);
  }
  unify_line_ends(bytes);
  return bytes;
}

Result<std::string> read_script(const std::string& path) {
  Result<std::optional<std::string>> brought = carried_file(path);
  if (!brought) return pass_on(brought);
  if (*brought) return clean_script(std::move(**brought), script_name(path));
  const int descriptor =
      path == "-" ? STDIN_FILENO : ::open(without_cluster_mark(path).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return fail(ErrorKind::NotFound,
                "cannot open the script {}: {}; to submit a command, put `--` before it", path,
                std::strerror(errno));
  }
  Result<std::string> bytes = read_bounded(descriptor, script_name(path), true);
  if (path != "-") ::close(descriptor);
  if (!bytes) return bytes;
  return clean_script(std::move(*bytes), script_name(path));
}

Result<std::string> read_option_file(const std::string& path) {
  Result<std::optional<std::string>> brought = carried_file(path);
  if (!brought) return pass_on(brought);
  if (*brought) return std::move(**brought);
  const int descriptor = ::open(without_cluster_mark(path).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return fail("cannot open {}: {}", path, std::strerror(errno));
  Result<std::string> bytes = read_bounded(descriptor, path, false);
  ::close(descriptor);
  if (!bytes || bytes->size() <= kMaxScriptBytes) return bytes;
  return fail("{} is past the limit of {} MiB", path, kMaxScriptBytes >> 20U);
}

}  // namespace rota::client

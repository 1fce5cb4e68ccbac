#include "provision/hosts/account_table.h"

#include <unistd.h>

#include <cerrno>

#include "model/text.h"
#include "os/files.h"

namespace rota::provision {

AccountTable parse_account_table(std::string_view text) {
  AccountTable table;
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty()) return table;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    table.emplace_back(fields.begin(), fields.end());
  }
  return table;
}

std::string format_account_table(const AccountTable& table) {
  std::string text;
  for (const AccountRow& row : table) text += join(row, ":") + '\n';
  return text;
}

std::string field_of(const AccountRow& row, std::size_t field) {
  return field < row.size() ? row[field] : "";
}

Result<std::string> read_if_present(const std::string& path) {
  if (::access(path.c_str(), F_OK) != 0 && errno == ENOENT) return "";
  return os::read_file(path);
}

}  // namespace rota::provision

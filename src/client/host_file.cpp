#include "client/host_file.h"

#include <algorithm>

#include "client/script.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::client {

Result<std::vector<std::string>> read_host_file(const std::string& path) {
  const Result<std::string> text = read_option_file(path);
  if (!text) return pass_on(text);
  std::vector<std::string> lists;
  for (const std::string_view line : split(*text, '\n')) {
    std::string words{line.substr(0, line.find('#'))};
    std::ranges::replace(words, '\t', ' ');
    for (std::string_view word : split(trim(words), ' ')) {
      word = word.substr(0, word.find_last_not_of(',') + 1);
      if (!word.empty()) lists.emplace_back(word);
    }
  }
  if (lists.empty()) return fail("{} names no nodes; write one on each line", path);
  Result<std::vector<std::string>> names = parse_host_list(join(lists, ","));
  return names ? names : fail("in {}, {}", path, names.error().message);
}

}  // namespace rota::client

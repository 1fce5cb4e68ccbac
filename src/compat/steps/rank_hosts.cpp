#include "compat/steps/rank_hosts.h"

#include <set>

#include "client/script.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::compat {
namespace {

constexpr std::string_view kHostSeparators = ", \t\r\n";

std::string_view take_host_item(std::string_view& text) {
  std::size_t end = 0;
  for (bool in_range = false; end < text.size(); ++end) {
    if (text[end] == '[' || text[end] == ']') in_range = text[end] == '[';
    if (!in_range && kHostSeparators.find(text[end]) != std::string_view::npos) break;
  }
  const std::string_view item = text.substr(0, end);
  text.remove_prefix(end);
  return item;
}

}  // namespace

Result<std::vector<std::string>> parse_rank_hosts(std::string_view text) {
  std::vector<std::string> hosts;
  for (take_while(text, kHostSeparators); !text.empty(); take_while(text, kHostSeparators)) {
    const std::string_view item = take_host_item(text);
    const std::size_t star = item.find('*');
    const std::uint64_t count =
        star == std::string_view::npos ? 1 : parse_unsigned(item.substr(star + 1)).value_or(0);
    if (count == 0) return fail("{} has no count after its *; write n1*4", in_quotes(item));
    const Result<std::vector<std::string>> names = parse_host_list(item.substr(0, star));
    if (!names) return pass_on(names);
    if (count > kMaxHostListNames || hosts.size() + count * names->size() > kMaxHostListNames)
      return fail("the list is past the limit of {} names", kMaxHostListNames);
    for (const std::string& name : *names) hosts.insert(hosts.end(), count, name);
  }
  return hosts;
}

Result<std::vector<std::string>> read_rank_hosts(const std::string& path) {
  const Result<std::string> text = client::read_option_file(path);
  if (!text) return pass_on(text);
  std::string list;
  for (const std::string_view line : split(*text, '\n'))
    list.append(line.substr(0, line.find('#'))).push_back('\n');
  Result<std::vector<std::string>> hosts = parse_rank_hosts(list);
  if (hosts && hosts->empty()) return fail("{} names no node; write one on each line", path);
  return hosts;
}

std::vector<std::string> distinct_hosts(const std::vector<std::string>& hosts) {
  std::set<std::string_view> seen;
  std::vector<std::string> distinct;
  for (const std::string& host : hosts) {
    if (seen.insert(host).second) distinct.push_back(host);
  }
  return distinct;
}

}  // namespace rota::compat

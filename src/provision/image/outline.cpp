#include "provision/image/outline.h"

#include <algorithm>
#include <array>

#include "model/codec.h"
#include "model/path_parts.h"
#include "model/text.h"
#include "os/files.h"
#include "provision/hosts/files.h"

namespace rota::provision {

Result<std::string> plain_path(std::string_view path) {
  const std::optional<std::string> plain = downward_path(path);
  if (!plain) return fail("the path {} holds '..'", in_quotes(path));
  return *plain;
}

bool Outline::keeps_text(std::string_view path) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"passwd", "group", "shadow", "gshadow", kLedgerName, "hosts", "fstab"});
  return path == "root/.ssh/authorized_keys" ||
         (path.starts_with("etc/") && std::ranges::count(kNames, path.substr(4)) > 0);
}

const Outline::Entry* Outline::find(std::string_view path) const {
  const auto entry = std::ranges::lower_bound(entries, path, std::less<>{}, &Entry::path);
  return entry != entries.end() && entry->path == path ? &*entry : nullptr;
}

std::string Outline::text_of(std::string_view path) const {
  const Entry* entry = find(path);
  return entry != nullptr && entry->type == EntryType::File ? entry->content : "";
}

std::string Outline::follow(std::string_view path, bool last) const {
  std::vector<std::string> reached;
  std::vector<std::string_view> ahead = split(path, '/');
  int hops = 0;
  while (!ahead.empty()) {
    const std::string_view part = ahead.front();
    ahead.erase(ahead.begin());
    if (part == ".." && !reached.empty()) reached.pop_back();
    if (part.empty() || part == "." || part == "..") continue;
    reached.emplace_back(part);
    const Entry* link = find(join(reached, "/"));
    if (link == nullptr || link->type != EntryType::Link) continue;
    if ((ahead.empty() && !last) || ++hops > 40) continue;
    reached.pop_back();
    if (link->content.starts_with('/')) reached.clear();
    const std::vector<std::string_view> target = split(link->content, '/');
    ahead.insert(ahead.begin(), target.begin(), target.end());
  }
  return join(reached, "/");
}

Result<Outline> read_outline(const Image& image) {
  const Result<std::string> bytes = os::read_file(image.folder + "/" + kOutlineName);
  if (!bytes) return pass_on(bytes);
  Result<Outline> outline = codec::decode<Outline>(*bytes);
  if (!outline) return fail(ErrorKind::System, "{} is damaged; make it anew", image.reference());
  return outline;
}

}  // namespace rota::provision

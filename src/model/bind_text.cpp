#include "model/bind_text.h"

#include <algorithm>

#include "model/limits.h"
#include "model/path_parts.h"
#include "model/text.h"

namespace rota {
namespace {

// Without empty and `.` parts.
Result<std::string> plain_path(std::string_view path) {
  if (path.size() > kMaxPathBytes || path.find('\0') != std::string_view::npos) {
    return fail("{} cannot be a path; the limit is {} bytes, none of them NUL", in_quotes(path),
                kMaxPathBytes);
  }
  const std::optional<std::string> plain = downward_path(path);
  if (!plain) return fail("{} has a '..'; write the path without it", in_quotes(path));
  return (path.starts_with('/') ? "/" : "") + *plain;
}

}  // namespace

Result<BindMount> parse_bind(std::string_view text) {
  std::vector<std::string_view> parts = split(text, ':');
  const bool has_mode = parts.size() > 1 && (parts.back() == "ro" || parts.back() == "rw");
  const bool read_only = has_mode && parts.back() == "ro";
  if (has_mode) parts.pop_back();
  if (parts.size() > 2 || std::ranges::any_of(parts, &std::string_view::empty)) {
    return fail("{} is not a mount; write SOURCE[:TARGET][:ro], such as /data/sets:sets:ro",
                in_quotes(text));
  }
  if (!parts.front().starts_with('/')) {
    return fail("the source {} is relative; write its whole path on the nodes",
                in_quotes(parts.front()));
  }
  Result<std::string> source = plain_path(parts.front());
  if (!source) return pass_on(source);
  Result<std::string> target = plain_path(parts.back());
  if (!target) return pass_on(target);
  if (target->empty() || *target == "/") {
    return fail("a mount on {} would hide everything; name a folder below it",
                in_quotes(parts.back()));
  }
  return BindMount{std::move(*source), std::move(*target), read_only};
}

std::string format_bind(const BindMount& bind) {
  const bool like_a_mode = bind.target == "ro" || bind.target == "rw";
  return compose("{}:{}{}{}", bind.source, like_a_mode ? "./" : "", bind.target,
                 bind.read_only ? ":ro" : "");
}

}  // namespace rota

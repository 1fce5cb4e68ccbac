// Rota's block in a file that is otherwise the site's.
#include <algorithm>

#include "model/natural_order.h"
#include "model/text.h"
#include "provision/hosts/files.h"

namespace rota::provision {
namespace {

struct BlockMarks {
  std::string begin;
  std::string end;
};

BlockMarks marks_of(std::string_view instance) {
  const std::string owner = instance.empty() ? "Rota" : compose("Rota for {}", instance);
  return {compose("# BEGIN {}: what is edited in here is overwritten", owner), "# END " + owner};
}

struct BlockParts {
  std::string before;
  std::string inside;
  std::string after;
};

// A block that has lost its end mark counts as the site's own lines, so that none of those is lost.
BlockParts cut_at_marks(std::string_view file, const BlockMarks& marks) {
  BlockParts parts;
  std::string* outside = &parts.before;
  std::optional<std::string> open;
  if (file.ends_with('\n')) file.remove_suffix(1);
  if (file.empty()) return parts;
  for (const std::string_view line : split(file, '\n')) {
    if (trim(line) == marks.begin) {
      *outside += std::exchange(open, "").value_or("");
    } else if (trim(line) != marks.end) {
      (open ? *open : *outside).append(line).push_back('\n');
    } else if (open) {
      parts.inside += *std::exchange(open, std::nullopt);
      outside = &parts.after;
    }
  }
  *outside += open.value_or("");
  return parts;
}

}  // namespace

std::vector<HostName> machine_names(const std::vector<Machine>& machines) {
  std::vector<HostName> names;
  for (const Machine& machine : machines) {
    if (!machine.address.empty()) names.push_back({machine.address, machine.name});
  }
  return names;
}

std::string hosts_lines(std::vector<HostName> names) {
  std::stable_sort(names.begin(), names.end(), [](const HostName& left, const HostName& right) {
    return naturally_before(left.name, right.name);
  });
  std::string lines;
  for (const HostName& host : names) lines += compose("{} {}\n", host.address, host.name);
  return lines;
}

std::string with_block(std::string_view file, std::string_view lines, std::string_view instance) {
  const BlockMarks marks = marks_of(instance);
  const BlockParts parts = cut_at_marks(file, marks);
  if (lines.empty()) return parts.before + parts.after;
  return compose("{}{}\n{}{}{}\n{}", parts.before, marks.begin, lines,
                 lines.ends_with('\n') ? "" : "\n", marks.end, parts.after);
}

std::string block_of(std::string_view file, std::string_view instance) {
  return cut_at_marks(file, marks_of(instance)).inside;
}

}  // namespace rota::provision

#include "model/file_pattern.h"

#include <algorithm>

#include "model/text.h"

namespace rota {
namespace {

constexpr std::uint64_t kWidestPadding = 10;
constexpr std::uint32_t kNoTaskIndex = 4'294'967'294;  // What Slurm puts for %a outside an array.

std::optional<std::string> field_text(char letter, std::uint64_t width, const Job& job,
                                      const PatternPlace& place) {
  const auto padded = [width](std::uint64_t value) { return compose("{:0{}}", value, width); };
  switch (letter) {
    case 'j': return padded(number(job.id));
    case 'J': return padded(number(job.id)) + (place.step ? compose(".{}", *place.step) : "");
    case 'A': return padded(number(job.task ? job.task->array : job.id));
    case 'a': return padded(job.task ? job.task->index : kNoTaskIndex);
    case 'b': return padded((job.task ? job.task->index : kNoTaskIndex) % 10);
    case 'r': return padded(number(job.attempt));
    case 's': return place.step ? padded(*place.step) : "batch";
    case 'n': return padded(place.node_index);
    case 't': return padded(place.task);
    case 'N': return place.node;
    case 'u': return job.owner.name;
    case 'x': return job.spec->name;
    case '%': return "%";
    default: return std::nullopt;
  }
}

// One pass, so that what a field puts in is never expanded again. An unknown field stays as typed.
std::string substitute(std::string_view pattern, const Job& job, const PatternPlace& place) {
  std::string name;
  while (true) {
    const std::size_t percent = pattern.find('%');
    name += pattern.substr(0, percent);
    if (percent == std::string_view::npos) return name;
    pattern.remove_prefix(percent + 1);
    std::string_view rest = pattern;
    const std::uint64_t width = std::clamp<std::uint64_t>(
        parse_unsigned(take_while(rest, "0123456789")).value_or(1), 1, kWidestPadding);
    const auto field = rest.empty() ? std::nullopt : field_text(rest.front(), width, job, place);
    name += field.value_or("%");
    if (field) pattern = rest.substr(1);
  }
}

std::string without_backslashes(std::string_view pattern) {
  std::string name;
  bool escaped = false;
  for (const char letter : pattern) {
    escaped = letter == '\\' && !escaped;
    if (!escaped) name += letter;
  }
  return name;
}

}  // namespace

std::string expand_file_pattern(std::string_view pattern, const Job& job,
                                const PatternPlace& place) {
  if (pattern.empty()) return "/dev/null";
  // As in Slurm, a backslash anywhere switches all fields off.
  const bool literal = pattern.find('\\') != std::string_view::npos;
  std::string name = literal ? without_backslashes(pattern) : substitute(pattern, job, place);
  if (pattern.starts_with('/')) return name;
  const std::string& directory = job.spec->directory;
  return compose("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

}  // namespace rota

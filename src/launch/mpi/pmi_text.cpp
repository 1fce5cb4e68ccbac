#include "launch/mpi/pmi_text.h"

#include <algorithm>

#include "model/text.h"

namespace rota::launch::mpi {
namespace {

constexpr std::size_t kLongestPmiMessage = std::size_t{64} << 10U;
constexpr std::size_t kLengthWidth = 6;

void add_field(PmiMessage& message, std::string_view field) {
  const std::size_t equals = std::min(field.find('='), field.size());
  message.fields.emplace_back(field.substr(0, equals),
                              field.substr(std::min(equals + 1, field.size())));
}

PmiMessage parse_line(std::string_view line) {
  PmiMessage message;
  for (take_while(line, " "); !line.empty(); take_while(line, " ")) {
    // A value comes last, and may hold spaces.
    const std::size_t end =
        line.starts_with("value=") ? line.size() : std::min(line.find(' '), line.size());
    add_field(message, line.substr(0, end));
    line.remove_prefix(end);
  }
  return message;
}

PmiMessage parse_pairs(std::string_view text) {
  PmiMessage message;
  std::string field;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ';') {
      field += text[at];
    } else if (text.substr(at).starts_with(";;")) {
      field += text[at++];
    } else {
      add_field(message, std::exchange(field, {}));
    }
  }
  return message;
}

// Triples of the first machine, the number of machines, and the ranks on each.
std::string mapping_of(const std::vector<std::uint32_t>& machines, std::size_t count) {
  struct Block {
    std::uint32_t first = 0;
    std::uint32_t machines = 0;
    std::size_t ranks = 0;
  };
  std::vector<Block> blocks;
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && machines[end] == machines[first]) ++end;
    if (!blocks.empty() && blocks.back().ranks == end - first &&
        blocks.back().first + blocks.back().machines == machines[first]) {
      ++blocks.back().machines;
    } else {
      blocks.push_back({machines[first], 1, end - first});
    }
  }
  std::string text = "(vector";
  for (const Block& block : blocks)
    text += compose(",({},{},{})", block.first, block.machines, block.ranks);
  return text + ")";
}

std::size_t shortest_period(const std::vector<std::uint32_t>& items) {
  std::vector<std::size_t> borders(items.size());
  for (std::size_t at = 1, border = 0; at < items.size(); ++at) {
    while (border > 0 && items[at] != items[border]) border = borders[border - 1];
    if (items[at] == items[border]) ++border;
    borders[at] = border;
  }
  return items.size() - borders.back();
}

}  // namespace

std::string PmiMessage::get(std::string_view key) const {
  const auto found = std::find_if(fields.begin(), fields.end(),
                                  [key](const auto& field) { return field.first == key; });
  return found == fields.end() ? "" : found->second;
}

Result<std::optional<PmiMessage>> take_pmi_message(std::string& input, PmiVersion version) {
  const std::string_view text = input;
  std::size_t start = 0;
  std::size_t size = std::min(text.find('\n'), text.size());
  if (version == PmiVersion::Two) {
    if (text.size() < kLengthWidth) return std::nullopt;
    const std::optional<std::uint64_t> length = parse_unsigned(trim(text.substr(0, kLengthWidth)));
    if (!length) return fail("a message without a length");
    start = kLengthWidth;
    size = *length;
  }
  if (size > kLongestPmiMessage) return fail("a message of more than 64 KiB");
  const std::size_t end = start + size + (version == PmiVersion::One ? 1 : 0);
  if (text.size() < end) return std::nullopt;
  PmiMessage message =
      (version == PmiVersion::One ? parse_line : parse_pairs)(text.substr(start, size));
  input.erase(0, end);
  return message;
}

std::string format_pmi_message(const PmiMessage& message, PmiVersion version) {
  std::string text;
  for (const auto& [key, value] : message.fields) {
    text += key + '=';
    for (const char letter : value)
      text.append(version == PmiVersion::Two && letter == ';' ? 2 : 1, letter);
    text += version == PmiVersion::Two ? ';' : ' ';
  }
  if (version == PmiVersion::Two) return compose("{:<6}{}", text.size(), text);
  text.back() = '\n';
  return text;
}

std::string process_mapping(const std::vector<std::uint32_t>& machines) {
  // Readers repeat a mapping that names too few ranks.
  for (const std::size_t count : {machines.size(), shortest_period(machines)}) {
    std::string text = mapping_of(machines, count);
    if (text.size() < kLongestPmiValue) return text;
  }
  return "";
}

}  // namespace rota::launch::mpi

#include "client/pbs_options.h"

#include <algorithm>
#include <array>

#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {
namespace {

constexpr std::size_t kMostPbsItems = 1000;

struct PbsLetter {
  char letter = 0;
  std::string_view value;
  std::string_view help;
};

constexpr auto kPbsLetters = std::to_array<PbsLetter>({
    {'N', "NAME", "the job's name"},
    {'q', "QUEUE[@SERVER]", "the queue"},
    {'A', "PROJECT", "the project to charge"},
    {'P', "PROJECT", "the same, in PBS Pro"},
    {'a', "[[[YY]MM]DD]hhmm", "not before this time"},
    {'h', "", "wait for qrls"},
    {'p', "NUMBER", "a priority from -1024; only an admin can go above 0"},
    {'r', "y|n", "whether to run again if a node fails"},
    {'n', "", "take whole nodes"},
    {'t', "INDICES[%MAX]", "a task for each index: 1-100, 1,3,5, 0-99%4"},
    {'J', "FIRST-LAST[:STEP]", "the same"},
    {'o', "PATH", "the file or folder for stdout"},
    {'e', "PATH", "the file or folder for stderr"},
    {'j', "oe|eo|n", "write both to the first one's file"},
    {'k', "oe|o|e|n", "write these to your home folder"},
    {'d', "FOLDER", "the working folder, in place of your home"},
    {'w', "FOLDER", "PBS_O_WORKDIR, where the output goes"},
    {'S', "SHELL", "what runs a script that has no #! line"},
    {'F', "ARGUMENTS", "arguments for the script"},
    {'v', "NAME[=VALUE],...", "variables to pass on"},
    {'V', "", "pass on all variables"},
    {'m', "EVENTS", "mail on a (abort), b (begin), e (end), f (failure); n is none"},
    {'M', "ADDRESS", "where mail goes"},
    {'u', "USER", "your own name; any other is refused"},
    {'I', "", "give this terminal a shell in the job"},
    {'x', "", "with -I, run the operands instead of a shell"},
    {'X', "", "with -I, show windows on this display"},
    {'C', "PREFIX", "what directives start with, in place of #PBS"},
    {'z', "", "do not print the job's id"},
});

// These leave a warning, or are refused in one dialect, so they are gathered too.
constexpr auto kIdlePbsLetters =
    std::to_array<PbsLetter>({{'c', "CHECKPOINTS"}, {'f', ""}, {'R', "oe|o|e"}});

bool says_whole_layout(std::string_view name) {
  return name == "-l nodes" || name == "-l select" || name == "-l procs" || name == "-l ncpus";
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted =
      text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// -W x=NACCESSPOLICY:SINGLEJOB;FLAGS:ADVRES:NAME is Maui's and Moab's way to write resources.
void add_moab_extensions(PbsRequest& request, std::string_view list) {
  for (std::string_view piece : split(list, ';')) {
    if (lower_case(piece).starts_with("flags:")) piece.remove_prefix(6);
    const std::size_t mark = std::min(piece.find_first_of(":="), piece.size());
    request.set("-l " + lower_case(piece.substr(0, mark)),
                piece.substr(std::min(mark + 1, piece.size())));
  }
}

// NAME=VALUE,... In -W, a piece with no name continues a list, as in depend=after:1,afterok:2.
Result<void> add_named_values(PbsRequest& request, char letter, std::string_view list) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string_view typed : split(list, ',')) {
    const std::string_view piece = trim(typed);
    const std::size_t equals = piece.find('=');
    if (piece.empty()) continue;
    if (equals != std::string_view::npos && equals > 0) {
      found.emplace_back(lower_case(trim(piece.substr(0, equals))), trim(piece.substr(equals + 1)));
    } else if (letter == 'W' && !found.empty()) {
      found.back().second += compose(",{}", piece);
    } else {
      return fail("{} is not NAME=VALUE; write it as in {}", in_quotes(piece),
                  letter == 'W' ? "depend=afterok:812" : "walltime=1:00:00 or feature=bigmem");
    }
  }
  if (found.empty()) return fail("the value is empty; write NAME=VALUE");
  if (found.size() > kMostPbsItems) return fail("the list has more than {} names", kMostPbsItems);
  for (const auto& [name, value] : found) {
    if (letter == 'W' && name == "x" && value.size() <= kMostPbsItems) {
      add_moab_extensions(request, without_quotes(value));
    } else {
      request.set(compose("-{} {}", letter, name), without_quotes(value));
    }
  }
  return {};
}

bool is_pbs_unit(std::string_view word) {
  const std::string unit = lower_case(word);
  return (unit.size() == 1 || (unit.size() == 2 && unit[1] == 'b')) &&
         std::string_view{"kmgt"}.find(unit[0]) != std::string_view::npos;
}

// Whether a space has parted `next` from the list that it belongs to.
bool continues_list(std::string_view list, std::string_view next) {
  if (list.empty() || next.empty() || next[0] == '-') return false;
  if (next[0] == '=' || next[0] == ',' || next[0] == ':') return true;
  if (list.back() == ',' || list.back() == ':') return next.find('=') != std::string_view::npos;
  // A job's id or a script's name may follow an empty value.
  if (list.back() == '=') {
    return is_digit(next[0]) && !list.ends_with("depend=") &&
           next.find('.') == std::string_view::npos;
  }
  return is_digit(list.back()) && is_pbs_unit(next);
}

}  // namespace

void PbsRequest::set(std::string name, std::string_view value) {
  if (name == "-J") name = "-t";
  std::erase_if(items_, [&](const PbsItem& item) {
    if (item.name == name) return name != "-v";
    return item.source != source_ && name != "-l ncpus" && says_whole_layout(name) &&
           says_whole_layout(item.name);
  });
  items_.push_back({std::move(name), std::string{value}, place_, source_});
}

const PbsItem* PbsRequest::find(std::string_view name) const {
  const auto found = std::ranges::find(items_, name, &PbsItem::name);
  return found == items_.end() ? nullptr : &*found;
}

std::string_view PbsRequest::value_of(std::string_view name) const {
  const PbsItem* item = find(name);
  return item == nullptr ? std::string_view{} : item->value;
}

std::vector<Option> pbs_options(PbsRequest& request) {
  const auto gather = [&request](char letter) -> OptionAction {
    return [&request, letter](std::string_view value) -> Result<void> {
      if (request.items().size() > kMostPbsItems) {
        return fail("a job may have {} options and resources; join some", kMostPbsItems);
      }
      if (letter == 'l' || letter == 'W') return add_named_values(request, letter, value);
      request.set(compose("-{}", letter), value);
      return {};
    };
  };
  std::vector<Option> table = {
      {"", 'l', "RESOURCES", "nodes=2:ppn=4,walltime=1:00:00,mem=4gb; select=2:ncpus=4",
       gather('l')},
      {"", 'W', "ATTRIBUTES", "depend=afterok:812, block=true, umask=022", gather('W')},
      ignored_option("", 'b', "SECONDS"),
      ignored_option("", 'i', "COUNT"),
      refused_option("", 'D', "FOLDER", "name one of the site's images with `#ROTA --root`"),
      refused_option("", 'G', "", "forward a display with -X"),
      refused_option("", 'K', "SECONDS", "ask for an earlier signal with `#ROTA --signal`"),
      refused_option("", 'L', "TASKS", "ask for nodes and CPUs with -l nodes=N:ppn=M"),
      refused_option("", 'T', "NAME", "use `#ROTA --before-job` and `#ROTA --after-job`")};
  table.reserve(table.size() + kPbsLetters.size() + kIdlePbsLetters.size());
  for (const PbsLetter& entry : kPbsLetters) {
    table.push_back({"", entry.letter, entry.value, entry.help, gather(entry.letter)});
  }
  for (const PbsLetter& entry : kIdlePbsLetters) {
    table.push_back({"", entry.letter, entry.value, "", gather(entry.letter), Support::NoEffect});
  }
  return table;
}

Result<void> check_pbs_spacing(const std::vector<std::string>& words) {
  for (std::size_t at = 0; at < words.size() && words[at] != "--"; ++at) {
    const std::string letter = words[at].substr(0, 2);
    if (letter != "-l" && letter != "-W" && letter != "-v") continue;
    const std::size_t first = words[at].size() == 2 ? at + 1 : at;
    if (first >= words.size()) break;
    std::string list = words[first];
    std::size_t end = first + 1;
    while (end < words.size() && continues_list(list, words[end])) list += words[end++];
    if (end > first + 1) {
      return slip_at(words, first, end - first, compose("the value of {} takes no spaces", letter),
                     shell_quoted(list));
    }
  }
  return {};
}

}  // namespace rota::client

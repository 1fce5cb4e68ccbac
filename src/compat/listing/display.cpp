#include "compat/listing/display.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "cli/output.h"
#include "client/job_defaults.h"
#include "compat/each_cluster.h"
#include "compat/slurm_line.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat::listing {
namespace {

std::string date_line() {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a %b %d %H:%M:%S %Y\n",
                                     ::localtime_r(&now, &fields))};
}

}  // namespace

bool admits(const Wanted& wanted, std::string_view word) {
  return !wanted || std::ranges::find(*wanted, word) != wanted->end();
}

client::OptionAction set_words(Wanted& target) {
  return [&target](std::string_view list) -> Result<void> {
    target.emplace();
    for (const std::string_view word : split(list, ',')) {
      if (!word.empty()) target->emplace_back(word);
    }
    return {};
  };
}

client::OptionAction set_hosts(Wanted& target) {
  return client::set_parsed(target, [](std::string_view list) {
    return list.empty() ? std::vector<std::string>{} : parse_host_list(list);
  });
}

std::vector<client::Option> with_display_options(std::vector<client::Option> own, Display& display,
                                                 std::string_view json_cure) {
  const auto seconds = [](std::string_view text) { return client::parse_count(text); };
  own.insert(
      own.end(),
      {{"noheader", 'h', "", "print no headings", client::set_flag(display.no_header)},
       {"long", 'l', "", "print more fields", client::set_flag(display.long_form)},
       {"format", 'o', "FORMAT", "the fields by letter, as in '%.10P %N'",
        client::set_text(display.letters)},
       {"Format", 'O', "FIELDS", "the fields by name, as in partition:10,nodelist",
        client::set_text(display.names)},
       {"sort", 'S', "FIELDS", "the order, as in P,-t", client::set_text(display.sort)},
       {"iterate", 'i', "SECONDS", "print again at this interval",
        client::set_parsed(display.interval, seconds)},
       {"helpformat", 0, "", "list the letters of -o", client::set_flag(display.help_letters)},
       {"helpFormat", 0, "", "list the names of -O", client::set_flag(display.help_names)},
       {"helpstate", 0, "", "list the states of -t", client::set_flag(display.help_states)},
       {"noconvert", 0, "", "", client::set_flag(display.keep_units)},
       client::ignored_option("federation", 0),
       client::ignored_option("local", 0),
       client::ignored_option("verbose", 'v'),
       client::refused_option("json", 0, "[=PARSER]", json_cure),
       client::refused_option("yaml", 0, "[=PARSER]", json_cure)});
  return with_common_options(
      client::with_cluster_options(std::move(own), client::ClusterUse::Slurm));
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

tl::expected<client::Arguments, int> read_line_over_variables(
    const client::Command& command, const std::vector<std::string>& arguments,
    std::initializer_list<std::pair<const char*, std::string_view>> variables) {
  for (const auto& [name, option] : variables) {
    const std::optional<std::string> value = variable(name);
    if (!value) continue;
    if (const Result<void> applied = client::find_option(command, option)->apply(*value);
        !applied) {
      return tl::unexpected{
          report_as(command.name, compose("{}: {}", name, applied.error().message))};
    }
  }
  return read_slurm_line(command, arguments, 1);
}

bool print_field_help(const Display& display, const Catalog& catalog, std::string_view states) {
  if (display.help_letters) cli::print(catalog.letters_text());
  if (display.help_names) cli::print(catalog.names_text());
  if (display.help_states) {
    for (const std::string_view state : split(states, ' ')) cli::print_line(state);
  }
  return display.help_letters || display.help_names || display.help_states;
}

Result<Layout> chosen_layout(const Display& display, const Catalog& catalog,
                             std::string_view usual) {
  if (display.letters && display.names) {
    return fail("-O (--Format) is incompatible with -o (--format); give one of them");
  }
  if (display.long_form && (display.letters || display.names)) {
    return fail("-l (--long) is incompatible with a format; give one of them");
  }
  if (display.names) return Layout::by_names(*display.names, catalog);
  return Layout::by_letters(display.letters ? *display.letters : usual, catalog);
}

int report_unreachable(std::string_view program, std::string_view opening, const Error& error) {
  if (error.kind != ErrorKind::Invalid) {
    cli::remark(compose("{} Unable to contact slurm controller (connect failure)", opening));
  }
  return report_as(program, error.message);
}

int print_rounds(std::string_view program, const Display& display, const Round& round) {
  const bool named = !client::cluster_wish().names.empty();
  std::string date = display.long_form || display.interval != 0 ? date_line() : "";
  const auto visit = [&](client::Connection& cluster, const std::string& name, bool several) {
    std::string title = std::exchange(date, "");
    if (named || several) title += compose("CLUSTER: {}\n", name);
    return round(cluster, display.no_header ? "" : title, several);
  };
  const auto again = [&] {
    if (display.interval == 0) return false;
    cli::print_line("");
    if (!cli::flush_output()) return false;
    std::this_thread::sleep_for(std::chrono::seconds{display.interval});
    date = date_line();
    return true;
  };
  return on_each_cluster(program, visit, again);
}

}  // namespace rota::compat::listing

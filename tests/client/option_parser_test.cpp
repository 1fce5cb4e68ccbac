#include "client/option_parser.h"

#include <doctest/doctest.h>

#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {
namespace {

Command example(Operands operands) {
  return {.name = "tool",
          .usage = "[OPTIONS]",
          .summary = "Does things.",
          .options = {{"time", 't', "TIME", "a limit", no_effect()},
                      {"test-only", 0, "", "do nothing", no_effect()},
                      {"mem", 0, "SIZE", "memory", no_effect()},
                      {"mem-per-cpu", 0, "SIZE", "memory", no_effect()},
                      {"hold", 'H', "", "wait", no_effect()},
                      {"exclusive", 0, "[=user]", "whole nodes", no_effect()},
                      {"time-min", 0, "TIME", "", no_effect()},
                      {"hidden", 'H', "X", "", no_effect()}},
          .operands = operands};
}

// "name=value ... | operands", or the error.
std::string parsed(const std::vector<std::string>& words, Operands operands = Operands::Anywhere) {
  const Command command = example(operands);
  const Result<Arguments> arguments = parse_arguments(command, words);
  if (!arguments) return arguments.error().message;
  std::string text = arguments->help ? "help " : "";
  for (const Setting& setting : arguments->settings) {
    text += compose("{}={} ", setting.option->name, setting.value);
  }
  return compose("{}|{}", text, join(arguments->operands, " "));
}

TEST_CASE("a value may be attached or follow") {
  CHECK(parsed({"-t10"}) == "time=10 |");
  CHECK(parsed({"-t", "10"}) == "time=10 |");
  CHECK(parsed({"--time=10"}) == "time=10 |");
  CHECK(parsed({"--time", "10"}) == "time=10 |");
  CHECK(parsed({"-Ht10"}) == "hold= time=10 |");
  CHECK(parsed({"-t", "-H"}) == "time=-H |");
  CHECK(parsed({"-t"}) == "-t needs a value; write --time=TIME");
  CHECK(parsed({"--hold=yes"}) == "--hold takes no value; write --hold");
}

TEST_CASE("an optional value must be attached") {
  CHECK(parsed({"--exclusive=user"}) == "exclusive=user |");
  CHECK(parsed({"--exclusive", "user"}) == "exclusive= |user");
}

TEST_CASE("a prefix must be unambiguous among the listed options") {
  CHECK(parsed({"--ti=1"}) == "time=1 |");
  CHECK(parsed({"--time-m=1"}) == "time-min=1 |");
  CHECK(parsed({"--mem=1"}) == "mem=1 |");
  CHECK(parsed({"--me=1"}) == "option '--me' is ambiguous; write one of --mem, --mem-per-cpu");
}

TEST_CASE("a command chooses where its options end") {
  CHECK(parsed({"a", "-H", "b"}) == "hold= |a b");
  CHECK(parsed({"-H", "a", "-t", "--"}, Operands::EndOptions) == "hold= |a -t --");
  CHECK(parsed({"--", "-H"}) == "|-H");
  CHECK(parsed({"-"}) == "|-");
  CHECK(parsed({"a"}, Operands::None) == "'a' is not an option; `tool --help` lists the options");
}

TEST_CASE("slips are answered with the corrected line") {
  CHECK(parsed({"--time", "=", "10", "a"}).ends_with("write: --time=10 a"));
  CHECK(parsed({"--time", "=10"}).ends_with("write: --time=10"));
  CHECK(parsed({"--time=", "10"}).ends_with("write: --time=10"));
  CHECK(parsed({"-t=10"}).ends_with("write: -t 10"));
  CHECK(parsed({"-time=10"}).ends_with("write: --time=10"));
  CHECK(parsed({"--mem=4", "G"}).ends_with("write: --mem=4G"));
  CHECK(parsed({"\u2013time=10", "\u2014hold"}).ends_with("write: --time=10 --hold"));
  CHECK(parsed({"\u2013t", "10"}).ends_with("write: -t 10"));
  CHECK(parsed({"--mem\u2011per\u2011cpu=1"}).ends_with("write: --mem-per-cpu=1"));
  CHECK(parsed({"-t\u00A010"}).ends_with("write: -t 10"));
  CHECK(parsed({"--tiem=10"}) ==
        "unrecognized option '--tiem' (the nearest is --time); write: --time=10");
  CHECK(parsed({"--mem_per_cpu", "1"}).ends_with("write: --mem-per-cpu 1"));
  CHECK(parsed({"-z"}) == "unrecognized option '-z'; `tool --help` lists the options");
}

TEST_CASE("dashes inside a value are the user's text") {
  CHECK(parsed({"--time=a\u2013b"}) == "time=a\u2013b |");
  CHECK(parsed({"-t", "\u2013b"}) == "time=\u2013b |");
}

TEST_CASE("help comes from the table") {
  CHECK(parsed({"-h", "--bogus"}) == "help |");
  const std::string help = help_text(example(Operands::None));
  CHECK(help.find("  -t, --time=TIME               a limit\n") != std::string::npos);
  CHECK(help.find("--exclusive[=user]") != std::string::npos);
  CHECK(help.find("hidden") == std::string::npos);
}

TEST_CASE("an empty list does not select everything") {
  std::vector<std::string> names;
  CHECK_FALSE(add_words(names)("").has_value());
  CHECK(add_words(names)("a,b").has_value());
  CHECK(names.size() == 2);
}

TEST_CASE("quoting leaves a shell nothing to expand") {
  CHECK(shell_line({"echo", "", "a b", "$HOME", "it's"}) == R"(echo '' 'a b' '$HOME' 'it'\''s')");
}

}  // namespace
}  // namespace rota::client

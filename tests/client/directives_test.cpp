#include "client/submitting.h"
#include "model/limits.h"

namespace rota::client {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

Result<wire::SubmitRequest> script(std::string_view text) { return prepare({"job.sh"}, text); }
Result<wire::SubmitRequest> directive(std::string_view options) {
  return script(compose("#!/bin/sh\n#SBATCH {}\ntrue\n", options));
}
JobSpec spec_of(std::string_view options) { return accepted(directive(options)).spec; }
std::string warnings_of(std::string_view text) {
  return join(accepted(script(text)).spec.warnings, "\n");
}

constexpr std::string_view kClean = "#!/bin/sh\n#SBATCH -N 2\n#SBATCH --time=10\ntrue\n";

TEST_CASE("how a script was saved changes nothing") {
  const wire::SubmitRequest clean = accepted(script(kClean));
  CHECK(clean.spec.limit == 10min);
  CHECK(clean.spec.shape.min_nodes == 2);
  CHECK(clean.spec.warnings.empty());
  for (const std::string& text :
       {"\xEF\xBB\xBF" + std::string{kClean}, "\n\n" + std::string{kClean},
        "#!/bin/sh\r\n#SBATCH -N 2\r\n#SBATCH --time=10\r\ntrue\r\n"s,
        "#!/bin/sh\r#SBATCH -N 2\r#SBATCH --time=10\rtrue\r"s,
        "#!/bin/sh\n#SBATCH -N 2\n#SBATCH --time=10\ntrue"s}) {
    CAPTURE(text);
    const wire::SubmitRequest other = accepted(script(text));
    CHECK(other.spec == clean.spec);
    CHECK(other.payload.script == kClean);
  }
}

TEST_CASE("how directives are laid out changes nothing") {
  const JobSpec clean = accepted(script(kClean)).spec;
  for (const std::string_view text :
       {"#SBATCH -N 2\n#SBATCH --time=10\ntrue\n",
        "#!/bin/sh\n\n# a comment\n#SBATCH -N 2\n  \n  # more\n#SBATCH --time=10\ntrue\n",
        "#!/bin/sh\n#SBATCH\t-N\t2  \n#SBATCH --time=10   # don't wait\u00A0long\ntrue\n",
        "#SBATCH -N2 -t10\n", "#SBATCH --nodes 2 --time 10\n", "#SBATCH --nodes=2 --ti 10\n",
        "#ROTA -N 2\n#SBATCH -t '10'\n#SBATCH\n",
        "#SBATCH -N2 -t10\n##SBATCH -t 99\n# #SBATCH -t 9\n",
        "#SBATCH -t 99 -N2\n#SBATCH -t 10\n"}) {
    CAPTURE(text);
    CHECK(accepted(script(text)).spec == clean);
  }
}

TEST_CASE("values are read as Slurm reads them") {
  for (const char* size : {"4G", "4g", "4GB", "4gb", "4096", "4096M"}) {
    CHECK(spec_of(compose("--mem={}", size)).shape.memory_per_node == 4096);
  }
  CHECK(spec_of("--mem=1.5G").shape.memory_per_node == 1536);
  const std::vector<std::pair<const char*, Duration>> times = {
      {"90", 90min}, {"3:20", 200s},           {"1:30:00", 90min},          {"36:00:00", 36h},
      {"2-12", 60h}, {"2-12:30", 60h + 30min}, {"2-12:30:00", 60h + 30min}, {"90m", 90min},
      {"2h", 2h}};
  for (const auto& time : times) {
    const JobSpec spec = spec_of(compose("-t {}", time.first));
    CHECK(spec.limit == time.second);
    CHECK(spec.warnings.empty());
  }
  CHECK(spec_of("--ntasks-per-n=3").shape.tasks_per_node == 3);
  CHECK(spec_of("-J \"r\u00E9sum\u00E9 #2\"").name == "r\u00E9sum\u00E9 #2");
  CHECK(spec_of("--output='my file.out'").output == "my file.out");
  CHECK(spec_of("-J a\\ b").name == "a b");
  CHECK(spec_of("-w n[01-04,07]").shape.named_nodes.size() == 5);
  CHECK(spec_of("-x rack[1-2]n[1-8]").shape.excluded_nodes.size() == 16);
}

TEST_CASE("arrays take lists, steps and a limit") {
  const auto array = [](const char* text) {
    return spec_of(compose("-a {}", text)).array.value_or(ArraySpec{});
  };
  CHECK(array("0-9").indices.size() == 10);
  CHECK(array("1,3,5").indices.size() == 3);
  CHECK(array("0-99:10").indices.back() == 90);
  CHECK(array("1-100%5").max_running == 5);
  CHECK(spec_of("-a 0-9").output == "rota-%A_%a.out");
}

TEST_CASE("old spellings still work") {
  CHECK(directive("--workdir=/").has_value());
  CHECK(has(refusal(directive("--workdir=/no/such")), "working folder /no/such"));
  CHECK(spec_of("--cpu_bind=none").warnings.empty());
  CHECK(accepted(directive("--get-user-env=L")).payload.login_environment);
}

TEST_CASE("the command line beats the environment, which beats the script") {
  const char* text = "#SBATCH -t 10 -J script --comment=script --mem=1G\n";
  ::setenv("SBATCH_TIMELIMIT", "20", 1);
  ::setenv("SBATCH_JOB_NAME", "variable", 1);
  const auto submission = prepare({"-t", "30", "--mem-per-cpu=2G", "job.sh", "-t", "x y"}, text);
  ::unsetenv("SBATCH_TIMELIMIT");
  ::unsetenv("SBATCH_JOB_NAME");
  const JobSpec spec = accepted(submission).spec;
  CHECK(spec.limit == 30min);
  CHECK(spec.name == "variable");
  CHECK(spec.comment == "script");
  CHECK(spec.shape.memory_per_cpu == 2048);
  CHECK_FALSE(spec.shape.memory_per_node.has_value());
  CHECK(accepted(submission).payload.arguments == std::vector<std::string>{"-t", "x y"});
}

TEST_CASE("directives below the first command are ignored and listed") {
  const JobSpec spec = accepted(script("#!/bin/sh\nset -e\n#SBATCH -t 10\n#SBATCH --bogus\n")).spec;
  CHECK_FALSE(spec.limit.has_value());
  REQUIRE(spec.warnings.size() == 1);
  CHECK(spec.warnings[0].starts_with("job.sh:2: "));
  CHECK(has(spec.warnings[0], "line 3 (#SBATCH -t 10), line 4 (#SBATCH --bogus)"));
}

TEST_CASE("a near miss of the prefix is ignored with a warning") {
  for (const char* prefix :
       {"# SBATCH", "#sbatch", "#SBATH", "#!SBATCH", "  #SBATCH", "#SBATCH:"}) {
    CAPTURE(prefix);
    const JobSpec spec =
        accepted(script(compose("#!/bin/sh\n{} -t 10\n#SBATCH -N2\n", prefix))).spec;
    CHECK_FALSE(spec.limit.has_value());
    CHECK(spec.shape.min_nodes == 2);
    CHECK(join(spec.warnings, "") ==
          "job.sh:2: this line is ignored; to use it, start the line with: #SBATCH -t 10");
  }
  CHECK(warnings_of(
            "# sbatch runs this\n# rotate -v the logs\n# watch -n 1\n# batch - the first one\n")
            .empty());
}

TEST_CASE("likely slips in values are accepted with a warning") {
  CHECK(spec_of("-J $USER").name == "$USER");
  CHECK(has(warnings_of("#SBATCH -J ${USER}x\n"), "job.sh:1: $ and ~ are not expanded"));
  CHECK(has(warnings_of("#SBATCH --comment=~/x\n"), "not expanded"));
  CHECK(spec_of("--job-name=\u201Cmy job\u201D").name == "my job");
  CHECK(has(warnings_of("#SBATCH -J \u2018a\u2019\n"), "curly quotes"));
  CHECK(has(warnings_of("#SBATCH --mem=4\n"), "write --mem=4G"));
  CHECK(has(warnings_of("#SBATCH --time=2\n"), "write --time=2h"));
  CHECK(has(warnings_of("#SBATCH --time=1:30\n"), "write --time=1:30:00"));
  CHECK(has(warnings_of("#SBATCH -o run#1.out\n"), "read as a comment"));
  CHECK(has(warnings_of("#PBS -l nodes=2\n#SBATCH -N1\n"), "the #SBATCH lines were used"));
  CHECK(has(warnings_of("#SBATCH --qos=high\n"), "--qos has no effect"));
}

TEST_CASE("a mistyped directive is refused with the corrected line") {
  const std::vector<std::pair<const char*, const char*>> slips = {
      {"\u2013time=10", "--time=10"}, {"\u2014time=10", "--time=10"},
      {"-t\u00A010", "-t 10"},        {"--time=10\u00A0", "--time=10"},
      {"--time = 10", "--time=10"},   {"-p=short", "-p short"},
      {"--mem=4 G", "--mem=4G"},      {"-N2 --partiton=short", "-N2 --partition=short"},
      {"time=10", "--time=10"}};
  for (const auto& slip : slips) {
    const std::string message = refusal(directive(slip.first));
    CAPTURE(message);
    CHECK(message.starts_with("job.sh:2: "));
    CHECK(message.ends_with(compose("write: #SBATCH {}", slip.second)));
  }
  CHECK(refusal(script("#SBATCH\u00A0-t 10\n")).ends_with("write: #SBATCH -t 10"));
}

TEST_CASE("a directive that cannot be meant is refused by line") {
  CHECK(refusal(script("#SBATCH --mem=1G\n#SBATCH --mem-per-cpu=1G\n")) ==
        "job.sh:2: --mem-per-cpu: it contradicts --mem; keep one of the two");
  CHECK(refusal(directive("-N 0")).ends_with("write -N 1"));
  CHECK(refusal(directive("-N 4-2")).ends_with("write -N 2-4"));
  CHECK(has(refusal(directive("-a 9-1")), "1-9"));
  CHECK(has(refusal(directive("-J my job")), "in quotes"));
  CHECK(has(refusal(directive("-J bob's")), "not closed"));
  CHECK(has(refusal(directive("--wrap=true")), "command line"));
}

TEST_CASE("a path with a variable is accepted in a directive, and its warning foretells the end") {
  CHECK(spec_of("-o $HOME/x").output == "$HOME/x");
  for (const char* option : {"-o $HOME/x", "-e ~/logs/%j", "-D ${WORK}", "--before-job=$HOME/x"}) {
    CAPTURE(option);
    const std::string warnings = join(spec_of(option).warnings, "\n");
    CHECK(has(warnings, "job.sh:2: $ and ~ are not expanded"));
    CHECK(has(warnings, "the job will fail"));
  }
  CHECK(has(refusal(directive("-o absent/x")), "mkdir -p"));
  CHECK(has(refusal(prepare({"-o", "$HOME/y", "job.sh"}, "#SBATCH -o $HOME/x\ntrue\n")),
            "not expanded"));
}

TEST_CASE("the options of an installed cluster work in directives") {
  const JobSpec spec = spec_of("--tmp=2G --network ib --nice=5 --bind=/data:d:ro --stage-out=r");
  CHECK(spec.shape == Shape{.scratch_per_node = 2048, .network = "ib"});
  CHECK((spec.priority == -5 && spec.no_shared_files && spec.binds.size() == 1));
  CHECK(accepted(prepare({"--priority=3", "job.sh"}, "#ROTA --nice\ntrue\n")).spec.priority == 3);
}

TEST_CASE("what is not a script is refused") {
  CHECK(has(refusal(script("\177ELF\2\1\1\0\0\0"s)), "rota run job.sh"));
  CHECK(has(refusal(script("\xFF\xFE#\0!\0"s)), "UTF-16"));
  CHECK(has(refusal(script("#\0!\0/\0"s)), "UTF-16"));
  CHECK(has(refusal(script("")), "empty"));
  CHECK(has(refusal(script("\xEF\xBB\xBF \r\n")), "empty"));
  CHECK(has(refusal(script(std::string(kMaxScriptBytes + 1, 'x'))), "8 MiB"));
  CHECK(has(refusal(prepare({"/dev/zero"})), "binary data"));
  CHECK(has(refusal(prepare({"."})), "folder"));
}

}  // namespace
}  // namespace rota::client

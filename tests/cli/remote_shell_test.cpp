#include <doctest/doctest.h>

#include "cli/session/job_hosts.h"
#include "cli/session/ssh_line.h"
#include "model/text.h"

namespace rota::cli {
namespace {

std::string read_as_ssh(const std::vector<std::string>& words) {
  const Result<SshLine> line = parse_ssh_line(words);
  if (!line) return line.error().message;
  return join({line->user, line->host, line->letters, join(line->command, " ")}, "|");
}

TEST_CASE("ssh's options may stand on both sides of the host, and end at the command") {
  CHECK(read_as_ssh({"-xp", "22", "n1", "-lann", "-n", "ls", "-l"}) == "ann|n1|xpln|ls -l");
  CHECK(read_as_ssh({"-oA=b", "-s", "--", "a@b@n1", "-sftp"}) == "a@b|n1|os|-sftp");
  CHECK(read_as_ssh({"ssh://ann@n1:22"}) == "ann|n1||");
  CHECK(read_as_ssh({"ssh://[fd00::1]:22", "id"}) == "|fd00::1||id");
  CHECK(read_as_ssh({"n1", "-o"}) == "'-o' needs a value");
  CHECK(read_as_ssh({"ann@", "id"}) == "'ann@' names no host");
}

TEST_CASE("a node is known by its name on any network, and its namesakes are not") {
  const JobHosts hosts{.nodes = {"n1", "gpu", "n3.example.org"},
                       .listed = {"10.1.0.1", "gpu-ib", "10.1.0.3"},
                       .here = "gpu"};
  for (const char* name : {"n1", "N1", "n1-ib0", "10.1.0.1"}) CHECK(hosts.find(name) == "n1");
  for (const char* name : {"gpu-ib", "localhost"}) CHECK(hosts.find(name) == "gpu");
  CHECK(hosts.find("n3") == "n3.example.org");
  for (const char* name : {"n10", "n1-2", "n1-", "gpu-a2", "-"}) CHECK(!hosts.find(name));
}

}  // namespace
}  // namespace rota::cli

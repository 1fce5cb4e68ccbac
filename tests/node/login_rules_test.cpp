#include "node/login_rules.h"

#include <doctest/doctest.h>
#include <grp.h>

namespace rota::node {
namespace {

JobEntry job_on(std::uint64_t job, const std::string& nodes) {
  return {.job = job, .variables = {"TMPDIR=/tmp", "ROTA_NODELIST=" + nodes}};
}

TEST_CASE("an admin is listed by a whole name or by a group") {
  const LoginUser ann{"ann", 4321, 0};
  const std::string own_group = ::getgrgid(0)->gr_name;
  CHECK(is_listed(ann, "bob\nann\n"));
  CHECK(is_listed(ann, "@no-such-group\n@" + own_group));
  CHECK_FALSE(is_listed(ann, ""));
  CHECK_FALSE(is_listed(ann, "anna\nan\n@\n@no-such-group\n" + own_group));
  CHECK_FALSE(is_listed({"no-such-user", 4322, 4322}, "@" + own_group));
}

TEST_CASE("without the file of admins, only root is one") {
  CHECK(is_admin({"root", 0, 0}, "/no/such/file"));
  CHECK_FALSE(is_admin({"ann", 4321, 0}, "/no/such/file"));
}

TEST_CASE("a login joins the newest job that holds its origin, or else the newest") {
  const std::vector<JobEntry> jobs{job_on(9, "n2"), job_on(8, "n[1-2]"), job_on(7, "n[1-2,10]")};
  CHECK(choose_job(jobs, "n1").job == 8);
  CHECK(choose_job(jobs, "n1.example.org").job == 8);
  CHECK(choose_job(jobs, "n1-ib").job == 8);
  CHECK(choose_job(jobs, "n10").job == 7);
  CHECK(choose_job(jobs, "n11").job == 9);
  CHECK(choose_job(jobs, "").job == 9);
}

}  // namespace
}  // namespace rota::node

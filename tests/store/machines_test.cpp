#include "store/format_1.h"
#include "store/stocked.h"

namespace rota::test {
namespace {

TEST_CASE_FIXTURE(Stocked, "a store in format 1 takes machines, and keeps them until they go") {
  path = folder / "old.db";
  run_sql(path, kFormatOne);
  reopen();
  CHECK(store.value().load_machines().value().empty());

  const store::StoredMachine first{{.name = "n1", .mac = "52:54:00:00:00:01"}, "arm", "claim"};
  const store::StoredMachine second{{.name = "n2"}};
  REQUIRE(store->commit({.machines = {{1, first}, {2, second}}}));
  REQUIRE(store->commit({.machines = {{.id = 2}}}));
  reopen();
  const auto machines = store.value().load_machines().value();
  REQUIRE(machines.size() == 1);
  CHECK(machines[0].record.value().machine == first.machine);
  CHECK(machines[0].record->claim_key == "claim");
}

}  // namespace
}  // namespace rota::test

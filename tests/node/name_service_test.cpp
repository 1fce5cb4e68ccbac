#include "node/ccm/name_service.h"

#include <doctest/doctest.h>

namespace rota::node {
namespace {

TEST_CASE("a job's hosts file adds only the nodes that the node's own lacks") {
  CHECK(merge_hosts({"192.0.2.7 licence"}, "10.0.0.1\tN1 # n2", "10.9.0.1 n1\n10.9.0.2 n2\n") ==
        "192.0.2.7 licence\n10.0.0.1\tN1 # n2\n10.9.0.2 n2\n");
  CHECK(merge_hosts({}, "", "").empty());
}

}  // namespace
}  // namespace rota::node

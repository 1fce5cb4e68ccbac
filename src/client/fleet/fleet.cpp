#include "client/fleet/fleet.h"
namespace rota::client {
Result<std::vector<FleetHost>> fleet_hosts(Connection&) { return fail("PLACEHOLDER"); }
Result<std::vector<HostOutcome>> run_on_hosts(Connection&, const FleetCommand&) { return fail("PLACEHOLDER"); }
}

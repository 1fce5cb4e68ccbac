// Makes the broker's Order, in two stages: `rota up` asks Slurm what it would give, and the keeper
// adds the way to the controller once that listens.
#pragma once

#include <string>

#include "cli/personal/slurm/order.h"
#include "model/settings.h"
#include "wire/net/authority.h"

namespace rota::cli::personal::slurm {

// For the nodes of a job that runs.
Result<Order> order_step(const std::string& job);

// For allocations with these options of sbatch. Fails with Slurm's words if it would refuse them.
Result<Order> order_allocations(std::string_view options, std::uint32_t most, Duration idle_time);

// Completes the order and leaves it in the folder.
Result<void> place_order(const Folder& folder, Order order, const Settings& settings,
                         const wire::Authority& authority, std::uint16_t port);

}  // namespace rota::cli::personal::slurm

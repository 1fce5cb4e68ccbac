// How a personal cluster gets its nodes from Slurm. Three processes of rota-tools do it:
//
//   broker   beside the controller. Runs the step in the allocation that `rota up` is in, or asks
//            sbatch for allocations. It tells the controller what Slurm says.
//   batch    the script of such an allocation. Runs the step there.
//   node     the step's task on each node. Keeps an agent running, in a folder on the node.
//
// They share no files. A Ticket travels in the batch script and in the step's input.
#pragma once

#include <string>
#include <vector>

#include "cli/personal/folder.h"
#include "cli/personal/slurm/commands.h"

namespace rota::cli::personal::slurm {

struct AuthorityFile {
  std::string name;
  std::string content;
  ROTA_FIELDS(name, content)
};

// All that a node needs. It is a secret: nodes certify themselves, since nobody knows their names
// beforehand, and every node speaks for the cluster's one user anyway.
struct Ticket {
  std::string cluster;  // Unique. Also the name of its Slurm jobs.
  Words addresses;      // The controller's, to try in order.
  std::vector<AuthorityFile> authority;
  Duration kill_grace{};
  Duration patience{};    // With a controller that stays away.
  Allocation allocation;  // These two are filled in by whoever runs the step.
  std::vector<Grant> grants;
  ROTA_FIELDS(cluster, addresses, authority, kill_grace, patience, allocation, grants)
};

// One line of hexadecimal digits.
std::string format_ticket(const Ticket& ticket);
// Does not wait for the end of the input.
Result<Ticket> read_ticket(int descriptor);

// What the broker is to do.
struct Order {
  Ticket ticket;
  AllocationOffer offer;
  Words options;           // For sbatch, if the offer is renewed.
  std::uint32_t most = 1;  // Allocations at once.
  Duration idle_time{};
  ROTA_FIELDS(ticket, offer, options, most, idle_time)
};

// While the folder has an order, Slurm may have jobs of it.
Result<void> write_order(const Folder& folder, const Order& order);
Result<Order> read_order(const Folder& folder);
// Cancels the order's Slurm jobs, and removes it from the folder.
Result<void> withdraw_order(const Folder& folder, const Order& order);
// Does so with the one that the folder has, if any.
Result<void> withdraw_order(const Folder& folder);

// `rota-tools slurm ROLE ...`.
int serve(const std::vector<std::string>& arguments);
Result<void> serve_as_broker(const Folder& folder);
Result<void> serve_as_batch();
Result<void> serve_as_node();

}  // namespace rota::cli::personal::slurm

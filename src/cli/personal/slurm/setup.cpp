#include "cli/personal/slurm/setup.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/output.h"
#include "cli/personal/slurm/step.h"
#include "client/directive_words.h"
#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"
#include "wire/net/tcp_socket.h"

namespace rota::cli::personal::slurm {
namespace {

constexpr std::string_view kEmptyScript = "#!/bin/sh\n";

struct Unfit {
  std::string_view name;
  std::string_view letter;
  std::string_view reason;
};

constexpr auto kUnfitOptions = std::to_array<Unfit>({
    {"--array", "-a", "--allocations sets how many there are"},
    {"--clusters", "-M", "run `rota up` on that cluster"},
    {"--hold", "-H", "it would never start"},
    {"--job-name", "-J", "Rota finds its jobs by the name that it gives them"},
    {"--test-only", "", "it would never start"},
    {"--wait", "-W", "Rota follows its jobs by itself"},
    {"--wrap", "", "Rota gives the script; a command goes after --"},
    {":", "", "heterogeneous jobs are not supported"},
});

std::string new_cluster_name() { return compose("rota-{:08x}", os::random_number() >> 32U); }

Result<Words> split_options(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  Words warnings;
  Result<Words> words = client::split_directive("--slurm", text, warnings);
  if (!words) return fail("--slurm: {}", words.error().message);
  report_notes(warnings, {});
  words->erase(words->begin());
  for (const std::string& word : *words) {
    for (const Unfit& unfit : kUnfitOptions) {
      const bool by_letter = !unfit.letter.empty() && word.starts_with(unfit.letter);
      if (!by_letter && word.substr(0, word.find('=')) != unfit.name) continue;
      return fail("leave {} out of --slurm: {}", in_quotes(word), unfit.reason);
    }
  }
  return words;
}

Words joined(std::initializer_list<Words> parts) {
  Words all;
  for (const Words& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// sbatch takes its first operand for the script, and then reads no further option.
Result<void> check_only_options(const Words& options) {
  const Result<std::string> answer =
      ask(joined({{"sbatch", "--test-only"}, options, {"--version"}}), kEmptyScript);
  if (!answer) return pass_on(answer);
  if (answer->find(" to start at ") == std::string::npos) return {};
  return fail("it takes a word of them for a script, or an option lacks its value");
}

// Only a real request shows the time limit and memory that the site's rules leave a job. It is
// held, so it never runs.
Result<AllocationOffer> probe(const Words& options, const std::string& name) {
  constexpr Duration kCancelPatience = std::chrono::seconds{10};
  const Result<Estimate> size =
      ask(joined({{"sbatch", "--test-only"}, options}), kEmptyScript).and_then(parse_estimate);
  if (!size) return pass_on(size);
  const Result<JobReport> held =
      submit(joined({{"--hold"}, options}), kEmptyScript).and_then(describe_job);
  const Result<void> cancelled = cancel_all(name, kCancelPatience);
  if (!held) return pass_on(held);
  return cancelled.map([&] { return make_offer(*size, *held); });
}

Result<std::vector<AuthorityFile>> files_of(const wire::Authority& authority,
                                            const std::string& folder) {
  const Result<Words> names =
      authority.save(folder).and_then([&folder] { return os::list_directory(folder); });
  if (!names) return pass_on(names);
  std::vector<AuthorityFile> files;
  for (const std::string& name : *names) {
    Result<std::string> content = os::read_file(compose("{}/{}", folder, name));
    if (!content) return pass_on(content);
    files.push_back({name, std::move(*content)});
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return files;
}

}  // namespace

Result<Order> order_step(const std::string& job) {
  Result<Ticket> ticket = ticket_for_job({.cluster = new_cluster_name()}, job);
  if (ticket) return Order{.ticket = std::move(*ticket)};
  return fail(ticket.error().kind,
              "cannot use the nodes of Slurm job {}: {}; for a cluster on this host alone, use "
              "--nodes 1",
              job, ticket.error().message);
}

Result<Order> order_allocations(std::string_view options, std::uint32_t most, Duration idle_time) {
  const Result<Words> asked = split_options(std::string{options});
  if (!asked) return pass_on(asked);
  for (const char* command : {"sbatch", "scancel", "scontrol", "squeue"}) {
    if (const auto found = find_command(command); !found) return pass_on(found);
  }
  Order order{.ticket = {.cluster = new_cluster_name()}, .most = most, .idle_time = idle_time};
  // Of two settings the later wins.
  order.options = joined({{"--output=/dev/null", "--chdir=" + os::absolute_path(".").value_or("/")},
                          *asked,
                          {"--no-requeue", "--job-name=" + order.ticket.cluster}});
  Result<AllocationOffer> offer = check_only_options(*asked).and_then(
      [&order] { return probe(order.options, order.ticket.cluster); });
  if (!offer) {
    return fail(offer.error().kind, "Slurm refuses --slurm {}: {}", in_quotes(options),
                offer.error().message);
  }
  order.offer = std::move(*offer);
  return order;
}

Result<void> place_order(const Folder& folder, Order order, const Settings& settings,
                         const wire::Authority& authority, std::uint16_t port) {
  constexpr int kTimeoutsOfPatience = 4;
  Result<std::vector<AuthorityFile>> files = files_of(authority, folder.home_of("authority"));
  if (!files) return pass_on(files);
  Ticket& ticket = order.ticket;
  ticket.authority = std::move(*files);
  ticket.kill_grace = settings.kill_grace;
  ticket.patience = settings.node_timeout * kTimeoutsOfPatience;
  for (const std::string& host : joined({{wire::guess_public_host()}, wire::dialable_hosts()})) {
    const std::string address = wire::format_address({host, port});
    if (std::ranges::count(ticket.addresses, address) == 0) ticket.addresses.push_back(address);
  }
  return write_order(folder, order);
}

}  // namespace rota::cli::personal::slurm

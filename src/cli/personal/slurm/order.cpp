#include "cli/personal/slurm/order.h"

#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>

#include "cli/output.h"
#include "model/codec.h"
#include "model/limits.h"
#include "os/files.h"
#include "wire/private_file.h"

namespace rota::cli::personal::slurm {
namespace {

std::string order_file(const Folder& folder) { return folder.home_of(kBroker) + "/order"; }

Result<Ticket> parse_ticket(std::string_view digits) {
  constexpr int kBase = 16;
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    unsigned char byte = 0;
    std::from_chars(digits.data(), digits.data() + 2, byte, kBase);
    bytes += static_cast<char>(byte);
  }
  return codec::decode<Ticket>(bytes);
}

}  // namespace

std::string format_ticket(const Ticket& ticket) {
  std::string line;
  for (const char byte : codec::encode(ticket)) {
    line += compose("{:02x}", static_cast<unsigned char>(byte));
  }
  return line + '\n';
}

Result<Ticket> read_ticket(int descriptor) {
  std::string line;
  std::array<char, 4096> piece{};
  while (!line.ends_with('\n') && line.size() < kMaxMessageBytes) {
    const ssize_t size = ::read(descriptor, piece.data(), piece.size());
    if (size <= 0) return fail("the input holds no ticket; only `rota up` starts this program");
    line.append(piece.data(), static_cast<std::size_t>(size));
  }
  return parse_ticket(line);
}

Result<void> write_order(const Folder& folder, const Order& order) {
  return wire::make_private_folder(folder.home_of(kBroker)).and_then([&] {
    return wire::write_private_file(order_file(folder), codec::encode(order));
  });
}

Result<Order> read_order(const Folder& folder) {
  return os::read_file(order_file(folder)).and_then(codec::decode<Order>);
}

Result<void> withdraw_order(const Folder& folder, const Order& order) {
  constexpr Duration kEpilogPatience = std::chrono::seconds{30};
  const Ticket& ticket = order.ticket;
  const Result<void> gone = order.offer.renewed
                                ? cancel_all(ticket.cluster, ticket.kill_grace + kEpilogPatience)
                                : Result<void>{};
  if (!gone) {
    return fail(ErrorKind::Unavailable,
                "Slurm may still have jobs named {}: {}; when it answers, run `rota down --dir {}`",
                ticket.cluster, gone.error().message, folder.path);
  }
  ::unlink(order_file(folder).c_str());
  return {};
}

Result<void> withdraw_order(const Folder& folder) {
  const Result<Order> order = read_order(folder);
  return order ? withdraw_order(folder, *order) : Result<void>{};
}

int serve(const std::vector<std::string>& arguments) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  const std::string role = arguments.empty() ? "" : arguments.front();
  Result<void> served = fail("only `rota up` starts this program");
  if (role == "node") served = serve_as_node();
  if (role == "batch") served = serve_as_batch();
  if (role == "broker" && arguments.size() == 2) {
    served = serve_as_broker({os::parent_path(arguments.back())});
  }
  return served ? 0 : report(served.error());
}

}  // namespace rota::cli::personal::slurm

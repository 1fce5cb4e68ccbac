// `rota node apply`: a host's end of keeping the hosts alike. An update comes on stdin, and the
// receipt leaves on stdout.
#include <unistd.h>

#include "cli/machines/actions.h"
#include "cli/output.h"
#include "model/codec.h"
#include "os/descriptor.h"
#include "provision/hosts/this_host.h"

namespace rota::cli::node_actions {

int apply(const std::vector<std::string>& arguments) {
  if (!arguments.empty() || ::isatty(STDIN_FILENO) == 1)
    return report({"`rota boot serve` runs this on each host; it is not for people"}, kBadUsage);
  const Result<provision::UpdateReceipt> receipt =
      os::read_all(STDIN_FILENO)
          .and_then(codec::decode<provision::HostUpdate>)
          .and_then(provision::apply_on_this_host);
  if (!receipt) return report(receipt.error());
  print(codec::encode(*receipt));
  return 0;
}

}  // namespace rota::cli::node_actions

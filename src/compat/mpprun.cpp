#include "compat/mpprun.h"

#include "cli/run.h"

namespace rota::compat {
namespace {

class MpprunWording final : public cli::RunWording {
 public:
  std::string_view command() const override { return "mpprun"; }
  std::string note(std::string_view text) const override { return compose("mpprun: {}", text); }
};

}  // namespace

int mpprun(const std::vector<std::string>& arguments) {
  return cli::run_with(MpprunWording{}, arguments);
}

}  // namespace rota::compat

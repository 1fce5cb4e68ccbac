// The options of qsub, qalter and #PBS lines.
//
// They are only gathered here. PBS spreads one matter over several of them, as with `mem` for all
// of `nodes`, and some depend on the dialect, so pbs_translation.h gives them their meaning later.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/option_parser.h"

namespace rota::client {

struct PbsItem {
  std::string name;  // "-N", "-l walltime", "-W depend".
  std::string value;
  std::string place;  // "job.sh:3: ", or empty on a command line.
  int source = 0;
};

class PbsRequest {
 public:
  // A later source overrides an earlier one.
  void begin_source() { ++source_; }
  void set_place(std::string place) { place_ = std::move(place); }
  // The last of a name counts, but every -v does.
  void set(std::string name, std::string_view value);

  const std::vector<PbsItem>& items() const { return items_; }
  // Null if it was not given.
  const PbsItem* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }
  std::string_view value_of(std::string_view name) const;

 private:
  std::vector<PbsItem> items_;
  std::string place_;
  int source_ = 0;
};

// Those of both dialects. They write to `request`.
std::vector<Option> pbs_options(PbsRequest& request);

// `-l walltime = 10`, `-l mem=4 gb` and `-l nodes=2, mem=4gb`, with the corrected line.
Result<void> check_pbs_spacing(const std::vector<std::string>& words);

}  // namespace rota::client

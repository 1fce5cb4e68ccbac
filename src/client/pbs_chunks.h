// What `-l nodes=` and `-l select=` ask for. Every part of a Rota job is alike, so a list of unlike
// parts is refused.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"

namespace rota::client {

// What must be on one node.
struct PbsChunk {
  std::optional<std::uint32_t> cpus;
  std::optional<std::uint32_t> ranks;  // Lines in the node file.
  std::optional<std::uint32_t> threads;
  std::uint32_t gpus = 0;
  Mebibytes memory = 0;
  std::vector<std::string> features;

  bool operator==(const PbsChunk&) const = default;
};

struct PbsChunks {
  std::uint32_t count = 1;
  PbsChunk each;
  std::vector<std::string> hosts;
  bool exclusive = false;
  std::vector<std::string> idle_words;  // Accepted, but with no effect.
};

// 2:ppn=4:gpus=1:bigmem, n1:ppn=4+n2:ppn=4.
Result<PbsChunks> parse_pbs_nodes(std::string_view text);
// 2:ncpus=8:mpiprocs=4:mem=16gb, host=n1+host=n2.
Result<PbsChunks> parse_pbs_select(std::string_view text);
// One NAME=VALUE of a select, which may also stand alone in -l.
Result<void> add_to_chunk(PbsChunks& chunks, std::string_view name, std::string_view value);

}  // namespace rota::client

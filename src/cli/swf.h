// SwfLog: runs in the Standard Workload Format, which `rota simulate` and other simulators read.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/ledger.h"

namespace rota::cli {

// It holds every line until print(), since the format wants them in the order of submission.
class SwfLog {
 public:
  void set_machine(const std::vector<NodeCapacity>& nodes);
  void add(const LedgerEntry& entry);
  void print();

 private:
  // The format has numbers, from 1, where Rota has names. The header says which is which.
  class Numbering {
   public:
    // -1 for no name.
    std::int64_t of(const std::string& name);
    void print(std::string_view key) const;

   private:
    std::unordered_map<std::string, std::int64_t> numbers_;
    std::vector<std::string> names_;
  };

  struct Line {
    Time eligible{};
    std::array<std::int64_t, 13> fields{};  // The third to the fifteenth.
  };

  std::int64_t nodes_ = 0;
  std::int64_t cpus_ = 0;
  std::vector<Line> lines_;
  Numbering users_;
  Numbering projects_;
  Numbering applications_;
  Numbering queues_;
};

}  // namespace rota::cli

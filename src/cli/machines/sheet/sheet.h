// A list of machines, as a spreadsheet saves it.
#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "wire/machine_requests.h"

namespace rota::cli {

struct MachineSheet {
  std::vector<wire::MachineEdit> edits;
  std::vector<std::string> remarks;  // Of columns that were not read.
};

// "-" is standard input. An error names the line.
Result<MachineSheet> read_machine_sheet(const std::string& path);

}  // namespace rota::cli

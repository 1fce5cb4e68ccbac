#include "cli/machines/sheet/import.h"

#include "cli/confirm.h"
#include "cli/machines/edits.h"
#include "cli/machines/sheet/sheet.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace rota::cli {

int import_machines(const std::vector<std::string>& arguments) {
  bool json = false;
  bool yes = false;
  bool dry_run = false;
  const client::Command command{
      .name = "rota node import",
      .usage = "[OPTIONS] FILE.csv",
      .summary =
          "Adds or changes the machines in a spreadsheet's file, all of them or none. It needs a\n"
          "column of names, and reads mac, ip, bmc, class, image, disk, storage and roles.\n"
          "An empty cell changes nothing, and no machine is removed.",
      .options = {json_option(json),
                  yes_option(yes),
                  {"dry-run", 'n', "", "only say what would change", client::set_flag(dry_run)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() != 1)
    return report({"name one file, as in `rota node import nodes.csv`"}, kBadUsage);
  Result<MachineSheet> sheet = read_machine_sheet(line->operands.front());
  if (!sheet) return report(sheet.error());
  report_notes({}, sheet->remarks);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  return edit_and_report(*cluster, {std::move(sheet->edits), true, dry_run}, yes, json);
}

}  // namespace rota::cli

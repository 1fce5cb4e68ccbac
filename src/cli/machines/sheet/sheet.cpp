#include "cli/machines/sheet/sheet.h"

#include <algorithm>
#include <map>

#include "cli/machines/edits.h"
#include "cli/machines/sheet/headings.h"
#include "model/host_list.h"
#include "model/machine_text.h"
#include "model/text.h"
#include "sim/table_reader.h"

namespace rota::cli {
namespace {

constexpr std::size_t kMostTitleLines = 100;

using SheetColumns = std::map<SheetField, sim::Column>;

// One known word could be a title's.
std::optional<sim::Header> as_sheet_header(std::string_view line) {
  for (const char separator : std::string_view{",;\t|"}) {
    sim::Header header{line, separator};
    std::vector<SheetField> fields;
    for (const std::string& heading : header.headings()) fields.push_back(field_under(heading));
    std::erase(fields, SheetField::Unknown);
    if (fields.size() >= 2 && std::ranges::count(fields, SheetField::Name) > 0) return header;
  }
  return std::nullopt;
}

// Leaves `lines` at the header. An error repeats nothing of a file that may hold passwords.
Result<sim::Header> find_sheet_header(sim::LineReader& lines) {
  for (std::size_t passed = 0; passed < kMostTitleLines; ++passed) {
    const Result<bool> more = lines.advance();
    if (!more) return pass_on(more);
    if (!*more) break;
    if (std::optional<sim::Header> header = as_sheet_header(lines.line()))
      return std::move(*header);
  }
  return fail(
      "{} has no header that names two known columns; save it as CSV, with a first row "
      "such as name,mac,ip,bmc",
      lines.name());
}

Result<SheetColumns> find_columns(const sim::TableReader& table, MachineSheet& sheet) {
  const std::vector<std::string>& headings = table.header().headings();
  SheetColumns columns;
  std::vector<std::string> unread;
  for (std::size_t position = 0; position < headings.size(); ++position) {
    const std::string heading = in_quotes(headings[position]);
    const SheetField field = field_under(headings[position]);
    if (field == SheetField::Password) {
      return table.fail_here(
          compose("Rota stores no passwords; delete the column {}, and put them into the file that "
                  "[power] names as `passwords`, which is /etc/rota/bmc-passwords by default",
                  heading));
    }
    if (field == SheetField::Unknown) {
      if (!headings[position].empty()) unread.push_back(heading);
    } else if (const auto [other, is_first] = columns.emplace(field, sim::Column{position});
               !is_first) {
      return table.fail_here(compose("the columns {} and {} mean the same; rename or delete one",
                                     in_quotes(headings[other->second.position]), heading));
    }
  }
  if (!unread.empty()) {
    sheet.remarks.push_back(compose(
        "not read: {}; the columns are name, mac, ip, bmc, class, image, disk, storage and roles",
        join(unread, ", ")));
  }
  return columns;
}

class SheetRow {
 public:
  SheetRow(const sim::TableReader& table, const SheetColumns& columns)
      : table_(table), columns_(columns) {}

  Result<wire::MachineEdit> edit() const {
    const std::string name = cell(SheetField::Name).value_or("");
    if (name.empty()) return fail("the name is empty; fill it in or remove the row");
    if (parse_host_list(name) != std::vector{name})
      return fail("{} cannot name a host; give one name, as n1", in_quotes(name));
    MachineWishes wishes{.mac = cell(SheetField::Mac),
                         .ip = cell(SheetField::Ip),
                         .bmc = bmc(),
                         .node_class = cell(SheetField::Class),
                         .image = cell(SheetField::Image),
                         .disk = cell(SheetField::Disk),
                         .storage = cell(SheetField::Storage),
                         .roles = cell(SheetField::Roles)};
    if (wishes.mac && was_taken_for_a_number(*wishes.mac)) {
      return fail(
          "the spreadsheet made the number {} of a MAC address; format the column as text, "
          "and enter it again with colons",
          in_quotes(*wishes.mac));
    }
    if (wishes.mac) {
      if (const Result<std::string> one = parse_mac(*wishes.mac); !one) return pass_on(one);
    }
    if (wishes.ip) wishes.ip = wishes.ip->substr(0, wishes.ip->find('/', 1));
    return make_edits({name}, wishes).map([](auto edits) { return std::move(edits.front()); });
  }

 private:
  static bool was_taken_for_a_number(const std::string& mac) {
    return mac.find("E+") != std::string::npos || (mac.size() < 12 && parse_unsigned(mac));
  }

  std::optional<std::string> cell(SheetField field) const {
    const auto column = columns_.find(field);
    if (column == columns_.end()) return std::nullopt;
    std::string_view text = table_.cell(column->second);
    // The two ways to keep a spreadsheet from making a number of it.
    if (text.size() > 2 && text.starts_with("=\"") && text.ends_with('"'))
      text = text.substr(2, text.size() - 3);
    if (text.starts_with('\'')) text.remove_prefix(1);
    const std::string word = lower_case(text);
    for (const std::string_view nothing : {"", "-", "n/a", "#n/a", "na", "none", "null"}) {
      if (word == nothing) return std::nullopt;
    }
    return std::string{text};
  }

  std::optional<std::string> bmc() const {
    std::optional<std::string> text = cell(SheetField::Bmc);
    if (!text) return text;
    if (text->find("://") == std::string::npos) {
      const std::string& heading =
          table_.header().headings()[columns_.at(SheetField::Bmc).position];
      const char* usual = lower_case(heading).starts_with("redfish") ? "redfish" : "ipmi";
      text->insert(0, cell(SheetField::BmcProtocol).value_or(usual) + "://");
    }
    const std::optional<std::string> user = cell(SheetField::BmcUser);
    if (user && text->find('@') == std::string::npos)
      text->insert(text->find("://") + 3, *user + '@');
    return text;
  }

  const sim::TableReader& table_;
  const SheetColumns& columns_;
};

}  // namespace

Result<MachineSheet> read_machine_sheet(const std::string& path) {
  Result<sim::LineReader> lines = sim::LineReader::open(path);
  if (!lines) return pass_on(lines);
  Result<sim::Header> header = find_sheet_header(*lines);
  if (!header) return pass_on(header);
  sim::TableReader table{*lines, std::move(*header)};
  MachineSheet sheet;
  const Result<SheetColumns> columns = find_columns(table, sheet);
  if (!columns) return pass_on(columns);

  std::map<std::string, std::size_t> first_lines;
  const Result<void> read = table.for_each_row([&]() -> Result<void> {
    Result<wire::MachineEdit> edit = check_machine_count(sheet.edits.size() + 1).and_then([&] {
      return SheetRow{table, *columns}.edit();
    });
    if (!edit) return table.fail_here(edit.error().message);
    if (const auto [first, is_new] = first_lines.emplace(edit->name, table.line_number());
        !is_new) {
      return table.fail_here(
          compose("{} is on line {} too; keep one of the rows", edit->name, first->second));
    }
    sheet.edits.push_back(std::move(*edit));
    return {};
  });
  if (!read) return pass_on(read);
  if (sheet.edits.empty()) return fail("{} has no machines under its header", lines->name());
  return sheet;
}

}  // namespace rota::cli

// Prints records as they come: as `qstat -f` does, in Torque's XML, or in PBS Pro's JSON or DSV.
#pragma once

#include <string>
#include <string_view>

#include "client/option_parser.h"
#include "compat/pbs_status/record.h"
#include "model/cluster_view.h"

namespace rota::compat::pbs_status {

enum class RecordFormat : std::uint8_t { Text, Xml, Json, Dsv };

struct RecordStyle {
  RecordFormat format = RecordFormat::Text;
  bool unwrapped = false;
  std::string delimiter = "|";
};
// -F and -D.
client::Option format_option(RecordStyle& style);
client::Option delimiter_option(RecordStyle& style);

// What the formats call one kind of record.
struct Subject {
  std::string_view heading;  // Comes before the name in text.
  std::string_view dsv_heading;
  std::string_view element;
  std::string_view name_element;
  std::string_view json_key;
  std::string_view indent = "    ";
};
inline constexpr Subject kJobs{"Job Id: ", "Job Id: ", "Job", "Job_Id", "Jobs"};
inline constexpr Subject kQueues{"Queue: ", "Queue: ", "Queue", "name", "Queue"};
inline constexpr Subject kServers{"Server: ", "Server: ", "Server", "name", "Server"};
inline constexpr Subject kNodes{"", "Name=", "Node", "name", "nodes", "     "};

class RecordPrinter {
 public:
  RecordPrinter(const ClusterView& cluster, const Subject& subject, RecordStyle style)
      : cluster_(cluster), subject_(subject), style_(std::move(style)) {}

  void print(const Record& record);
  // Ends the document. A listing that was cut short must not call it, so that it does not parse.
  void finish();
  bool has_printed() const { return has_printed_; }

 private:
  void print_opening() const;
  std::string as_text(const Record& record) const;
  std::string as_dsv(const Record& record) const;

  const ClusterView& cluster_;
  Subject subject_;
  RecordStyle style_;
  bool has_printed_ = false;
};

}  // namespace rota::compat::pbs_status

#include "cli/chart/chart_json.h"

#include "cli/json_text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

class ChartWriter {
 public:
  explicit ChartWriter(ChartForm form) : brief_(form == ChartForm::Brief) {}

  std::string write(const Chart& chart) && {
    json_ += '{';
    text("cluster", chart.cluster);
    time("now", chart.now);
    time("from", chart.range.begin);
    time("until", chart.range.end);
    member("truncated") += chart.truncated ? "true" : "false";
    member("unplanned") += std::to_string(chart.unplanned);
    member("later") += std::to_string(chart.later);
    list("nodes", chart.nodes);
    list("jobs", chart.jobs);
    list("reservations", chart.reservations);
    list("outages", chart.outages);
    json_ += '}';
    return std::move(json_);
  }

 private:
  void separate() {
    if (json_.back() != '{' && json_.back() != '[') json_ += ',';
  }
  std::string& member(std::string_view name) {
    separate();
    return json_.append(1, '"').append(name).append("\":");
  }
  void null(std::string_view name) {
    if (!brief_) member(name) += "null";
  }
  void text(std::string_view name, std::string_view value) {
    value.empty() ? null(name) : append_json_text(member(name), value);
  }
  void thousandths(std::int64_t value) {
    json_ += value % 1000 == 0 ? std::to_string(value / 1000)
                               : compose("{}", static_cast<double>(value) / 1000);
  }
  void time(std::string_view name, std::optional<Time> value) {
    if (!value || *value <= kAllTime.begin || *value >= kNever) return null(name);
    member(name);
    brief_ ? thousandths(value->time_since_epoch().count())
           : append_json_text(json_, format_rfc3339(*value));
  }
  void interval(Interval value) {
    time("start", value.begin);
    time("end", value.end);
  }
  // The caller closes it.
  void open_rows(RowRange rows) {
    separate();
    json_.append(1, '[').append(std::to_string(rows.first));
    json_.append(1, ',').append(std::to_string(rows.count));
  }
  void nodes(const std::vector<RowRange>& ranges) {
    member("nodes") += '[';
    for (const RowRange rows : ranges) {
      open_rows(rows);
      json_ += ']';
    }
    json_ += ']';
  }

  // With an object on each line.
  template <typename Item>
  void list(std::string_view name, const std::vector<Item>& items) {
    member(name) += '[';
    for (const Item& item : items) {
      separate();
      json_ += "\n{";
      describe(item);
      json_ += '}';
    }
    json_ += ']';
  }

  void describe(const NodeFact& node) {
    text("name", node.name);
    member("cpus") += std::to_string(node.cpus);
    text("state", node_state_name(node.state));
    text("reason", node.reason);
  }

  void describe(const ChartJob& job) {
    static const JobName kNobody;
    const JobName& name = job.name ? *job.name : kNobody;
    if (!brief_) {
      std::int64_t millicpus = 0;
      for (const ChartPlace& place : job.places) millicpus += place.millicpus * place.rows.count;
      member("id") += job.name ? std::to_string(number(name.id)) : "null";
      member("mine") += name.mine ? "true" : "false";
      member("cpus") += std::to_string((millicpus + 999) / 1000);
    }
    text("label", name.label);
    text("name", name.name);
    text("user", name.user);
    text("queue", name.queue);
    text("project", name.project);
    text("state", chart_state(job));
    time("submit", job.name ? std::optional{name.submitted} : std::nullopt);
    interval(job.time);
    time("promised", job.promised);
    member("places") += '[';
    for (const ChartPlace& place : job.places) {
      open_rows(place.rows);
      for (const std::int64_t value : {place.first_millicpu, place.millicpus}) {
        json_ += ',';
        thousandths(value);
      }
      json_ += ']';
    }
    json_ += ']';
  }

  void describe(const ChartReservation& reservation) {
    text("name", reservation.name);
    text("kind", reservation.kind);
    text("owner", reservation.owner);
    interval(reservation.time);
    nodes(reservation.rows);
  }

  void describe(const Outage& outage) {
    text("state", node_state_name(outage.state));
    text("reason", outage.reason);
    interval(outage.time);
    nodes(outage.rows);
  }

  bool brief_;
  std::string json_;
};

}  // namespace

std::string chart_json(const Chart& chart, ChartForm form) {
  return ChartWriter{form}.write(chart);
}

}  // namespace rota::cli

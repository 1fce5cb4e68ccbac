#include "cli/tools/simulate_page.h"

#include "cli/chart/chart_json.h"
#include "cli/json_text.h"
#include "cli/output.h"
#include "model/text.h"
#include "model/time_text.h"
#include "web/embedded.h"

namespace rota::cli {
namespace {

constexpr std::string_view kContentMark = "<!--CONTENT-->";

// With no `<` in it, no text of a trace can end the element or begin another.
void append_data(std::string& page, std::string_view id, std::string_view json) {
  page += compose(R"(<script type="application/json" id="{}">)", id);
  for (const char letter : json) {
    letter == '<' ? page.append("\\u003c") : page.append(1, letter);
  }
  page += "</script>\n";
}

std::string files_json() {
  std::string json = "{";
  for (const web::EmbeddedFile& file : web::report_files()) {
    if (json.size() > 1) json += ',';
    append_json_text(json, file.name);
    json += ':';
    append_json_text(json, file.bytes);
  }
  return json + '}';
}

Chart chart_of(const sim::Trace& trace, const Trial& trial, sim::Sketch sketch) {
  const bool truncated = sketch.truncated();
  PlanFacts facts = std::move(sketch).finish(trial.replayed);
  const Interval range = facts.whole;
  Chart chart = lay_out(std::move(facts), range);
  chart.now.reset();
  chart.truncated = chart.truncated || truncated;
  if (chart.truncated) {
    const Duration shift = trace.origin.value_or(Time{}).time_since_epoch();
    const Duration reached = range.end - shift - trace.jobs.front().submit;
    remark(compose("rota: the report's diagram holds {} of the {}; for later ones add --skip {}",
                   chart.jobs.size(), counted(std::ssize(trace.jobs), "job"),
                   format_duration(std::chrono::floor<std::chrono::hours>(reached))));
  }
  return chart;
}

std::string report_json(const std::string& trace_path, const sim::Trace& trace,
                        const std::vector<Trial>& trials, sim::Sketch sketch) {
  std::string json = R"({"trace":)";
  append_json_text(
      json, trace_path == "-" ? "standard input" : trace_path.substr(trace_path.rfind('/') + 1));
  std::vector<std::string> others;
  for (std::size_t place = 0; place + 1 < trials.size(); ++place) {
    others.push_back(compose(R"({{"policy":"{}","summary":{}}})", trials[place].title,
                             summary_json(trace, trials[place])));
  }
  json += compose(R"(,"dated":{},"policy":"{}","summary":{},"others":[{}],"plan":)", sketch.dated(),
                  trials.back().title, summary_json(trace, trials.back()), join(others, ","));
  json += chart_json(chart_of(trace, trials.back(), std::move(sketch)), ChartForm::Brief);
  return json += '}';
}

}  // namespace

std::string report_page(const std::string& trace_path, const sim::Trace& trace,
                        const std::vector<Trial>& trials, sim::Sketch sketch) {
  const std::string_view frame =
      web::find_embedded(web::report_files(), "report/report.html").value();
  const std::size_t mark = frame.find(kContentMark);
  ROTA_ASSERT(mark != std::string_view::npos);
  std::string page{frame.substr(0, mark)};
  append_data(page, "files", files_json());
  append_data(page, "report", report_json(trace_path, trace, trials, std::move(sketch)));
  page += compose("<script>{}</script>",
                  web::find_embedded(web::report_files(), "report/loader.js").value());
  return page.append(frame.substr(mark + kContentMark.size()));
}

}  // namespace rota::cli

#include "cli/chart/chart_text.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cli/chart/grid.h"
#include "cli/chart/time_axis.h"
#include "cli/job_text.h"
#include "cli/table.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

// Not x and z, which stand for nodes that are out of work.
constexpr std::string_view kJobLetters = "ABCDEFGHJKLMNPQRSTUVWY";
constexpr std::array<std::string_view, 5> kJobHues{"6", "2", "5", "4", "3"};
constexpr std::string_view kFaint = "2";
constexpr std::string_view kBold = "1";
constexpr std::size_t kMostNotes = 6;  // For reservations, and again for outages.
constexpr std::size_t kMarkColumns = 10;

struct Glyph {
  std::string text = " ";
  std::string code;  // For ChartStyle::painted().
};
using Glyphs = std::vector<Glyph>;

Glyph fill_of(const ChartStyle& style, GridCell::Kind kind, Tenure tenure, bool sparse) {
  const auto glyph = [&style](std::string_view rich, std::string_view ascii,
                              std::string_view code) {
    return Glyph{std::string{style.sign(rich, ascii)}, std::string{code}};
  };
  switch (kind) {
    case GridCell::Kind::Idle: return {};
    case GridCell::Kind::Reserved: return glyph("╱", "/", "33");
    case GridCell::Kind::Out: return sparse ? glyph("·", "'", "31") : glyph("×", "x", "31");
    case GridCell::Kind::Asleep: return glyph("z", "z", kFaint);
    case GridCell::Kind::Job: break;
  }
  if (sparse) return glyph("▂", "_", "");
  if (tenure == Tenure::Ended) return glyph("░", ".", "");
  return tenure == Tenure::Running ? glyph("█", "#", "") : glyph("▒", "=", "");
}

std::string padded(std::string text, std::size_t columns) {
  return text.append(columns - std::min(columns, text_width(text)), ' ');
}

class ChartPrinter {
 public:
  ChartPrinter(const Chart& chart, const std::vector<bool>& selected, const ChartStyle& style)
      : chart_(chart), selected_(selected), style_(style), now_(chart.now.value_or(Time{})) {
    // The labels' width follows from the lines, which do not depend on the columns.
    const std::vector<bool> none(chart.jobs.size());
    for (const GridLine& line : cut_into_cells(chart, none, 1, style.lines).lines)
      margin_ = std::max(margin_, text_width(row_label(line.rows)) + 1);
    grid_ = cut_into_cells(chart, selected.empty() ? none : selected, style.width - margin_ - 3,
                           style.lines);
    if (now_ >= chart.range.begin && now_ < chart.range.end) now_column_ = grid_.column_of(now_);
    give_letters();
  }

  std::string print() && {
    add_axis();
    for (const GridLine& line : grid_.lines) add_nodes(line);
    add_border(style_.sign("└", "+"), style_.sign("┘", "+"), style_.sign("┴", "+"), rule());
    add_promises();
    add_signs();
    add_jobs();
    add_notes();
    return std::move(text_);
  }

 private:
  bool stands_out(std::size_t job) const {
    return selected_.empty() ? chart_.jobs[job].name.has_value() : selected_[job];
  }

  // To jobs that wait or run before those that ended, the viewer's first, and then the largest.
  void give_letters() {
    std::vector<std::size_t> cells(chart_.jobs.size());
    for (const GridLine& line : grid_.lines) {
      for (const GridCell& cell : line.cells) {
        if (cell.kind == GridCell::Kind::Job) ++cells[cell.job];
      }
    }
    for (std::size_t job = 0; job < cells.size(); ++job) {
      if (stands_out(job)) listed_.push_back(job);
    }
    std::ranges::stable_sort(listed_, std::greater{}, [&](std::size_t job) {
      const ChartJob& drawn = chart_.jobs[job];
      return std::tuple{drawn.tenure != Tenure::Ended, drawn.name->mine, cells[job]};
    });
    unlisted_ = listed_.size() - std::min(listed_.size(), kJobLetters.size());
    listed_.resize(listed_.size() - unlisted_);
    std::ranges::sort(listed_);
    for (std::size_t place = 0; place < listed_.size(); ++place) letters_[listed_[place]] = place;
  }

  std::string_view hue_of(std::size_t job) const {
    const auto letter = letters_.find(job);
    return kJobHues.at((letter != letters_.end() ? letter->second : job) % kJobHues.size());
  }
  Glyph letter_of(std::size_t job) const {
    return {std::string(1, kJobLetters[letters_.at(job)]), compose("30;4{}", hue_of(job))};
  }

  std::string row_label(RowRange rows) const {
    const std::size_t room = style_.width / 4;
    const std::string& first = chart_.nodes[rows.first].name;
    if (rows.count == 1) return style_.fitted(first, room);
    const std::string all = node_list({rows});
    const std::string& last = chart_.nodes[rows.first + rows.count - 1].name;
    return style_.fitted(all.size() <= room ? all : compose("{}..{}", first, last), room);
  }

  std::string node_list(const std::vector<RowRange>& ranges) const {
    std::vector<std::string> names;
    for (const RowRange rows : ranges) {
      for (std::uint32_t row = rows.first; row < rows.first + rows.count; ++row)
        names.push_back(chart_.nodes[row].name);
    }
    return format_host_list(names);
  }

  void add_line(std::string line) {
    line.erase(line.find_last_not_of(' ') + 1);
    text_ += line + '\n';
  }

  // Neighbours of one colour share its sequences.
  std::string joined(const Glyphs& glyphs) const {
    std::string line;
    for (auto next = glyphs.begin(); next != glyphs.end();) {
      const std::string& code = next->code;
      std::string run;
      for (; next != glyphs.end() && next->code == code; ++next) run += next->text;
      line += style_.painted(run, code);
    }
    return line;
  }

  // The line of the present has a column of its own, so that it hides nothing.
  std::ptrdiff_t on_screen(std::ptrdiff_t column) const {
    return column + (now_column_ && column >= *now_column_ ? 1 : 0);
  }
  Glyphs blank_line() const { return Glyphs(static_cast<std::size_t>(on_screen(grid_.columns))); }
  Glyphs rule() const {
    return {static_cast<std::size_t>(grid_.columns),
            Glyph{std::string{style_.sign("─", "-")}, std::string{kFaint}}};
  }

  void add_framed(const std::string& label, std::string_view left, std::string_view right,
                  std::string_view present, Glyphs glyphs) {
    if (now_column_)
      glyphs.insert(glyphs.begin() + *now_column_, {std::string{present}, std::string{kBold}});
    add_line(padded(label, margin_) + style_.painted(left, kFaint) + joined(glyphs) +
             style_.painted(right, kFaint));
  }
  void add_border(std::string_view left, std::string_view right, std::string_view present,
                  Glyphs glyphs) {
    add_framed("", left, right, present, std::move(glyphs));
  }

  // If it fits there, with a blank to each side.
  static bool write_label(Glyphs& line, std::ptrdiff_t at, std::string_view label,
                          std::string_view code) {
    const std::ptrdiff_t end = at + std::ssize(label);
    if (at < 0 || end > std::ssize(line) ||
        !std::all_of(line.begin() + std::max<std::ptrdiff_t>(at - 1, 0),
                     line.begin() + std::min(end + 1, std::ssize(line)),
                     [](const Glyph& glyph) { return glyph.text == " "; }))
      return false;
    std::ranges::transform(label, line.begin() + at, [code](char letter) {
      return Glyph{std::string(1, letter), std::string{code}};
    });
    return true;
  }

  void add_axis() {
    Glyphs labels = blank_line();
    Glyphs ticks = rule();
    if (now_column_) {
      write_label(labels, std::clamp<std::ptrdiff_t>(*now_column_ - 1, 0, std::ssize(labels) - 3),
                  "now", kBold);
    }
    for (const TimeMark& mark : time_marks(chart_.range, grid_.step * kMarkColumns)) {
      const std::ptrdiff_t column = grid_.column_of(mark.at);
      if (column >= 0 && write_label(labels, on_screen(column), mark.label, ""))
        ticks[static_cast<std::size_t>(column)].text = style_.sign("┴", "+");
    }
    add_line(std::string(margin_ + 1, ' ') + joined(labels));
    add_border(style_.sign("┌", "+"), style_.sign("┐", "+"), style_.sign("┬", "+"),
               std::move(ticks));
  }

  void add_nodes(const GridLine& line) {
    Glyphs glyphs;
    const GridCell* before = nullptr;
    for (const GridCell& cell : line.cells) {
      const bool is_job = cell.kind == GridCell::Kind::Job;
      const Tenure tenure = is_job ? chart_.jobs[cell.job].tenure : Tenure{};
      Glyph glyph = fill_of(style_, cell.kind, tenure, cell.sparse);
      if (is_job) {
        const bool opens =
            before == nullptr || before->kind != cell.kind || before->job != cell.job;
        glyph.code = stands_out(cell.job) ? compose("3{}", hue_of(cell.job)) : std::string{kFaint};
        if (opens && letters_.contains(cell.job)) glyph = letter_of(cell.job);
      }
      signs_.insert(glyph.text);
      glyphs.push_back(std::move(glyph));
      before = &cell;
    }
    const std::string_view bar = style_.sign("│", "|");
    add_framed(line.opens_rows ? row_label(line.rows) : "", bar, bar, bar, std::move(glyphs));
  }

  // Each waiting job's letter stands under the latest time at which it will start.
  void add_promises() {
    std::vector<Glyphs> lines;
    for (const std::size_t job : listed_) {
      const ChartJob& drawn = chart_.jobs[job];
      if (drawn.tenure != Tenure::Planned || !drawn.promised) continue;
      const std::ptrdiff_t column = grid_.column_of(*drawn.promised);
      if (column < 0 || column >= grid_.columns) continue;
      const auto at = static_cast<std::size_t>(on_screen(column));
      auto line =
          std::ranges::find_if(lines, [at](const Glyphs& other) { return other[at].text == " "; });
      if (line == lines.end()) line = lines.insert(line, blank_line());
      (*line)[at] = letter_of(job);
    }
    constexpr std::size_t kMostLines = 3;
    for (std::size_t place = 0; place < std::min(lines.size(), kMostLines); ++place)
      add_line(padded(place == 0 ? "promised" : "", margin_ + 1) + joined(lines[place]));
  }

  void add_signs() {
    using Kind = GridCell::Kind;
    std::string line;
    std::size_t used = 0;
    const auto add = [&](Kind kind, Tenure tenure, bool sparse, std::string_view meaning) {
      const Glyph glyph = fill_of(style_, kind, tenure, sparse);
      if (!signs_.contains(glyph.text)) return;
      if (used + meaning.size() + 2 > style_.width) {
        add_line(std::exchange(line, {}));
        used = 0;
      }
      line += compose("{} {}   ", style_.painted(glyph.text, glyph.code), meaning);
      used += meaning.size() + 5;
    };
    add_line("");
    add(Kind::Job, Tenure::Ended, false, "ended");
    add(Kind::Job, Tenure::Running, false, "running");
    add(Kind::Job, Tenure::Planned, false, "planned");
    add(Kind::Job, {}, true, "less than half in use");
    add(Kind::Reserved, {}, false, "reserved");
    add(Kind::Out, {}, false, "out of service");
    add(Kind::Out, {}, true, "some out of service");
    add(Kind::Asleep, {}, false, "asleep");
    if (!line.empty()) add_line(line);
    if (chart_.jobs.empty()) add_line("No job runs or is planned in this time.");
  }

  std::string moment(Time time) const {
    return time_cell(std::chrono::ceil<std::chrono::seconds>(time), now_);
  }

  std::vector<std::string> job_cells(const ChartJob& job) const {
    std::set<std::uint32_t> rows;
    for (const ChartPlace& place : job.places) {
      for (std::uint32_t row = 0; row < place.rows.count; ++row)
        rows.insert(place.rows.first + row);
    }
    return {
        job.name->label,
        job.tenure == Tenure::Planned ? moment(job.time.begin) : time_cell(job.time.begin, now_),
        time_cell(job.promised, now_),
        std::string{chart_state(job)},
        style_.fitted(job.name->user, 12),
        std::to_string(rows.size()),
        job.name->name};
  }

  // A narrow terminal loses the last columns.
  void add_jobs() {
    if (listed_.empty()) return;
    std::vector<std::vector<std::string>> table{
        {"JOB", "START", "PROMISED", "STATE", "USER", "NODES", "NAME"}};
    for (const std::size_t job : listed_) table.push_back(job_cells(chart_.jobs[job]));
    std::vector<std::size_t> widths(table.front().size());
    for (const std::vector<std::string>& cells : table) {
      for (std::size_t column = 0; column + 1 < cells.size(); ++column)
        widths[column] = std::max(widths[column], text_width(cells[column]));
    }
    add_line("");
    for (std::size_t row = 0; row < table.size(); ++row) {
      std::string line;
      for (std::size_t column = 0; column < widths.size(); ++column)
        line += padded(table[row][column], widths[column]) + "  ";
      line = style_.fitted(trim(line), style_.width - 3);
      add_line(row == 0 ? "   " + style_.painted(line, kBold)
                        : compose("{}  {}", joined({letter_of(listed_[row - 1])}), line));
    }
  }

  std::string span_text(Interval time) const {
    std::string text;
    if (time.begin > kAllTime.begin) text += " from " + time_cell(time.begin, now_);
    if (time.end < kNever) text += " until " + time_cell(time.end, now_);
    return text;
  }

  std::vector<std::string> reservation_notes() const {
    std::vector<std::string> notes;
    std::set<std::string> standing;
    for (const ChartReservation& booked : chart_.reservations) {
      if (booked.kind == "standing" &&
          !standing.insert(booked.name + node_list(booked.rows)).second)
        continue;
      notes.push_back(compose("{}: {}{}{}{}", node_list(booked.rows),
                              booked.kind == "maintenance" ? "maintenance" : "reserved",
                              booked.name.empty() ? "" : " as " + booked.name,
                              span_text(booked.time),
                              booked.kind == "standing" ? ", and again each week" : ""));
    }
    return notes;
  }

  std::vector<std::string> outage_notes() const {
    std::map<std::pair<NodeState, std::string>, std::vector<RowRange>> alike;
    for (const Outage& outage : chart_.outages)
      std::ranges::copy(outage.rows, std::back_inserter(alike[{outage.state, outage.reason}]));
    std::vector<std::string> notes;
    for (auto& [what, rows] : alike) {
      std::ranges::sort(rows, {}, &RowRange::first);
      notes.push_back(compose("{}: {}{}", node_list(rows), node_state_name(what.first),
                              what.second.empty() ? "" : compose(" ({})", what.second)));
    }
    return notes;
  }

  void add_notes() {
    std::vector<std::string> notes;
    const auto add_some = [&notes](std::vector<std::string> more, std::string_view command) {
      if (more.size() > kMostNotes) {
        more[kMostNotes - 1] =
            compose("... and {} more; see `{}`", more.size() - kMostNotes + 1, command);
        more.resize(kMostNotes);
      }
      std::ranges::move(more, std::back_inserter(notes));
    };
    const auto add_count = [&notes](std::uint64_t count, std::string_view what) {
      if (count > 0)
        notes.push_back(compose("{}: {}", what, counted(static_cast<std::int64_t>(count), "job")));
    };
    add_some(reservation_notes(), "rota reserve");
    add_some(outage_notes(), "rota nodes");
    add_count(unlisted_, "Drawn without a letter");
    add_count(chart_.later, "Planned for later");
    add_count(chart_.unplanned, "Waiting with no place in the plan");
    if (chart_.truncated) notes.emplace_back("Too much to draw it all; narrow --from and --until");
    if (!notes.empty()) add_line("");
    for (const std::string& note : notes) add_line(style_.fitted(note, style_.width));
  }

  const Chart& chart_;
  const std::vector<bool>& selected_;
  const ChartStyle& style_;
  Time now_;
  std::size_t margin_ = std::string_view{"promised"}.size();
  Grid grid_;
  std::optional<std::ptrdiff_t> now_column_;
  std::vector<std::size_t> listed_;             // The jobs that have letters, in their order.
  std::map<std::size_t, std::size_t> letters_;  // The other way round.
  std::size_t unlisted_ = 0;
  std::set<std::string> signs_;  // Those that the diagram has.
  std::string text_;
};

}  // namespace

std::string chart_text(const Chart& chart, const std::vector<bool>& selected,
                       const ChartStyle& style) {
  return ChartPrinter{chart, selected, style}.print();
}

}  // namespace rota::cli

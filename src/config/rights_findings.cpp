// Findings about [[rights]]. Who is in a Unix group is not known here, so a user is taken to be in
// just those groups that name them.
#include <algorithm>
#include <functional>
#include <set>

#include "config/reviewer.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config {
namespace {

WeekHours hours_less(const WeekHours& hours, const WeekHours& taken) {
  return intersected(hours, inverted(taken));
}

// The longest unbroken stretch of `allowed` that has any of `own` in it.
Duration longest_stretch_through(const WeekHours& allowed, const WeekHours& own) {
  const auto touches = [&own](const WeekSpan& span) { return !intersected({span}, own).empty(); };
  if (allowed.empty()) return Duration::zero();
  const bool wraps = allowed.front().begin == 0 && allowed.back().end == kWeekSeconds &&
                     (touches(allowed.front()) || touches(allowed.back()));
  WeekHours kept = allowed;
  std::erase_if(kept, [&](const WeekSpan& span) {
    const bool at_an_end = span.begin == 0 || span.end == kWeekSeconds;
    return !touches(span) && !(wraps && at_an_end);
  });
  return longest_stretch(kept);
}

class RightsReview {
 public:
  explicit RightsReview(Reviewer& reviewer) : reviewer_(reviewer), settings_(reviewer.settings) {
    for (const UserGroup& group : settings_.groups) groups_[group.name] = &group;
    for (std::size_t index = 0; index < settings_.rights.size(); ++index) enter(index);
    for (auto& [who, holder] : holders_) rank(holder);
  }

  void run() {
    const bool any_reserves = std::ranges::any_of(
        settings_.rights, [](const Right& right) { return right.reserve.has_value(); });
    for (const auto& [who, holder] : holders_) {
      const std::vector<const Holder*> chain = chain_of(who);
      const WeekHours overruled = overruled_hours(who);
      for (const Entry& entry : holder.entries) {
        if (is_shadowed(entry, overruled)) continue;
        check_lengths(entry, chain);
        if (entry.right->max_reservations.value_or(0) > 0 && !any_reserves) {
          reviewer_.warn(entry.path + ".max_reservations",
                         "no entry allows a reservation; add reserve = true, or remove this line");
        }
      }
      check_gaps(who, chain);
    }
  }

 private:
  struct Entry {
    const Right* right = nullptr;
    std::string path;
    WeekHours in_force;  // As far as the entries of its `who` decide.
  };
  // The entries of one `who`.
  struct Holder {
    std::vector<Entry> entries;
    WeekHours covered;
  };

  void enter(std::size_t index) {
    const Right& right = settings_.rights[index];
    const std::string path = compose("rights.{}", index);
    const std::string& here = settings_.cluster_name;
    if (!right.clusters.empty() && std::ranges::count(right.clusters, here) == 0) {
      reviewer_.note(path + ".cluster",
                     compose("these rights are for {}, so they do not hold on this cluster, {}; if "
                             "they should, add its name",
                             join(right.clusters, ", "), here));
      return;
    }
    names_this_cluster_ = names_this_cluster_ || !right.clusters.empty();
    if (!holders_.contains(right.who) && is_group(right.who)) group_order_.push_back(right.who);
    holders_[right.who].entries.push_back({&right, path});
  }

  static void rank(Holder& holder) {
    std::ranges::stable_sort(holder.entries, {}, [](const Entry& entry) {
      return std::pair{entry.right->during.empty(), entry.right->clusters.empty()};
    });
    for (Entry& entry : holder.entries) {
      const WeekHours hours = entry.right->during.empty() ? whole_week() : entry.right->hours;
      entry.in_force = hours_less(hours, holder.covered);
      holder.covered = united(holder.covered, hours);
    }
  }

  bool is_group(const std::string& who) const {
    return who.starts_with('@') || groups_.contains(who);
  }

  // The holders whose entries may bind `who`, the strongest first.
  std::vector<const Holder*> chain_of(const std::string& who) const {
    std::vector<const Holder*> chain;
    const auto add = [&](const std::string& name) {
      if (holders_.contains(name)) chain.push_back(&holders_.at(name));
    };
    if (!is_group(who)) add(who);
    for (const std::string& name : group_order_) {
      const auto group = groups_.find(name);
      if (name == who ||
          (group != groups_.end() && std::ranges::count(group->second->members, who) > 0)) {
        add(name);
      }
    }
    if (who != "*") add("*");
    return chain;
  }

  // When every member of `who` is under a stronger entry.
  WeekHours overruled_hours(const std::string& who) const {
    const auto group = groups_.find(who);
    if (!is_group(who) || (group != groups_.end() && group->second->members.empty())) return {};
    WeekHours all = whole_week();
    for (const std::string& member :
         group != groups_.end() ? group->second->members : std::vector{who}) {
      WeekHours taken;
      for (const Holder* holder : chain_of(member)) {
        if (holder == &holders_.at(who)) break;
        taken = united(taken, holder->covered);
      }
      all = intersected(all, taken);
      if (all.empty()) break;
    }
    return all;
  }

  bool is_shadowed(const Entry& entry, const WeekHours& overruled) {
    const Right& right = *entry.right;
    if (!hours_less(entry.in_force, overruled).empty()) return false;
    if (right.max_running || right.max_queued || right.max_reservations) return true;
    // What another cluster would make of it is not known.
    if (right.clusters.size() != 1 && names_this_cluster_) return true;
    const char* why = "each member has rights of their own, or of a group further up";
    if (entry.in_force.empty()) {
      why = right.during.empty() ? "the entries with `during` fill the whole week"
                                 : "the entries above already cover these hours";
    }
    reviewer_.warn(entry.path,
                   compose("these rights of {} never hold, since {}; remove them", right.who, why));
    return true;
  }

  // When the entry in force passes `test`, which gets null for none.
  static WeekHours hours_when(const std::vector<const Holder*>& chain,
                              const std::function<bool(const Right*)>& test) {
    WeekHours found;
    WeekHours open = whole_week();
    for (const Holder* holder : chain) {
      for (const Entry& entry : holder->entries) {
        if (test(entry.right)) found = united(found, intersected(entry.in_force, open));
      }
      open = hours_less(open, holder->covered);
    }
    return test(nullptr) ? united(found, open) : found;
  }

  void check_lengths(const Entry& entry, const std::vector<const Holder*>& chain) {
    for (const bool reserving : {false, true}) {
      const auto allowance = [reserving](const Right* right) -> std::optional<Allowance> {
        if (reserving) return right != nullptr ? right->reserve : std::nullopt;
        return right != nullptr ? right->jobs : Allowance{};
      };
      const std::optional<Allowance> own = allowance(entry.right);
      if (!own || !own->max_time || own->max_nodes == 0) continue;
      const Duration length = *own->max_time;
      const WeekHours allowed = hours_when(chain, [&](const Right* right) {
        const std::optional<Allowance> other = allowance(right);
        return other && other->max_nodes != 0 && other->max_time.value_or(length) >= length;
      });
      const Duration longest = longest_stretch_through(allowed, entry.in_force);
      if (longest >= length) continue;
      reviewer_.warn(
          entry.path + (reserving ? ".reserve.max_time" : ".max_time"),
          compose(
              R"(no {} of {} can last {}, since the hours that allow it last {} at most; write )"
              R"(max_time = "{}", or widen those hours)",
              reserving ? "reservation" : "job", entry.right->who, format_duration(length),
              format_duration(longest), format_duration(longest)));
    }
  }

  void check_gaps(const std::string& who, const std::vector<const Holder*>& chain) {
    const std::vector<Entry>& entries = holders_.at(who).entries;
    const auto limiting = std::ranges::find_if(
        entries, [](const Entry& entry) { return entry.right->jobs != Allowance{}; });
    const WeekHours gaps = hours_when(chain, [](const Right* right) { return right == nullptr; });
    if (limiting == entries.end() || gaps.empty()) return;
    reviewer_.note(limiting->path,
                   compose("no rights hold for {} during {}, so their jobs are then unlimited; to "
                           "limit them, add an entry with no `during`",
                           who, format_week_hours(gaps)));
  }

  Reviewer& reviewer_;
  const Settings& settings_;
  std::map<std::string, const UserGroup*> groups_;
  std::map<std::string, Holder> holders_;
  std::vector<std::string> group_order_;  // By their first entries.
  bool names_this_cluster_ = false;       // Whether any entry does.
};

}  // namespace

void review_rights(Reviewer& reviewer) { RightsReview{reviewer}.run(); }

}  // namespace rota::config

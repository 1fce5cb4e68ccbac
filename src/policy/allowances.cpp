#include "policy/allowances.h"

#include <algorithm>

#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::policy {
namespace {

// The person's entries, each before those that it beats.
std::vector<const Right*> entries_for(const Settings& settings, const Person& person) {
  std::vector<const Right*> entries;
  std::vector<std::string_view> whos;
  for (const Right& right : settings.rights) {
    const bool here =
        right.clusters.empty() || std::ranges::count(right.clusters, settings.cluster_name) > 0;
    if (!here || !is_meant(settings, right.who, person)) continue;
    entries.push_back(&right);
    whos.emplace_back(right.who);
  }
  std::ranges::stable_sort(entries, {}, [&](const Right* right) {
    const bool own = right->who == person.name && find_group(settings, right->who) == nullptr;
    return std::tuple{!own, right->who == "*", std::ranges::find(whos, right->who) - whos.begin(),
                      right->during.empty(), right->clusters.empty()};
  });
  return entries;
}

bool allows_nodes(const Allowance& allowance, std::int64_t nodes) {
  return nodes <= allowance.max_nodes.value_or(kMaxCount);
}

bool allows_wish(const Allowance& allowance, const Wish& wish) {
  return allows_nodes(allowance, wish.nodes) && wish.time <= allowance.max_time.value_or(wish.time);
}

std::string describe_wish(const Wish& wish) {
  return compose("{} for {}", counted(wish.nodes, "node"), format_duration(wish.time));
}

std::string describe_allowance(const Allowance& allowance) {
  if (allowance.max_nodes == 0) return "nothing";
  return compose("{} for {}",
                 allowance.max_nodes ? counted(*allowance.max_nodes, "node") : "any nodes",
                 allowance.max_time ? format_duration(*allowance.max_time) : "any time");
}

// What the rights allow for one purpose, in each part of the week.
class Offering {
 public:
  void add(const RightInForce& in_force, const Allowance& allowance, std::string citation) {
    parts_.push_back({in_force, allowance, std::move(citation)});
  }

  Terms terms(const Wish& wish) const {
    Terms terms;
    for (const Part& part : parts_) {
      if (part.in_force.hours.empty() || !allows_wish(part.allowance, wish)) continue;
      terms.hours = united(terms.hours, part.in_force.hours);
      if (const std::optional<std::int32_t> most = part.allowance.max_nodes) {
        terms.max_nodes = terms.max_nodes == 0 ? *most : std::min(*most, terms.max_nodes);
      }
    }
    return terms;
  }

  Failure refuse(std::string_view what, const Wish& wish) const {
    std::vector<std::string> rules;
    std::vector<std::string> cures;
    for (const Part& part : parts_) {
      const RightInForce& in_force = part.in_force;
      if (in_force.hours.empty()) continue;
      const std::string when = in_force.hours == whole_week()
                                   ? ""
                                   : compose(" on {}", format_week_hours(in_force.hours));
      const std::string whose =
          in_force.right == nullptr ? "" : compose(" by the rights of {}", in_force.right->who);
      rules.push_back(
          compose("{}{}{}{}", describe_allowance(part.allowance), when, whose, part.citation));
      const std::string cure = nearest_within(part.allowance, wish);
      if (!cure.empty() && std::ranges::count(cures, cure) == 0) cures.push_back(cure);
    }
    return fail(ErrorKind::Denied, "{} of {} is more than you may have: {}. {}", what,
                describe_wish(wish), join(rules, ", or "),
                cures.empty() ? "Ask an admin" : "Use " + join(cures, ", or "));
  }

 private:
  struct Part {
    RightInForce in_force;
    Allowance allowance;
    std::string citation;
  };

  std::string nearest_within(const Allowance& allowance, const Wish& wish) const {
    Wish nearest{std::min<std::int64_t>(wish.nodes, allowance.max_nodes.value_or(kMaxCount)),
                 std::min(wish.time, allowance.max_time.value_or(wish.time))};
    if (nearest.nodes == 0) return {};
    nearest.time = std::min(nearest.time, longest_stretch(terms(nearest).hours));
    std::vector<std::string> options;
    if (nearest.nodes < wish.nodes) options.push_back(wish.node_options.text(nearest.nodes));
    if (nearest.time < wish.time)
      options.push_back(compose("{} {}", wish.time_option, format_duration(nearest.time)));
    return join(options, " ");
  }

  std::vector<Part> parts_;
};

}  // namespace

std::vector<RightInForce> rights_of(const Settings& settings, const Person& person) {
  std::vector<RightInForce> rights;
  WeekHours left = whole_week();
  for (const Right* right : entries_for(settings, person)) {
    WeekHours hours = right->during.empty() ? left : intersected(left, right->hours);
    if (hours.empty()) continue;
    left = intersected(left, inverted(hours));
    rights.push_back({right, std::move(hours)});
  }
  if (!left.empty()) rights.push_back({nullptr, std::move(left)});
  return rights;
}

std::string path_of(const Settings& settings, const Right& right) {
  return compose("rights.{}", &right - settings.rights.data());
}

const Right* right_with(const Settings& settings, const Person& person,
                        std::optional<std::int32_t> Right::*key) {
  const auto has_key = [key](const Right& right) { return (right.*key).has_value(); };
  if (std::ranges::none_of(settings.rights, has_key)) return nullptr;
  for (const Right* right : entries_for(settings, person)) {
    if (has_key(*right)) return right;
  }
  return nullptr;
}

Duration longest_everywhere(const std::vector<RightInForce>& rights, std::int64_t nodes) {
  Duration longest = kMaxDuration;
  WeekHours hours;
  for (const RightInForce& in_force : rights) {
    const Allowance allowance = in_force.right != nullptr ? in_force.right->jobs : Allowance{};
    if (!allows_nodes(allowance, nodes)) continue;
    longest = std::min(longest, allowance.max_time.value_or(longest));
    hours = united(hours, in_force.hours);
  }
  return hours.empty() ? longest : std::min(longest, longest_stretch(hours));
}

Result<Terms> terms_for_job(const Settings& settings, const Person& person, const Wish& wish,
                            const WeekHours& hours) {
  Offering offering;
  for (RightInForce& in_force : rights_of(settings, person)) {
    const Right* right = in_force.right;
    in_force.hours = intersected(in_force.hours, hours);
    offering.add(in_force, right != nullptr ? right->jobs : Allowance{},
                 right != nullptr ? cite(settings, path_of(settings, *right)) : "");
  }
  Terms terms = offering.terms(wish);
  if (longest_stretch(terms.hours) < wish.time) return offering.refuse("a job", wish);
  if (terms.hours == whole_week()) terms.hours.clear();
  return terms;
}

Result<WeekHours> hours_for_reservation(const Settings& settings, const Person& person, bool admin,
                                        const Wish& wish) {
  const Allowance nothing{.max_nodes = 0};
  const std::vector<RightInForce> rights = rights_of(settings, person);
  if (!admin && rights.front().right == nullptr) {
    return fail(
        ErrorKind::Denied,
        "no entry of [[rights]] lets {} reserve nodes; ask an admin to reserve them with --for {}",
        printable(person.name), printable(person.name));
  }
  Offering offering;
  for (const RightInForce& in_force : rights) {
    if (const Right* right = in_force.right) {
      offering.add(in_force, right->reserve.value_or(nothing),
                   cite(settings, path_of(settings, *right) + ".reserve"));
    } else {
      offering.add(in_force, admin ? Allowance{} : nothing, "");
    }
  }
  WeekHours hours = offering.terms(wish).hours;
  if (longest_stretch(hours) < wish.time) return offering.refuse("a reservation", wish);
  return hours;
}

}  // namespace rota::policy

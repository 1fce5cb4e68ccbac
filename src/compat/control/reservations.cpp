// `scontrol show`, `create` and `delete` for reservations.
#include <algorithm>
#include <array>
#include <map>

#include "cli/output.h"
#include "client/option_values.h"
#include "compat/control/commands.h"
#include "compat/control/record.h"
#include "compat/slurm_nodes.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::compat::control {
namespace {

constexpr Keyword kReservationName{"ReservationName", 3};

Record reservation_record(const ReservationView& view, std::int64_t cpus, Time now) {
  const Reservation& reservation = view.reservation;
  std::vector<std::string> users{reservation.owner.name};
  std::vector<std::string> groups;
  for (const std::string& name : reservation.users) {
    if (name.starts_with('@')) {
      groups.push_back(name.substr(1));
    } else if (name != reservation.owner.name) {
      users.push_back(name);
    }
  }
  const Interval next = view.next;
  const auto stamp = [](Time time) { return time < kNever ? slurm_time(time) : "Unknown"; };
  Record record;
  record.add("ReservationName={} StartTime={} EndTime={} Duration={}", reservation.name,
             stamp(next.begin), stamp(next.end), slurm_clock(next.end - next.begin));
  record.add(
      "Nodes={} NodeCnt={} CoreCnt={} Features=(null) PartitionName=(null) Flags={}{}SPEC_NODES",
      format_host_list(view.node_names), view.node_names.size(), cpus,
      reservation.maintenance ? "MAINT," : "", reservation.hours.empty() ? "" : "WEEKLY,");
  record.add("TRES=cpu={}", cpus);
  record.add(
      "Users={} Groups={} Accounts=(null) Licenses=(null) State={} BurstBuffer=(null) Watts=n/a",
      join(users, ","), or_null(join(groups, ",")), next.begin <= now ? "ACTIVE" : "INACTIVE");
  record.add("MaxStartDelay=(null)");
  if (!reservation.reason.empty()) record.add("Comment={}", reservation.reason);
  return record;
}

struct Booking {
  ReservationOrder order;
  bool all_nodes = false;
  bool overlap = false;
};

Result<void> book_flags(Booking& booking, std::string_view list) {
  for (const std::string_view flag : split(list, ',')) {
    if (Keyword{"MAINTENANCE", 2}.matches(flag)) {
      booking.order.maintenance = true;
    } else if (Keyword{"IGNORE_JOBS", 1}.matches(flag)) {
      booking.order.force = true;
    } else if (Keyword{"OVERLAP", 1}.matches(flag)) {
      booking.overlap = true;
    } else if (!Keyword{"STATIC_ALLOC", 2}.matches(flag) &&
               !Keyword{"SPEC_NODES", 2}.matches(flag)) {
      return fail(
          "Rota does not support {}; it has MAINT, IGNORE_JOBS, OVERLAP and STATIC_ALLOC, "
          "and `rota reserve --every` for one that repeats",
          in_quotes(flag));
    }
  }
  return {};
}

Result<void> book_people(Booking& booking, std::string_view list, std::string_view mark) {
  for (const std::string_view name : split(list, ',')) {
    if (name.starts_with('-')) return fail("nobody can be kept out; list those who may use it");
    booking.order.users.push_back(compose("{}{}", mark, name));
  }
  return {};
}

Result<void> book_time(std::optional<Time>& time, std::string_view text) {
  return parse_time(lower_case(text).starts_with("now") ? lower_case(text) : text, wall_clock())
      .map([&time](Time parsed) { time = parsed; });
}

struct ReservationKey {
  Keyword word;
  Result<void> (*apply)(Booking&, std::string_view) = nullptr;
};

constexpr std::string_view kWholeNodesOnly = "a reservation has whole nodes; use Nodes or NodeCnt";

// clang-format off
constexpr auto kReservationKeys = std::to_array<ReservationKey>({
    {kReservationName, [](Booking& booking, std::string_view text) {
       return client::set_text(booking.order.name)(text); }},
    {{"Comment", 3}, [](Booking& booking, std::string_view text) {
       return client::set_text(booking.order.reason)(text); }},
    {{"Duration", 1}, [](Booking& booking, std::string_view text) {
       return client::set_parsed(booking.order.length, client::parse_time_limit)(text); }},
    {{"EndTime", 1}, [](Booking& booking, std::string_view text) {
       return book_time(booking.order.end, text); }},
    {{"Features", 2}, [](Booking& booking, std::string_view text) {
       return client::set_parsed(booking.order.features, client::parse_constraint)(text); }},
    {{"Flags", 2}, book_flags},
    {{"Groups", 1}, [](Booking& booking, std::string_view text) {
       return book_people(booking, text, "@"); }},
    {{"Nodes", 4}, [](Booking& booking, std::string_view text) {
       booking.all_nodes = upper_case(text) == "ALL";
       return client::set_parsed(booking.order.named_nodes, parse_host_list)(text); }},
    {{"NodeCnt", 5}, [](Booking& booking, std::string_view text) {
       return client::parse_count(text).map([&](auto count) { booking.order.node_count = count; }); }},
    {{"StartTime", 1}, [](Booking& booking, std::string_view text) {
       return book_time(booking.order.begin, text); }},
    {{"Users", 1}, [](Booking& booking, std::string_view text) {
       return book_people(booking, text, ""); }},
    {{"Accounts", 1, "name the people with Users and Groups"}},
    {{"BurstBuffer", 2, kWholeNodesOnly}},
    {{"CoreCnt", 3, kWholeNodesOnly}},
    {{"Licenses", 1, kWholeNodesOnly}},
    {{"MaxStartDelay", 1, "jobs name it with --reservation"}},
    {{"PartitionName", 1, "use Nodes or Features"}},
    {{"TRES", 1, kWholeNodesOnly}},
    {{"Watts", 1, kWholeNodesOnly}},
});
// clang-format on

// Also `reservation Key=Value...`, where the first word has no value.
Result<Booking> read_booking(Words words) {
  const bool bare = kReservationName.matches(words.front());
  const Result<std::vector<Assignment>> assignments = read_assignments(words.subspan(bare ? 1 : 0));
  if (!assignments) return pass_on(assignments);
  const auto names = [](const Assignment& given) { return kReservationName.matches(given.key); };
  if (!bare && std::ranges::none_of(*assignments, names)) {
    return fail(
        "Rota's scontrol creates only reservations; queues are in the configuration, and "
        "`rota node add` adds nodes");
  }
  Booking booking;
  for (const Assignment& given : *assignments) {
    const ReservationKey* key = find_row(kReservationKeys, given.key);
    if (key == nullptr) {
      return fail("Unknown parameter {}{}", in_quotes(given.key),
                  nearest_keyword(given.key, reservation_keywords()));
    }
    if (key->apply == nullptr) return key->word.refusal();
    const Result<void> applied =
        check_plain(given).and_then([&] { return key->apply(booking, given.value); });
    if (!applied) return bad_value(given, applied.error());
  }
  if (booking.overlap && !booking.order.maintenance)
    return fail("only maintenance may overlap another reservation; add MAINT, or drop OVERLAP");
  return booking;
}

Result<wire::ReservationList> send_booking(Booking booking) {
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return pass_on(cluster);
  if (booking.all_nodes) {
    const Result<std::vector<NodeView>> nodes = cluster->nodes();
    if (!nodes) return pass_on(nodes);
    booking.order.named_nodes.clear();
    for (const NodeView& node : *nodes) booking.order.named_nodes.push_back(node.name);
  }
  booking.order.key = client::random_key();
  return cluster->call<wire::ReservationList>(std::move(booking.order));
}

}  // namespace

std::vector<Keyword> reservation_keywords() { return keywords_of(kReservationKeys); }

int show_reservations(const Manner& manner, const std::string& name) {
  Result<client::Connection> cluster = client::Connection::open();
  const Result<ClusterSurvey> survey = cluster ? survey_cluster(*cluster) : pass_on(cluster);
  if (!survey) return report_call(manner, "slurm_load_reservations", survey.error());
  std::map<std::string_view, std::int32_t> cpus_by_node;
  for (const NodeView& node : survey->nodes) cpus_by_node[node.name] = node.total.cpus;
  bool any = false;
  for (const ReservationView& view : survey->reservations) {
    if (!name.empty() && view.reservation.name != name) continue;
    std::int64_t cpus = 0;
    for (const std::string& node : view.node_names) cpus += cpus_by_node[node];
    reservation_record(view, cpus, wall_clock()).print(manner.one_line);
    any = true;
  }
  if (!any && !name.empty()) return report_absent(manner, "Reservation", name);
  if (!any && !manner.quiet) cli::print_line("No reservations in the system");
  return 0;
}

int create_reservation(const Manner& manner, Words words) {
  Result<Booking> booking = read_booking(words);
  if (!booking) return report_mistake(booking.error().message);
  const Result<wire::ReservationList> made = send_booking(std::move(*booking));
  if (!made) return report_call(manner, "slurm_create_reservation", made.error());
  cli::report_notes({}, made->remarks, "scontrol");
  for (const ReservationView& view : made->reservations)
    cli::print_line("Reservation created: " + printable(view.reservation.name));
  return 0;
}

int delete_reservation(const Manner& manner, Words words) {
  const Result<std::vector<Assignment>> given = read_assignments(words);
  if (!given || given->size() != 1 || !kReservationName.matches(given->front().key)) {
    return report_mistake(
        "Rota's scontrol deletes only reservations, as in `scontrol delete Reservation=NAME`; "
        "queues are in the configuration, and `rota node remove` removes nodes");
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report_call(manner, "slurm_delete_reservation", cluster.error());
  const auto done = cluster->call<wire::ReservationList>(
      wire::ReservationsRequest{.cancel = {given->front().value}});
  return done ? 0 : report_call(manner, "slurm_delete_reservation", done.error());
}

}  // namespace rota::compat::control

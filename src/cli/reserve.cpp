// `rota reserve`: makes, lists and cancels reservations.
#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "client/connection.h"
#include "client/option_values.h"
#include "model/codec.h"
#include "model/host_list.h"
#include "model/plan_facts.h"
#include "model/text.h"

namespace rota::cli {
namespace {

Json reservation_json(const ReservationView& view, const std::vector<std::string>* remarks) {
  const Reservation& reservation = view.reservation;
  const auto bounded = [](Time time) {
    return time_or_null(time < kNever ? std::optional{time} : std::nullopt);
  };
  Json json;
  json["name"] = reservation.name;
  json["kind"] = kind_of_reservation(reservation);
  json["owner"] = reservation.owner.name;
  json["users"] = reservation.users;
  json["usable"] = view.usable;
  json["nodes"] = view.node_names;
  json["begin"] = bounded(reservation.span.begin);
  json["end"] = bounded(reservation.span.end);
  json["every"] = reservation.hours.empty() ? Json() : Json(format_week_hours(reservation.hours));
  json["next_begin"] = bounded(view.next.begin);
  json["next_end"] = bounded(view.next.end);
  json["reason"] = text_or_null(reservation.reason);
  if (remarks != nullptr) json["remarks"] = *remarks;
  return json;
}

int list_reservations(const std::vector<ReservationView>& views, bool json) {
  Table table{{{"NAME"}, {"KIND"}, {"FOR"}, {"NODES"}, {"BEGIN"}, {"END"}, {"EVERY"}, {"REASON"}}};
  std::vector<std::string> objects;
  const auto stamp = [](Time time) { return time < kNever ? local_timestamp(time, ' ') : "-"; };
  for (const ReservationView& view : views) {
    const Reservation& reservation = view.reservation;
    objects.push_back(text_of(reservation_json(view, nullptr)));
    table.add_row(
        {reservation.name, kind_of_reservation(reservation),
         reservation.users.empty() ? reservation.owner.name : join(reservation.users, ","),
         format_host_list(view.node_names), stamp(view.next.begin), stamp(view.next.end),
         reservation.hours.empty() ? "" : format_week_hours(reservation.hours),
         reservation.reason});
  }
  if (json) {
    print_json_list(objects);
  } else if (table.empty()) {
    remark("There are no reservations. `rota reserve -N 2 -b 14:00 -t 1h` makes one.");
  } else {
    table.print();
  }
  return 0;
}

// "n[1-2] from 14:00 today until 15:00 today".
std::string nodes_and_times(const ReservationView& view) {
  const Reservation& reservation = view.reservation;
  const Time now = wall_clock();
  const auto said = [now](Time time) {
    return format_local(std::chrono::floor<std::chrono::seconds>(time), now);
  };
  const std::string window =
      compose("from {} until {}", view.next.begin <= now ? "now" : said(view.next.begin),
              said(view.next.end));
  const std::string when =
      reservation.hours.empty()
          ? window
          : compose("every {}, next {}", format_week_hours(reservation.hours), window);
  return compose("{} {}", format_host_list(view.node_names), when);
}

std::string reserved_sentence(const ReservationView& view) {
  if (view.reservation.maintenance) {
    return compose(
        "Reserved {} for maintenance. Only admins' jobs with --reservation {} run there.",
        nodes_and_times(view), view.reservation.name);
  }
  return compose("Reserved {}. Jobs use them with --reservation {}.", nodes_and_times(view),
                 view.reservation.name);
}

// With --json a refusal is an answer like any other.
int test_reservation(client::Connection& cluster, ReservationOrder order, bool json) {
  const auto quote = cluster.call<ReservationQuote>(ReservationTrial{std::move(order)});
  if (!quote) return report(quote.error());
  const std::optional<ReservationView>& granted = quote->granted;
  if (json) {
    Json answer;
    answer["granted"] = granted.has_value();
    answer["reservation"] = granted ? reservation_json(*granted, nullptr) : Json();
    answer["reason"] = text_or_null(quote->refusal);
    answer["earliest"] = time_or_null(granted ? granted->next.begin : quote->nearest);
    answer["remarks"] = quote->remarks;
    print_line(text_of(answer));
    return 0;
  }
  if (!granted) return report({quote->refusal, ErrorKind::WrongState});
  report_notes({}, quote->remarks);
  print_line(printable(compose("It would reserve {}.", nodes_and_times(*granted))));
  return 0;
}

int make_reservation(client::Connection& cluster, ReservationOrder order, bool json) {
  order.key = client::random_key();
  const auto made = cluster.call<wire::ReservationList>(std::move(order));
  if (!made) return report(made.error());
  report_notes({}, made->remarks);
  for (const ReservationView& view : made->reservations) {
    print_line(json ? text_of(reservation_json(view, &made->remarks))
                    : printable(reserved_sentence(view)));
  }
  return 0;
}

int cancel_reservations(client::Connection& cluster, const std::vector<std::string>& names,
                        bool json) {
  const auto done = cluster.call<wire::ReservationList>(wire::ReservationsRequest{.cancel = names})
                        .map([](const auto& /*list*/) {});
  if (json) print_line(outcome_json(done));
  if (!done) return report(done.error());
  if (!json) print_line(printable(compose("Cancelled {}.", join(names, ", "))));
  return 0;
}

std::vector<client::Option> order_options(ReservationOrder& order) {
  const auto time = [](std::string_view text) { return parse_time(text, wall_clock()); };
  const auto count = [](std::string_view text) { return client::parse_count(text); };
  return {
      {"nodes", 'N', "COUNT", "how many whole nodes", client::set_parsed(order.node_count, count)},
      {"nodelist", 'w', "HOSTS", "nodes that it must have: n[1-4]",
       client::set_parsed(order.named_nodes, parse_host_list)},
      {"constraint", 'C', "FEATURES", "nodes with these features",
       client::set_parsed(order.features, client::parse_constraint)},
      {"begin", 'b', "WHEN", "from: 14:00, now+2h, 2027-01-03T09:00; else when free",
       client::set_parsed(order.begin, time)},
      {"start", 0, "WHEN", "", client::set_parsed(order.begin, time)},
      {"at", 0, "WHEN", "", client::set_parsed(order.begin, time)},
      {"time", 't', "TIME", "for how long: 45m, 2h, 1d",
       client::set_parsed(order.length, client::parse_time_limit)},
      {"name", 'J', "NAME", "its name; by default yours and a number",
       client::set_text(order.name)},
      {"for", 0, "PEOPLE", "others who may use it: ann,students,@physics,*",
       client::add_words(order.users)},
      {"reason", 0, "TEXT", "a note that everybody sees", client::set_text(order.reason)},
      {"every", 0, "HOURS", "admins: each week, as in \"Mon-Fri 09:00-10:00\"",
       client::set_parsed(order.hours, parse_week_hours)},
      {"maintenance", 0, "", "admins: keep jobs off the nodes, by default all",
       client::set_flag(order.maintenance)},
      {"force", 0, "", "admins: break the promises that it lists", client::set_flag(order.force)}};
}

}  // namespace

int reserve(const std::vector<std::string>& arguments) {
  ReservationOrder order;
  std::optional<std::string> until;
  std::vector<std::string> cancelled;
  bool test = false;
  bool json = false;
  client::Command command{.name = "rota reserve",
                          .usage = "[OPTIONS]",
                          .summary =
                              "Books whole nodes for a set time, within your rights. With no "
                              "options it lists the\nreservations.",
                          .options = order_options(order),
                          .operands = client::Operands::None};
  command.options.insert(
      command.options.end(),
      {{"until", 0, "WHEN", "its end, in place of -t", client::set_text(until)},
       client::added_in(
           2, {"test", 0, "", "only say whether it would be granted", client::set_flag(test)}),
       {"cancel", 0, "NAME", "give a reservation up", client::add_words(cancelled)},
       {"list", 0, "", "", client::no_effect()},
       json_option(json)});
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (until) {
    // 16:00 is the first after the beginning.
    const bool relative = until->starts_with("now");
    const Result<Time> end =
        parse_time(*until, relative ? wall_clock() : order.begin.value_or(wall_clock()));
    if (!end) return report({"--until: " + end.error().message}, kBadUsage);
    order.end = *end;
  }
  const bool orders = codec::encode(order) != codec::encode(ReservationOrder{});
  if (orders && !cancelled.empty())
    return report({"--cancel takes only names; cancel first, and then reserve"}, kBadUsage);
  if (test && !orders)
    return report({"--test needs a reservation to try, such as -N 2 -b 14:00 -t 1h"}, kBadUsage);

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  if (test) return test_reservation(*cluster, std::move(order), json);
  if (orders) return make_reservation(*cluster, std::move(order), json);
  if (!cancelled.empty()) return cancel_reservations(*cluster, cancelled, json);
  const auto list = cluster->call<wire::ReservationList>(wire::ReservationsRequest{});
  return list ? list_reservations(list->reservations, json) : report(list.error());
}

}  // namespace rota::cli

// Reservation: named nodes that are kept for some people's jobs at set times.
#pragma once

#include <string>
#include <vector>

#include "model/job.h"
#include "model/week_hours.h"

namespace rota {

struct Reservation {
  std::string name;
  User owner;
  std::vector<std::string> users;  // A list of people who may use it beside the owner.
  Interval span;                   // A standing one may end at kNever.
  WeekHours hours;                 // If it is a standing one: its part of `span`.
  bool maintenance = false;        // It may overlap others, and only admins' jobs run in it.
  std::vector<NodeId> nodes;       // Sorted.
  std::string reason;
  std::string key;  // The client's, so that a repeated request makes no second one.

  ROTA_FIELDS(name, owner, users, span, hours, maintenance, nodes, reason, key)
};

struct ReservationOrder {
  std::string key;
  std::string name;           // Empty lets the cluster choose.
  std::optional<Time> begin;  // Empty is as soon as it can be.
  std::optional<Time> end;    // At most one of this and the next.
  std::optional<Duration> length;
  WeekHours hours;
  std::uint32_t node_count = 0;  // With no names either, maintenance takes all and others one.
  std::vector<std::string> named_nodes;
  std::vector<std::vector<std::string>> features;
  std::vector<std::string> users;
  bool maintenance = false;
  std::string reason;
  bool force = false;  // An admin's: break promises if need be.

  ROTA_FIELDS(key, name, begin, end, length, hours, node_count, named_nodes, features, users,
              maintenance, reason, force)
};

struct ReservationView {
  Reservation reservation;
  std::vector<std::string> node_names;
  Interval next;        // The window that is open, or the next.
  bool usable = false;  // By the caller.

  ROTA_FIELDS(reservation, node_names, next, usable)
};

// Asks what would come of an order. It is a request of its own, because an older controller would
// pass over a flag and book. Answered by a ReservationQuote.
struct ReservationTrial {
  ReservationOrder order;

  ROTA_FIELDS(order)
};

struct ReservationQuote {
  std::optional<ReservationView> granted;
  std::string refusal;          // Otherwise, why not.
  std::optional<Time> nearest;  // And the nearest beginning that is free, if that is the trouble.
  std::vector<std::string> remarks;

  ROTA_FIELDS(granted, refusal, nearest, remarks)
};

}  // namespace rota

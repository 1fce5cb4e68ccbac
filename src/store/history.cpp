#include "store/history.h"

#include <algorithm>
#include <limits>

#include "model/job_filter.h"
#include "model/text.h"
#include "store/columns.h"

namespace rota::store {
namespace {

using Ids = std::vector<std::int64_t>;

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

Result<void> add_tasks(Database& database, const JobRef& ref, Ids& ids) {
  if (ref.tasks && ref.tasks->empty()) return {};
  const std::int64_t first = ref.tasks ? ref.tasks->front() : 0;
  const std::int64_t last = ref.tasks ? ref.tasks->back() : kHighest;
  return database.for_each(
      "SELECT id, task FROM jobs WHERE array = ?1 AND task BETWEEN ?2 AND ?3",
      {column(ref.id), first, last}, [&](Row row) {
        if (!ref.tasks || ref.tasks->contains(static_cast<std::uint32_t>(row.integer(1)))) {
          ids.push_back(row.integer(0));
        }
        return Next::Continue;
      });
}

// Text that the blob of every match holds. Looking for it is far cheaper than decoding the record.
std::string_view telltale(const JobFilter& filter) {
  if (filter.names.size() == 1) return filter.names.front();
  if (filter.users.size() == 1 && !parse_unsigned(filter.users.front()))
    return filter.users.front();
  if (filter.queues.size() == 1) return filter.queues.front();
  return "";
}

// Gathers matches from the highest id down.
class Search {
 public:
  Search(Database& database, const JobQuery& query, UserId caller)
      : database_(database), query_(query), caller_(caller) {}

  Result<void> run() {
    if (!query_.filter.refs.empty()) return by_refs();
    if (query_.ended_since) return by_end(*query_.ended_since);
    return look_between(kLowest, kHighest);
  }

  std::vector<Job> take() {
    std::reverse(found_.begin(), found_.end());
    return std::move(found_);
  }

 private:
  bool full() const { return query_.newest != 0 && found_.size() >= query_.newest; }

  Result<void> by_refs() {
    Ids ids;
    for (const JobRef& ref : query_.filter.refs) {
      ids.push_back(column(ref.id));
      if (query_.without_tasks && !ref.tasks) continue;
      if (auto added = add_tasks(database_, ref, ids); !added) return added;
    }
    return look_at(std::move(ids));
  }

  Result<void> by_end(Time since) {
    Ids ids;
    const auto add = [&ids](Row row) {
      ids.push_back(row.integer(0));
      return Next::Continue;
    };
    return database_.for_each("SELECT id FROM jobs WHERE ended >= ?1", {column(since)}, add)
        .and_then([&] { return look_at(std::move(ids)); });
  }

  // One query for each run of consecutive ids.
  Result<void> look_at(Ids ids) {
    std::sort(ids.begin(), ids.end());
    while (!ids.empty() && !full()) {
      const std::int64_t last = ids.back();
      std::int64_t first = last;
      for (; !ids.empty() && (ids.back() == first || ids.back() + 1 == first); ids.pop_back()) {
        first = ids.back();
      }
      if (auto looked = look_between(first, last); !looked) return looked;
    }
    return {};
  }

  Result<void> look_between(std::int64_t first, std::int64_t last) {
    const bool with_tasks = !query_.without_tasks || !query_.filter.refs.empty();
    return for_each_record<Job>(
        database_,
        "SELECT id, record FROM jobs NOT INDEXED WHERE id BETWEEN ?1 AND ?2 AND ended >= ?3 "
        "AND submitted <= ?4 AND (NOT ?5 OR owner = ?6) AND (?7 OR array IS NULL) "
        "AND instr(record, ?8) ORDER BY id DESC",
        {first, last, query_.ended_since ? column(*query_.ended_since) : kLowest,
         column(query_.submitted_until.value_or(kNever)), query_.filter.mine ? 1 : 0,
         column(caller_), with_tasks ? 1 : 0, telltale(query_.filter)},
        [this](std::int64_t /*id*/, Job job) {
          if (matches(query_.filter, job, caller_)) found_.push_back(std::move(job));
          return full() ? Next::Stop : Next::Continue;
        });
  }

  Database& database_;
  const JobQuery& query_;
  UserId caller_;
  std::vector<Job> found_;
};

}  // namespace

Result<std::vector<Job>> search_history(Database& database, const JobQuery& query, UserId caller) {
  Search search{database, query, caller};
  const Result<void> done = database.read([&search] { return search.run(); });
  if (!done) return pass_on(done);
  return search.take();
}

}  // namespace rota::store

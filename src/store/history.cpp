#include "store/history.h"

#include <algorithm>
#include <limits>

#include "model/history_filter.h"
#include "model/text.h"
#include "store/columns.h"

namespace rota::store {
namespace {

using Ids = std::vector<std::int64_t>;

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

// What one piece may cost: rows passed over in a table or an index, and records decoded.
constexpr std::int64_t kMostRows = 8192;
constexpr std::size_t kMostDecoded = 1024;
constexpr std::size_t kStepsLikeOneJob = 4;

constexpr std::string_view kMatches =
    "SELECT id, record FROM jobs NOT INDEXED WHERE id BETWEEN ?1 AND ?2 AND ended >= ?3 "
    "AND submitted <= ?4 AND (NOT ?5 OR owner = ?6) AND (?7 OR array IS NULL) "
    "AND (?8 IS NULL OR ?8 IN (id, array)) AND instr(record, ?9) ORDER BY id";

const char* matches_in_order(bool downward) {
  static const std::string kUpward{kMatches};
  static const std::string kDownward = kUpward + " DESC";
  return (downward ? kDownward : kUpward).c_str();
}

// Text that the blob of every match holds. Looking for it is far cheaper than decoding the record.
std::string_view telltale(const JobFilter& filter) {
  if (filter.names.size() == 1) return filter.names.front();
  if (filter.users.size() == 1 && !parse_unsigned(filter.users.front()))
    return filter.users.front();
  if (filter.queues.size() == 1) return filter.queues.front();
  return "";
}

class Search {
 public:
  Search(Database& database, const JobQuery& query, UserId caller, const HistoryWalk& walk)
      : database_(database), query_(query), caller_(caller), walk_(walk) {}

  Result<void> run() {
    if (query_.filter.refs.empty() && !query_.ended_since) return look_at_range();
    return (query_.filter.refs.empty() ? gather_by_end() : gather_by_refs()).and_then([this] {
      return rows_ > kMostRows ? look_at_range() : look_at_candidates();
    });
  }

  HistoryPiece take() { return std::move(piece_); }

 private:
  bool is_ahead(std::int64_t id) const {
    const std::int64_t past = column(walk_.past);
    return past == 0 || (walk_.downward ? id < past : id > past);
  }

  Next gather(std::int64_t id, bool wanted) {
    if (wanted && is_ahead(id)) candidates_.push_back(id);
    return ++rows_ > kMostRows ? Next::Stop : Next::Continue;
  }

  Result<void> gather_by_refs() {
    for (const JobRef& ref : query_.filter.refs) {
      if (is_ahead(column(ref.id))) candidates_.push_back(column(ref.id));
      if (ref.tasks ? ref.tasks->empty() : query_.without_tasks) continue;
      const std::int64_t first = ref.tasks ? ref.tasks->front() : 0;
      const std::int64_t last = ref.tasks ? ref.tasks->back() : kHighest;
      Result<void> gathered = database_.for_each(
          "SELECT id, task FROM jobs WHERE array = ?1 AND task BETWEEN ?2 AND ?3",
          {column(ref.id), first, last}, [&](Row row) {
            const auto task = static_cast<std::uint32_t>(row.integer(1));
            return gather(row.integer(0), !ref.tasks || ref.tasks->contains(task));
          });
      if (!gathered || rows_ > kMostRows) return gathered;
    }
    return {};
  }

  Result<void> gather_by_end() {
    return database_.for_each("SELECT id FROM jobs WHERE ended >= ?1", {ended_since()},
                              [this](Row row) { return gather(row.integer(0), true); });
  }

  Result<void> look_at_candidates() {
    std::ranges::sort(candidates_);
    candidates_.erase(std::unique(candidates_.begin(), candidates_.end()), candidates_.end());
    if (walk_.downward) std::ranges::reverse(candidates_);
    for (const std::int64_t id : candidates_) {
      if (Result<void> looked = look_between(id, id); !looked || piece_.reached) return looked;
    }
    return {};
  }

  // 0 if there is none. Ids have gaps, so a walk must not count through them.
  Result<std::int64_t> first_id() {
    std::int64_t past = column(walk_.past);
    const char* sql = "SELECT min(id) FROM jobs WHERE id > ?1";
    if (walk_.downward) {
      sql = "SELECT max(id) FROM jobs WHERE id < ?1";
      if (past == 0) past = kHighest;
    } else if (const auto& refs = query_.filter.refs; !refs.empty()) {
      past = std::max(past, column(std::ranges::min(refs, {}, &JobRef::id).id) - 1);
    } else if (past == 0 && query_.ended_since) {
      sql = "SELECT min(+id) FROM jobs INDEXED BY jobs_by_end WHERE ended >= ?1";
      past = ended_since();
    }
    std::int64_t id = 0;
    const auto note = [&id](Row row) {
      id = row.integer(0);
      return Next::Stop;
    };
    return database_.for_each(sql, {past}, note).map([&id] { return id; });
  }

  Result<void> look_at_range() {
    const Result<std::int64_t> first = first_id();
    if (!first) return pass_on(first);
    if (*first == 0) return {};
    const Result<std::int64_t> top = database_.integer("SELECT max(id) FROM jobs");
    if (!top) return pass_on(top);
    const std::int64_t last = *first + (walk_.downward ? -kMostRows : kMostRows);
    return look_between(std::min(*first, last), std::max(*first, last)).map([&] {
      if (!piece_.reached && last > 0 && last < *top) piece_.reached = static_cast<JobId>(last);
    });
  }

  Result<void> look_between(std::int64_t first, std::int64_t last) {
    const std::vector<JobRef>& refs = query_.filter.refs;
    const bool with_tasks = !query_.without_tasks || !refs.empty();
    const Nullable only = refs.size() == 1 ? Nullable{column(refs.front().id)} : std::nullopt;
    return for_each_record<Job>(
        database_, matches_in_order(walk_.downward),
        {first, last, ended_since(), column(query_.submitted_until.value_or(kNever)),
         query_.filter.mine ? 1 : 0, column(caller_), with_tasks ? 1 : 0, only,
         telltale(query_.filter)},
        [this](std::int64_t id, Job job) {
          decoded_ += job.steps.size() / kStepsLikeOneJob;
          if (matches_ended(query_, job, caller_)) piece_.jobs.push_back(std::move(job));
          if (piece_.jobs.size() < walk_.most && ++decoded_ < kMostDecoded) return Next::Continue;
          piece_.reached = static_cast<JobId>(id);
          return Next::Stop;
        });
  }

  std::int64_t ended_since() const {
    return query_.ended_since ? column(*query_.ended_since) : kLowest;
  }

  Database& database_;
  const JobQuery& query_;
  UserId caller_;
  HistoryWalk walk_;
  Ids candidates_;
  std::int64_t rows_ = 0;
  std::size_t decoded_ = 0;
  HistoryPiece piece_;
};

}  // namespace

Result<HistoryPiece> walk_history(Database& database, const JobQuery& query, UserId caller,
                                  const HistoryWalk& walk) {
  Search search{database, query, caller, walk};
  return database.read([&search] { return search.run(); }).map([&search] { return search.take(); });
}

}  // namespace rota::store

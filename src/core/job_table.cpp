#include "core/job_table.h"

#include <algorithm>

#include "model/codec.h"
#include "model/job_filter.h"
#include "model/text.h"

namespace rota::core {
namespace {

std::size_t hash_of(const std::string& text) { return std::hash<std::string>{}(text); }
std::uint32_t short_hash_of(const std::string& text) {
  return static_cast<std::uint32_t>(hash_of(text));
}

// An array's tasks share its spec, and would each unpack a copy.
bool is_packable(const Job& job) {
  return job.state == JobState::Pending && !job.array && !job.task;
}

}  // namespace

class JobTable::Sieve {
 public:
  Sieve(const JobFilter& filter, UserId caller)
      : takes_waiting_(matches_state(filter, JobState::Pending)),
        only_owner_(filter.mine ? std::optional{caller} : std::nullopt),
        names_(hashes_of(filter.names)),
        queues_(hashes_of(filter.queues)),
        users_(hashes_of(filter.users)) {
    for (const std::string& user : filter.users) {
      if (const auto uid = parse_unsigned(user)) users_.insert(static_cast<std::uint32_t>(*uid));
    }
  }

  bool may_pass(const Glance& job) const {
    return takes_waiting_ && only_owner_.value_or(job.owner) == job.owner &&
           allows(names_, job.name) && allows(queues_, job.queue) &&
           (allows(users_, job.owner_name) || allows(users_, number(job.owner)));
  }

 private:
  using Hashes = std::set<std::uint32_t>;

  static Hashes hashes_of(const std::vector<std::string>& words) {
    Hashes hashes;
    for (const std::string& word : words) hashes.insert(short_hash_of(word));
    return hashes;
  }
  static bool allows(const Hashes& wanted, std::uint32_t hash) {
    return wanted.empty() || wanted.contains(hash);
  }

  bool takes_waiting_;
  std::optional<UserId> only_owner_;
  Hashes names_;
  Hashes queues_;
  Hashes users_;
};

Job& JobTable::insert(Job job) {
  const JobId id = job.id;
  reserve_ids_through(id);
  if (job.task) tasks_[{job.task->array, job.task->index}] = id;
  if (!job.key.empty()) submissions_.emplace(hash_of(job.key), id);
  if (is_packable(job)) loose_.insert(loose_.end(), id);
  return *jobs_.emplace_hint(jobs_.end(), id, Record{.job = std::make_unique<Job>(std::move(job))})
              ->second.job;
}

bool JobTable::recall(Job job) {
  if (jobs_.contains(job.id)) return false;
  insert(std::move(job));
  return true;
}

void JobTable::forget(JobId id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  const Job* job = found->second.job.get();
  if (job == nullptr || !has_ended(job->state) || unsaved_.contains(id)) return;
  if (job->task) tasks_.erase({job->task->array, job->task->index});
  const auto [first, last] = submissions_.equal_range(hash_of(job->key));
  const auto own =
      std::find_if(first, last, [id](const auto& entry) { return entry.second == id; });
  if (own != last) submissions_.erase(own);
  loose_.erase(id);
  jobs_.erase(found);
}

void JobTable::pack() {
  if (jobs_.size() <= pack_above) return;
  for (const JobId id : std::exchange(loose_, {})) {
    Record& record = jobs_.at(id);
    const Job& job = *record.job;
    if (!is_packable(job)) continue;
    record.packed = codec::encode(job);
    record.packed.shrink_to_fit();
    record.glance = {job.owner.uid, short_hash_of(job.owner.name), short_hash_of(job.spec->name),
                     short_hash_of(job.spec->queue), !job.unmet.empty()};
    record.job.reset();
  }
}

Job* JobTable::unpack(JobId id) const {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return nullptr;
  Record& record = found->second;
  if (!record.job) {
    record.job = std::make_unique<Job>(codec::decode<Job>(record.packed).value());
    std::string{}.swap(record.packed);
    loose_.insert(id);
  }
  return record.job.get();
}

Job& JobTable::existing(JobId id) const {
  Job* job = unpack(id);
  ROTA_ASSERT(job != nullptr);
  return *job;
}

bool JobTable::is_dependent(JobId id) const {
  const Record& record = jobs_.at(id);
  return record.job ? !record.job->unmet.empty() : record.glance.dependent;
}

std::optional<JobId> JobTable::find_task(ArrayTask task) const {
  const auto found = tasks_.find({task.array, task.index});
  return found == tasks_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<JobId> JobTable::find_submission(UserId owner, const std::string& key) const {
  for (auto [entry, end] = submissions_.equal_range(hash_of(key)); entry != end; ++entry) {
    const Job& job = at(entry->second);
    if (job.owner.uid == owner && job.key == key) return job.id;
  }
  return std::nullopt;
}

std::vector<JobId> JobTable::tasks_of(JobId array) const {
  std::vector<JobId> ids;
  for (auto task = tasks_.lower_bound({array, 0});
       task != tasks_.end() && task->first.first == array; ++task) {
    ids.push_back(task->second);
  }
  return ids;
}

std::vector<JobId> JobTable::ids() const {
  std::vector<JobId> ids;
  ids.reserve(jobs_.size());
  for (const auto& entry : jobs_) ids.push_back(entry.first);
  return ids;
}

void JobTable::scan(JobId after, const JobFilter& filter, UserId caller, const Visit& visit) const {
  const Sieve sieve{filter, caller};
  for (auto entry = jobs_.upper_bound(after); entry != jobs_.end(); ++entry) {
    const Record& record = entry->second;
    if (!record.job && !sieve.may_pass(record.glance)) continue;
    if (!(record.job ? visit(*record.job) : visit(codec::decode<Job>(record.packed).value())))
      return;
  }
}

void JobTable::scan(const Visit& visit) const { scan({}, {}, {}, visit); }

}  // namespace rota::core

// The test of a shared file space, by writing in it from every host.
#include <algorithm>

#include "check/judges/judges.h"
#include "check/majority.h"
#include "check/probe/host.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

constexpr std::size_t kLockContenders = 16;

// A trial folder that lasts as long as this object.
class SharedTrial {
 public:
  SharedTrial(const Survey& survey, Words hosts, const std::string& parent, std::string user)
      : survey_(survey),
        hosts_(std::move(hosts)),
        folder_(compose("{}/.rota-check-{}", parent, client::random_key())),
        user_(std::move(user)),
        marks_(survey.asker(hosts_, question(Topic::Mark))) {}
  SharedTrial(const SharedTrial&) = delete;
  SharedTrial& operator=(const SharedTrial&) = delete;
  ~SharedTrial() { survey_.asker(hosts_, question(Topic::Unmark)); }

  bool was_denied() const {
    return std::ranges::any_of(marks_, [](const Result<Facts>& mark) {
      return !mark && mark.error().kind == ErrorKind::Denied;
    });
  }

  void judge(const Rule& rule, Verdict& verdict) const {
    const Words sharing = find_sharing(rule.text("path"), verdict);
    if (!rule.has("try") || sharing.empty()) return;
    const bool wants_semantics = rule.text("try") == "semantics";
    for (const Reply& reply : survey_.ask(sharing, question(Topic::Semantics), verdict)) {
      for (const auto& [property, nothing] : reply.facts) {
        if (wants_semantics) verdict.add({reply.host}, "the file system fails at " + property);
      }
    }
    for (const Reply& reply : survey_.ask(sharing, question(Topic::Marks), verdict)) {
      if (std::ranges::any_of(reply.facts, [](auto& mark) { return mark.second == "first"; })) {
        verdict.add({reply.host}, "it read old contents after another host had closed the file");
      }
    }
    try_locks(sharing, verdict);
  }

 private:
  Question question(Topic topic) const {
    return {.topic = topic, .words = {folder_}, .user = user_};
  }

  std::string mark_of(const std::string& host) const {
    const auto index = std::ranges::find(hosts_, host) - hosts_.begin();
    return fact(*marks_[static_cast<std::size_t>(index)], "mark");
  }

  // The largest group of hosts that see the same marks.
  Words find_sharing(const std::string& path, Verdict& verdict) const {
    Words marked;
    for (std::size_t i = 0; i < hosts_.size(); ++i) {
      if (marks_[i]) marked.push_back(hosts_[i]);
      if (!marks_[i]) verdict.add({hosts_[i]}, marks_[i].error().message);
    }
    std::vector<Camp> camps = find_camps(survey_, marked, question(Topic::Marks), verdict);
    if (camps.empty()) return {};
    std::ranges::stable_sort(camps, std::greater{}, [](auto& camp) { return camp.hosts.size(); });
    if (camps.size() > 1 && camps.front().hosts.size() == 1) {
      verdict.add(marked, compose("no other host sees what it writes in {}", path));
      return {};
    }
    for (std::size_t i = 1; i < camps.size(); ++i) {
      verdict.add(camps[i].hosts,
                  compose("its {} is not the one that {} share", path, named(camps.front().hosts)));
    }
    return camps.front().hosts;
  }

  // In groups small enough to be asked at one time, each with the same holder.
  void try_locks(const Words& sharing, Verdict& verdict) const {
    const std::string held = mark_of(sharing.front());
    Words others;
    for (const std::string& host : sharing) {
      if (mark_of(host) != held) others.push_back(host);
    }
    for (std::size_t first = 0; first == 0 || first < others.size(); first += kLockContenders) {
      Words group{sharing.front()};
      for (std::size_t i = first; i < std::min(others.size(), first + kLockContenders); ++i) {
        group.push_back(others[i]);
      }
      Question contend = question(Topic::Lock);
      contend.words.insert(contend.words.end(),
                           {held, std::to_string(group.size() - 1), std::to_string(first)});
      for (const Reply& reply : survey_.ask(group, contend, verdict)) {
        if (!reply.facts.empty()) verdict.add({reply.host}, fact(reply.facts, "problem"));
      }
    }
  }

  const Survey& survey_;
  Words hosts_;
  std::string folder_;
  std::string user_;
  std::vector<Result<Facts>> marks_;
};

// The name and home of the user who was chosen, or else of the first whose home is in `path`.
std::optional<std::pair<std::string, std::string>> find_resident(const Survey& survey,
                                                                 const std::string& path) {
  Verdict unheeded;
  for (const Reply& reply : survey.ask(survey.spokesman(), {.topic = Topic::People}, unheeded)) {
    for (const auto& [subject, home] : reply.facts) {
      const std::string name = subject.substr(subject.find(' ') + 1);
      if (probe::is_within(home, path) && (survey.user.empty() || survey.user == name)) {
        return std::pair{name, home};
      }
    }
  }
  return std::nullopt;
}

void check_homes(const Survey& survey, const std::string& path, Verdict& verdict) {
  for (const Reply& reply : survey.ask(survey.spokesman(), {.topic = Topic::People}, verdict)) {
    for (const auto& [subject, home] : reply.facts) {
      if (subject.starts_with("user ") && !probe::is_within(home, path)) {
        verdict.add({}, compose("the home of {} is {}, outside {}", subject, home, path));
      }
    }
  }
}

// The kernel gives later versions the type nfs4.
void refuse_old_nfs(const Survey& survey, const Words& hosts, const std::string& path,
                    Verdict& verdict) {
  for (const Reply& reply : survey.ask(hosts, {.topic = Topic::Mounts}, verdict)) {
    for (const auto& [point, mount] : reply.facts) {
      if (probe::is_within(point, path) && mount.find("mount of nfs from") != std::string::npos) {
        verdict.add({reply.host}, point + " is mounted by NFS 3 or older");
      }
    }
  }
}

}  // namespace

Verdict shared(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const Words hosts = survey.hosts_of(rule);
  const std::string path = rule.text("path");
  if (hosts.empty()) return verdict;
  if (rule.flag("homes")) check_homes(survey, path, verdict);
  if (rule.text("try") == "consistency") refuse_old_nfs(survey, hosts, path, verdict);
  if (const SharedTrial as_root{survey, hosts, path, ""}; !as_root.was_denied()) {
    as_root.judge(rule, verdict);
    return verdict;
  }
  // NFS takes root for nobody.
  if (const auto resident = find_resident(survey, path)) {
    SharedTrial{survey, hosts, resident->second, resident->first}.judge(rule, verdict);
    verdict.note = compose("tried as {}, since root may not write in {}", resident->first, path);
  } else {
    verdict.leave_open(
        compose("root may not write in {}; give --user, with a user whose home is in it", path));
  }
  return verdict;
}

}  // namespace rota::check::judge

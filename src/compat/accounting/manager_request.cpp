#include "compat/accounting/manager_request.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace rota::compat::accounting {
namespace {

using WordList = std::vector<std::string> ManagerRequest::*;

struct EntityWord {
  std::string_view word;
  Entity entity;
  WordList names;  // What a bare name after it is.
};

constexpr std::array<EntityWord, 6> kEntityWords{
    {{"accounts", Entity::Accounts, &ManagerRequest::accounts},
     {"acct", Entity::Accounts, &ManagerRequest::accounts},
     {"associations", Entity::Associations, nullptr},
     {"clusters", Entity::Clusters, &ManagerRequest::clusters},
     {"qos", Entity::Qualities, &ManagerRequest::qualities},
     {"users", Entity::Users, &ManagerRequest::users}}};

struct ConditionWord {
  std::string_view word;
  WordList list;
};

constexpr std::array<ConditionWord, 7> kConditionWords{
    {{"accounts", &ManagerRequest::accounts},
     {"acct", &ManagerRequest::accounts},
     {"clusters", &ManagerRequest::clusters},
     {"defaultaccount", &ManagerRequest::default_accounts},
     {"format", &ManagerRequest::fields},
     {"qoslevel", &ManagerRequest::qualities},
     {"users", &ManagerRequest::users}}};

// Accounts are flat, and nothing deleted or inherited is kept.
constexpr std::array<std::string_view, 10> kIdleWords{
    "where",           "tree",     "withcoordinators", "withdeleted", "withfed",
    "withrawqoslevel", "wolimits", "wopinfo",          "woplimits",   "withsubaccounts"};

constexpr std::array<std::string_view, 13> kChangeWords{
    "add",    "archive",     "clear",  "create", "delete",   "dump",  "load",
    "modify", "reconfigure", "remove", "rollup", "shutdown", "update"};

// A shorter word is more likely somebody's name than a keyword's start.
bool is_keyword(std::string_view word, std::string_view keyword) {
  constexpr std::size_t kShortest = 5;
  return word.size() >= std::min(kShortest, keyword.size()) && abbreviates(word, keyword);
}

Result<void> check_verb(std::string_view verb) {
  if (abbreviates(verb, "list") || abbreviates(verb, "show")) return {};
  const auto is_meant = [verb](std::string_view full) { return abbreviates(verb, full); };
  if (std::ranges::none_of(kChangeWords, is_meant)) {
    return fail("invalid keyword: {}; use list or show", printable(verb));
  }
  return fail(
      "Rota's sacctmgr only reads, and cannot {}; accounts are [projects] and limits are "
      "[[rights]] in the configuration, which `rota config reload` applies",
      verb);
}

Result<void> add_condition(std::string_view word, WordList names, ManagerRequest& request) {
  const std::size_t equals = word.find('=');
  WordList list = names;
  if (equals != std::string_view::npos && !abbreviates(word.substr(0, equals), "names")) {
    const auto* found = std::ranges::find_if(kConditionWords, [&](const ConditionWord& condition) {
      return abbreviates(word.substr(0, equals), condition.word);
    });
    list = found == kConditionWords.end() ? nullptr : found->list;
  }
  if (list == nullptr) {
    return fail("Unknown condition: {}; use account=, cluster=, defaultaccount=, qos= or user=",
                printable(word));
  }
  for (std::string& value : words_of(word.substr(equals + 1))) {
    (request.*list).push_back(std::move(value));
  }
  return {};
}

}  // namespace

Result<ManagerRequest> parse_manager_request(const std::vector<std::string>& words) {
  if (words.empty()) return fail("there is no prompt; give a command, as in `sacctmgr show user`");
  if (const Result<void> verb = check_verb(words.front()); !verb) return pass_on(verb);
  const std::string_view noun = words.size() > 1 ? std::string_view{words[1]} : "";
  const auto* entity = std::ranges::find_if(
      kEntityWords, [noun](const EntityWord& known) { return abbreviates(noun, known.word); });
  if (entity == kEntityWords.end()) {
    return fail("Rota has no list of {}; use account, association, cluster, qos or user",
                in_quotes(noun));
  }
  ManagerRequest request{entity->entity};
  for (std::size_t at = 2; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const auto is_meant = [word](std::string_view keyword) { return is_keyword(word, keyword); };
    if (is_meant("withassociations")) {
      request.with_associations = true;
    } else if (is_meant("onlydefaults")) {
      request.only_defaults = true;
    } else if (std::ranges::none_of(kIdleWords, is_meant)) {
      const Result<void> added = add_condition(word, entity->names, request);
      if (!added) return pass_on(added);
    }
  }
  return request;
}

}  // namespace rota::compat::accounting

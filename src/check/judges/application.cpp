// The test of how an application is installed.
#include "check/probe/application.h"

#include <algorithm>

#include "check/judges/judges.h"
#include "check/probe/host.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

bool is_configuration(const std::string& path) {
  return probe::is_within(path, "/etc") || probe::is_within(path, "/usr/local/etc");
}

void check_place(const Rule& rule, const Survey& survey, Verdict& verdict) {
  const std::string& root = survey.application;
  const Words general{"/usr/local/bin", "/usr/local/sbin",  "/usr/local/lib",    "/usr/local/lib64",
                      "/usr/local/etc", "/usr/local/share", "/usr/local/include"};
  const Words places = rule.texts("places");
  if (std::ranges::count(places, root) + std::ranges::count(general, root) > 0) {
    return verdict.add({}, root + " is for general use, and not the application's own folder");
  }
  if (std::ranges::any_of(places, [&root](auto& place) { return probe::is_within(root, place); })) {
    return;
  }
  Verdict unheeded;
  const Words nodes = survey.hosts_of(rule);
  const auto replies = survey.ask(nodes, {.topic = Topic::Mounts}, unheeded);
  const auto is_served = [&root](const Reply& reply) {
    return std::ranges::any_of(reply.facts, [&root](const auto& mount) {
      return mount.first != "/" && probe::is_within(root, mount.first) &&
             mount.second.find(" from ") != std::string::npos;
    });
  };
  if (replies.empty() || !std::ranges::all_of(replies, is_served)) {
    verdict.add({}, compose("{} is not in {}, nor on a file server", root, join(places, ", ")));
  }
}

// The folder's name, or its parent's where it is only a version: /opt/solver/2.1.
std::string application_name(std::string_view root) {
  const std::vector<std::string_view> parts = split(root, '/');
  for (std::size_t i = parts.size(); i-- > 0;) {
    const std::string lower = lower_case(parts[i]);
    std::string_view rest = lower;
    const std::string_view name = take_while(rest, "abcdefghijklmnopqrstuvwxyz");
    if (name.size() > 1) return std::string{name};
  }
  return std::string{root};
}

void check_configuration(const Facts& scan, const std::string& root, Verdict& verdict) {
  const std::string name = application_name(root);
  for (const auto& [subject, place] : scan) {
    if (subject.starts_with("link ") && is_configuration(place) &&
        lower_case(place).find(name) == std::string::npos) {
      verdict.add(
          {}, compose("the {} leads to {}, whose name lacks {}", subject, place, in_quotes(name)));
    }
  }
}

// What the distribution installs is the platform's, and no part of the application.
bool is_platform_library(const std::string& path) {
  return probe::matches_any(path, {"/lib*/*", "/usr/lib*/*"});
}

void check_wholeness(const Facts& scan, const Rule& rule, const Survey& survey, Verdict& verdict) {
  Question needs{.topic = Topic::Libraries};
  for (const auto& [subject, place] : scan) {
    const std::string rest = subject.substr(subject.find(' ') + 1);
    if (subject.starts_with("needs ")) needs.words.push_back(rest);
    if (subject.starts_with("link ") && !is_configuration(place) && !is_platform_library(place) &&
        !probe::matches_any(place, {"/usr/bin/*", "/bin/*", "/dev/*"})) {
      verdict.add({}, compose("the link {} leads out of the folder, to {}", rest, place));
    }
    if (subject.starts_with("outside ") && !is_platform_library(place)) {
      verdict.add({}, compose("{} loads {}, from outside the folder",
                              rest.substr(0, rest.rfind(' ')), place));
    }
  }
  for (const Reply& reply : survey.ask(survey.hosts_of(rule), needs, verdict)) {
    for (const std::string& library : needs.words) {
      const std::string path = fact(reply.facts, library);
      if (is_platform_library(path) || path.starts_with("/opt/intel/")) continue;
      verdict.add({reply.host},
                  compose("{} needs the {}, which is {}", fact(scan, "needs " + library), library,
                          path.empty() ? "neither in the folder nor on the host"
                                       : "not in the folder but at " + path));
    }
  }
  verdict.note = compose("programs and libraries read: {}", fact(scan, "programs"));
}

}  // namespace

Verdict application(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const std::string part = rule.text("part");
  if (part == "place") {
    check_place(rule, survey, verdict);
    return verdict;
  }
  const Result<Facts> scan = probe::scan_application(survey.application);
  if (!scan) {
    verdict.add({}, scan.error().message);
  } else if (part == "configuration") {
    check_configuration(*scan, survey.application, verdict);
  } else {
    check_wholeness(*scan, rule, survey, verdict);
  }
  if (scan && scan->contains("unreadable")) {
    verdict.leave_open(compose("you may not read {}", fact(*scan, "unreadable")));
  }
  return verdict;
}

}  // namespace rota::check::judge

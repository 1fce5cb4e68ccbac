#include "check/tests.h"

#include "check/judges/judges.h"

namespace rota::check {

const std::vector<Test>& all_tests() {
  using enum Form;
  constexpr bool kNeeded = true;
  constexpr std::string_view kFacts = "kernel architecture distribution rota mtu";
  constexpr Parameter kTolerance{"tolerance", Share};
  constexpr Parameter kPeak{"peak", Number};
  constexpr Parameter kEfficiency{"least_efficiency", Share};
  static const std::vector<Test> kTests{
      {"parts", nullptr, "", {{"rules", Texts}}},
      {"person", judge::person, "", {}},
      {"reach", judge::reach, "all", {}},
      {"in_service", judge::in_service, "compute", {}},
      {"count", judge::count, "", {{"least", Number, kNeeded}, {"per_subcluster", Flag}}},
      {"machines", judge::machines, "", {{"have", Text, kNeeded, "boot bmc console"}}},
      {"hardware", judge::hardware, "compute", {{"most_fat", Number}}},
      {"processor", judge::processor, "all", {{"flags", Texts, kNeeded}}},
      {"memory", judge::memory, "all", {{"least", Size}, {"per_core", Size}, {"per_socket", Size}}},
      {"storage", judge::storage, "all", {{"least", Size, kNeeded}, {"paths", Paths}}},
      {"kernel", judge::kernel, "all", {{"least", Version, kNeeded}, {"or_from", Texts}}},
      {"same", judge::same, "compute", {{"facts", Texts, kNeeded, kFacts}, {"across", Flag}}},
      {"tree",
       judge::tree,
       "compute",
       {{"paths", Paths},
        {"optional", Paths},
        {"except", Texts},
        {"also_except", Texts},
        {"across", Flag},
        {"superset", Flag},
        {"facts", Texts, false, kFacts}}},
      {"mounts", judge::mounts, "compute", {{"except", Texts}, {"required", Paths}}},
      {"names", judge::names, "all", {{"names", Texts}}},
      {"network", judge::network, "compute", {{"network", Text, kNeeded}}},
      {"users", judge::users, "all", {}},
      {"shared",
       judge::shared,
       "all",
       {{"path", Path, kNeeded}, {"homes", Flag}, {"try", Text, false, "semantics consistency"}}},
      {"libraries",
       judge::libraries,
       "all",
       {{"names", Texts},
        {"models", Texts, false, "LP64 ILP32"},
        {"lp64", Texts},
        {"ilp32", Texts}}},
      {"runtime",
       judge::runtime,
       "all",
       {{"library", Text, kNeeded}, {"lp64", Path}, {"ilp32", Path}, {"least", Version}}},
      {"commands", judge::commands, "all", {{"names", Texts, kNeeded}}},
      {"version", judge::version, "all", {{"run", Text, kNeeded}, {"least", Version, kNeeded}}},
      {"script",
       judge::script,
       "all",
       {{"run", Text, kNeeded}, {"over", Text}, {"seconds", Number}}},
      {"icr",
       judge::icr,
       "all",
       {{"part", Text, kNeeded, "file variable separator form value version"},
        {"version", Version}}},
      {"application",
       judge::application,
       "compute",
       {{"part", Text, kNeeded, "place configuration whole"}, {"places", Paths}},
       Subject::Application},
      {"memory_speed",
       judge::memory_speed,
       "compute",
       {{"size", Size}, kTolerance, kPeak, kEfficiency},
       Subject::Performance},
      {"link_speed",
       judge::link_speed,
       "compute",
       {{"network", Text},
        {"size", Size},
        {"rounds", Number},
        {"latency_factor", Number},
        kTolerance,
        kPeak,
        kEfficiency},
       Subject::Performance},
      {"linpack",
       judge::linpack,
       "compute",
       {{"order", Number}, {"lapack", Texts}, kTolerance, kPeak, kEfficiency},
       Subject::Performance},
      {"hpl",
       judge::hpl,
       "compute",
       {{"order", Number}, {"programs", Texts}, kPeak, kEfficiency},
       Subject::Performance},
  };
  return kTests;
}

std::vector<Parameter> common_parameters() {
  return {{"number"},
          {"test"},
          {"title", Form::Text, true},
          {"cure"},
          {"level", Form::Text, false, "shall advisory off"},
          {"on", Form::Text, false, "all compute head entry one"},
          {"about", Form::Text, false, "application"},
          {"only_with", Form::Text, false, "bmc coprocessor several_roles"}};
}

}  // namespace rota::check

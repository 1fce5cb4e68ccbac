#include "model/index_set.h"

#include <set>

#include "model/text.h"
#include "property.h"
#include "refusal.h"

namespace rota {
namespace {

using Members = std::set<std::uint32_t>;
using test::any_between;

Members members(const IndexSet& set) {
  Members all;
  set.for_each([&all](std::uint32_t index) { all.insert(index); });
  return all;
}

std::string rewritten(std::string_view text) { return IndexSet::parse(text).value().text(); }

// An IndexSet beside the plain set that it should equal.
struct Pair {
  IndexSet set;
  Members model;

  void check() const {
    RC_ASSERT(set.well_formed());
    RC_ASSERT(members(set) == model);
    RC_ASSERT(set.size() == model.size());
    if (model.empty()) return;
    RC_ASSERT(set.front() == *model.begin() && set.back() == *model.rbegin());
    RC_ASSERT(members(IndexSet::parse(set.text()).value()) == model);
  }
};

Pair any_pair(std::uint32_t step, std::uint32_t offset) {
  Pair pair{.set = IndexSet{step}};
  for (int left = any_between(0, 60); left > 0; --left) {
    const std::uint32_t index = offset + step * any_between(0U, 30U);
    if (any_between(0, 3) > 0) {
      pair.set.insert(index);
      pair.model.insert(index);
    } else {
      const std::uint32_t nearby = index + any_between(0U, 1U);
      pair.set.erase(nearby);
      pair.model.erase(nearby);
    }
  }
  return pair;
}

TEST_CASE("indices are read as Slurm writes them") {
  CHECK(rewritten("0-9") == "0-9");
  CHECK(rewritten("5,1,3") == "1,3,5");
  CHECK(rewritten("0-99:10") == "0-90:10");
  CHECK(rewritten("[1-3, 2-6,7]") == "1-7");
  CHECK(rewritten("0-8:4,1") == "0-1,4,8");
  CHECK(IndexSet::parse("1-5:2").value().step() == 2);
}

TEST_CASE("bad indices are refused with their cure") {
  CHECK_REFUSED(IndexSet::parse("9-0"), "write 0-9");
  CHECK_REFUSED(IndexSet::parse("0-9:0"), "step of 0");
  CHECK_REFUSED(IndexSet::parse("4294967297"), "the highest index is 2000000000");
  for (const char* text : {"", "1,", "-1", "1-", "1:2", "1-2-3", "1..5", "a"}) {
    CHECK_REFUSED(IndexSet::parse(text), "0-99:10");
  }
}

TEST_CASE("the largest array takes one run, and one task more is refused") {
  IndexSet set = IndexSet::parse("1-4000000").value();
  CHECK(set.extract(IndexSet::parse("2-3999999").value()).size() == 3'999'998);
  CHECK(set.text() == "1,4000000");
  CHECK_REFUSED(IndexSet::parse("0-4000000"), "more than 4000000 tasks");
}

TEST_CASE("a set from a client that breaks an invariant is not well formed") {
  const auto well_formed = [](std::uint32_t step, const std::vector<IndexSet::Run>& runs) {
    IndexSet set;
    set.fields() = std::tie(step, runs);
    return set.well_formed();
  };
  CHECK(well_formed(2, {{1, 5}, {9, 9}}));
  CHECK_FALSE(well_formed(0, {{1, 1}}));
  CHECK_FALSE(well_formed(1, {{5, 1}}));
  CHECK_FALSE(well_formed(2, {{1, 5}, {7, 7}}));
  CHECK_FALSE(well_formed(2, {{1, 5}, {10, 10}}));
  CHECK_FALSE(well_formed(1, {{9, 9}, {1, 1}}));
  CHECK_FALSE(well_formed(1, {{0, 4'000'000}}));
  CHECK_FALSE(well_formed(1, {{UINT32_MAX, UINT32_MAX}}));
}

TEST_CASE("any ranges with any steps give the members that they name") {
  test::check_property([] {
    std::vector<std::string> ranges;
    Members model;
    for (int left = any_between(1, 4); left > 0; --left) {
      const std::uint32_t first = any_between(0U, 40U);
      const std::uint32_t last = first + any_between(0U, 30U);
      const std::uint32_t step = any_between(1U, 6U);
      ranges.push_back(compose("{}-{}:{}", first, last, step));
      for (std::uint32_t index = first; index <= last; index += step) model.insert(index);
    }
    Pair{IndexSet::parse(join(ranges, ",")).value(), model}.check();
  });
}

TEST_CASE("insert, erase, contains and merge agree with std::set") {
  test::check_property([] {
    const std::uint32_t step = any_between(1U, 4U);
    const std::uint32_t offset = any_between(0U, 5U);
    Pair pair = any_pair(step, offset);
    pair.check();
    for (std::uint32_t index = 0; index < 130; ++index) {
      RC_ASSERT(pair.set.contains(index) == pair.model.contains(index));
    }
    Pair other = any_pair(step, offset);
    pair.set.merge(other.set);
    pair.model.merge(other.model);
    pair.check();
  });
}

TEST_CASE("extracting a set of any step agrees with std::set") {
  test::check_property([] {
    const std::uint32_t step = any_between(1U, 4U);
    Pair pair = any_pair(step, any_between(0U, 5U));
    const std::uint32_t wanted_step = any_between(1U, 4U);
    const Pair wanted = any_pair(wanted_step, any_between(0U, 5U));
    Pair taken{.set = pair.set.extract(wanted.set)};
    for (const std::uint32_t index : wanted.model) {
      if (pair.model.erase(index) > 0) taken.model.insert(index);
    }
    RC_ASSERT(taken.set.step() == step);
    taken.check();
    pair.check();
  });
}

}  // namespace
}  // namespace rota

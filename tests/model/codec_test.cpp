#include "model/codec.h"

#include "model/job_spec.h"
#include "property.h"
#include "refusal.h"

namespace rota {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

struct Older {
  std::int32_t count = 0;
  ROTA_FIELDS(count)
};

struct Newer {
  std::int32_t count = 0;
  std::string added = "default";
  ROTA_FIELDS(count, added)
};

JobSpec full_spec() {
  return {.name = "relax\0\xFF"s,
          .shape = {.min_nodes = 4, .features = {{"a", "b"}, {}}, .licenses = {{"matlab", 2}}},
          .limit = 90min,
          .begin = Time{-1ms},
          .dependency = {.conditions = {{.kind = DependencyKind::AfterOk, .job = JobId{7}}}},
          .array = ArraySpec{IndexSet::parse("0-99:3").value(), 5},
          .warnings = {"", "last"}};
}

TEST_CASE("a record comes back as it was written") {
  CHECK(codec::decode<JobSpec>(codec::encode(full_spec())).value() == full_spec());
  test::check_property([](std::int64_t integer, std::uint64_t natural, const std::string& text) {
    RC_ASSERT(codec::decode<std::int64_t>(codec::encode(integer)).value() == integer);
    RC_ASSERT(codec::decode<std::uint64_t>(codec::encode(natural)).value() == natural);
    RC_ASSERT(codec::decode<std::string>(codec::encode(text)).value() == text);
  });
}

TEST_CASE("the bytes of a record do not change between releases") {
  CHECK(codec::encode(Newer{-2, "ab"}) == "\x92\xFE\xC4\x02"s + "ab");
}

TEST_CASE("older and newer records understand each other") {
  const Newer from_older = codec::decode<Newer>(codec::encode(Older{3})).value();
  CHECK(from_older.count == 3);
  CHECK(from_older.added == "default");
  CHECK(codec::decode<Older>(codec::encode(Newer{4, "unknown"})).value().count == 4);
}

TEST_CASE("an alternative that the reader does not know is refused") {
  const std::string bytes = codec::encode(std::variant<Older, Newer>{Newer{}});
  CHECK_REFUSED(codec::decode<std::variant<Older>>(bytes), "expected form");
}

TEST_CASE("a value of the wrong type or range is refused") {
  CHECK_FALSE(codec::decode<std::uint8_t>(codec::encode(256)));
  CHECK_FALSE(codec::decode<std::uint64_t>(codec::encode(-1)));
  CHECK_FALSE(codec::decode<Time>(codec::encode(INT64_MAX)));
  CHECK_FALSE(codec::decode<Older>(codec::encode("text"s)));
}

TEST_CASE("truncated or overlong input is refused") {
  const std::string bytes = codec::encode(full_spec());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_FALSE(codec::decode<JobSpec>(bytes.substr(0, size)));
  }
  CHECK_REFUSED(codec::decode<JobSpec>(bytes + '\0'), "after its end");
}

TEST_CASE("a huge claimed size or depth is refused") {
  CHECK_REFUSED(codec::decode<std::vector<int>>("\xDD\xFF\xFF\xFF\xFF"), "not valid");
  CHECK_REFUSED(codec::decode<std::string>("\xC6\xFF\xFF\xFF\xFF"), "not valid");
  CHECK_REFUSED(codec::decode<Older>(std::string(100'000, '\x91') + '\0'), "not valid");
}

TEST_CASE("a record with a changed byte is refused, or is a sound record") {
  test::check_property([](char byte) {
    std::string bytes = codec::encode(full_spec());
    bytes[test::any_between<std::size_t>(0, bytes.size() - 1)] = byte;
    if (const auto spec = codec::decode<JobSpec>(bytes)) {
      RC_ASSERT(codec::decode<JobSpec>(codec::encode(*spec)).value() == *spec);
    }
  });
}

}  // namespace
}  // namespace rota

// What is the same for every format: compression, encodings, line ends and limits.
#include <zlib.h>

#include "refusal.h"
#include "sim/line_reader.h"
#include "sim/trace_file.h"

namespace rota::sim {
namespace {

constexpr std::string_view kCsv = "id,submit,runtime,nodes\né🙂,0,60,2\nb,5,30,1\n";
constexpr std::u16string_view kWideCsv =
    u"id,submit,runtime,nodes\r\né🙂,0,60,2\r\nb,5,30,1\r\n";
constexpr std::string_view kJobs = "é🙂@0:60/60x2 b@5:30/30x1";

std::string gzipped(std::string text) {
  constexpr int kGzipWindow = 31;
  std::string packed(text.size() + 100, '\0');
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string utf16(bool big_endian) {
  std::string bytes;
  for (const char16_t unit : kWideCsv) {
    bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
    bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
  }
  return bytes;
}

TEST_CASE("encodings and line ends make no difference") {
  CHECK(jobs_in(kCsv) == kJobs);
  CHECK(jobs_in("\xef\xbb\xbf" + std::string{kCsv}) == kJobs);
  CHECK(jobs_in("id,submit,runtime,nodes\ré🙂,0,60,2\r\nb,5,30,1") == kJobs);
  CHECK(jobs_in("\xff\xfe" + utf16(false)) == kJobs);
  CHECK(jobs_in("\xfe\xff" + utf16(true)) == kJobs);
  CHECK(jobs_in(utf16(false)) == kJobs);
  CHECK(jobs_in(gzipped(utf16(true))) == kJobs);
}

TEST_CASE("lines are counted right wherever a block ends") {
  for (std::size_t shift = 0; shift < 7; ++shift) {
    std::string text = "submit,runtime,nodes" + std::string(shift, ' ') + "\r\n";
    for (int row = 0; row < 10'000; ++row) text += "0,1,1\r\n";
    CHECK_REFUSED(read_bytes(text + "0,x,1\r\n"), "line 10002: runtime 'x'");
  }
}

TEST_CASE("a gzip file that is cut anywhere, or damaged, is an error") {
  std::string packed = gzipped(std::string{kCsv});
  CHECK(jobs_in(packed) == kJobs);
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CHECK_REFUSED(read_bytes(packed.substr(0, size)), "cut short");
  }
  ++packed[packed.size() - 5];
  CHECK_REFUSED(read_bytes(packed), "damaged");
}

TEST_CASE("what is not a trace is refused with what would be") {
  CHECK_REFUSED(read_trace("/nonexistent/jobs.csv", 1), "/nonexistent/jobs.csv: No such file");
  CHECK_REFUSED(read_trace("/", 1), "Is a directory");
  CHECK_REFUSED(read_bytes(" \n\n"), "is empty");
  CHECK_REFUSED(read_bytes("submit,runtime,nodes\n"), "holds no jobs");
  CHECK_REFUSED(read_bytes("\n0,60,2\n"), "line 2: '0,60,2' does not start a trace");
  CHECK_REFUSED(read_bytes("PK\x03\x04 and so on"), "save it as CSV");
}

TEST_CASE("an endless line is refused") {
  CHECK_REFUSED(read_trace("/dev/zero", 1), "line 1: the line is longer than 256 KiB");
  CHECK_REFUSED(read_bytes(std::string{kCsv} + std::string(kMaxLineBytes + 1, '1')), "line 4");
}

}  // namespace
}  // namespace rota::sim

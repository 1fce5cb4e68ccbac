#include "sim/line_reader.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/text.h"

namespace rota::sim {
namespace {

constexpr unsigned kBlockBytes = 64U << 10U;  // Even, so that no block splits a UTF-16 unit.
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct ForeignFormat {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::array<ForeignFormat, 7> kForeignFormats{{
    {"PK\x03\x04", "a spreadsheet or a zip archive; save it as CSV, or unpack it"},
    {"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"},
    {"BZh", "compressed with bzip2; unpack it with bunzip2"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it with unxz"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with unzstd"},
    {"\x1f\x8b", "compressed twice; unpack it once with gunzip"},
    {"\177ELF", "a program; name a trace in SWF, CSV or the output of sacct -P"},
}};

void append_utf8(std::string& text, std::uint32_t code) {
  constexpr std::array<std::uint32_t, 4> kLeadBits{0x00, 0xc0, 0xe0, 0xf0};
  unsigned following = 0;
  for (const std::uint32_t threshold : {0x80U, 0x800U, 0x10000U}) {
    if (code >= threshold) ++following;
  }
  text += static_cast<char>(kLeadBits.at(following) | code >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80U | (code >> (6 * following) & 0x3fU));
}

}  // namespace

void LineReader::Closer::operator()(gzFile_s* file) const { gzclose(file); }

Result<LineReader> LineReader::open(const std::string& path) {
  LineReader reader;
  reader.name_ = path == "-" ? "standard input" : printable(path);
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return fail_errno("cannot read " + reader.name_);
  // zlib passes a file that is not compressed through as it is.
  reader.file_.reset(gzdopen(descriptor, "rb"));
  if (!reader.file_) {
    close(descriptor);
    return fail(ErrorKind::System, "cannot read {}: out of memory", reader.name_);
  }
  return reader;
}

Result<std::string> LineReader::read_block() {
  std::string block(kBlockBytes, '\0');
  const int size = gzread(file_.get(), block.data(), kBlockBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) return fail_errno("cannot read " + name_);
  if (status == Z_BUF_ERROR)
    return fail("{} is a gzip file that is cut short; copy it again", name_);
  if (status != Z_OK || size < 0) return fail("{} is a damaged gzip file; copy it again", name_);
  block.resize(static_cast<std::size_t>(size));
  return block;
}

Result<bool> LineReader::refill() {
  const Result<std::string> block = read_block();
  if (!block) return pass_on(block);
  if (encoding_ == Encoding::Undecided) {
    for (const ForeignFormat& format : kForeignFormats) {
      if (block->starts_with(format.magic)) return fail("{} is {}", name_, format.advice);
    }
    // Without a mark, UTF-16 shows in the zero byte of its first letter.
    const std::size_t zero = std::string_view{*block}.substr(0, 2).find('\0');
    encoding_ = Encoding::Bytes;
    if (block->starts_with("\xff\xfe") || zero == 1) encoding_ = Encoding::Utf16Little;
    if (block->starts_with("\xfe\xff") || zero == 0) encoding_ = Encoding::Utf16Big;
  }
  text_.clear();
  position_ = 0;
  if (encoding_ == Encoding::Bytes) {
    text_ = *block;
  } else {
    append_utf16(*block);
  }
  return !block->empty();
}

void LineReader::append_utf16(std::string_view block) {
  const std::size_t high = encoding_ == Encoding::Utf16Big ? 0 : 1;
  for (; block.size() >= 2; block.remove_prefix(2)) {
    const std::uint32_t unit = static_cast<unsigned char>(block[high]) * 256U +
                               static_cast<unsigned char>(block[1 - high]);
    if (unit >= 0xd800 && unit < 0xdc00) {
      high_surrogate_ = unit - 0xd800;
    } else if (unit >= 0xdc00 && unit < 0xe000) {
      append_utf8(text_, 0x10000 + (high_surrogate_ << 10U) + (unit - 0xdc00));
    } else {
      append_utf8(text_, unit);
    }
  }
}

Result<bool> LineReader::queue_line() {
  std::string line;
  for (bool complete = false; !complete;) {
    if (position_ == text_.size()) {
      const Result<bool> more = refill();
      if (!more) return pass_on(more);
      if (*more) continue;
      if (line.empty()) return false;
      break;
    }
    if (std::exchange(after_return_, false) && text_[position_] == '\n') ++position_;
    const std::string_view rest = std::string_view{text_}.substr(position_);
    const auto* const end = std::find_if(rest.begin(), rest.end(),
                                         [](char byte) { return byte == '\n' || byte == '\r'; });
    line.append(rest.begin(), end);
    complete = end != rest.end();
    after_return_ = complete && *end == '\r';
    position_ += static_cast<std::size_t>(end - rest.begin()) + (complete ? 1 : 0);
    if (line.size() > kMaxLineBytes) {
      return fail_at(line_number_ + queued_.size() + 1,
                     compose("the line is longer than {} KiB; a trace is text with one job a line",
                             kMaxLineBytes >> 10U));
    }
  }
  // Files that were joined have a mark at each seam, and fixed-width exports pad with NULs.
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  std::erase(line, '\0');
  queued_.push_back(std::move(line));
  return true;
}

Result<const std::string*> LineReader::look_ahead(std::size_t skipped) {
  while (queued_.size() <= skipped) {
    const Result<bool> more = queue_line();
    if (!more) return pass_on(more);
    if (!*more) return nullptr;
  }
  return &queued_[skipped];
}

Result<bool> LineReader::advance() {
  const Result<const std::string*> next = look_ahead(0);
  if (!next) return pass_on(next);
  if (*next == nullptr) return false;
  line_ = std::move(queued_.front());
  queued_.pop_front();
  ++line_number_;
  return true;
}

Result<void> LineReader::for_each_line(const std::function<Result<void>()>& visit) {
  while (true) {
    const Result<bool> more = advance();
    if (!more) return pass_on(more);
    if (!*more) return {};
    if (Result<void> visited = visit(); !visited) return visited;
  }
}

Failure LineReader::fail_at(std::size_t line_number, std::string_view message) const {
  return fail("{}, line {}: {}", name_, line_number, message);
}

}  // namespace rota::sim

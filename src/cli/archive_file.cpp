#include "cli/archive_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <variant>

#include "model/codec.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

constexpr std::string_view kArchiveLine = "Rota archive 1\n";
constexpr std::size_t kWordBytes = 8;
constexpr std::uint64_t kLargestArchiveFrame = std::uint64_t{64} << 20U;

struct ArchiveEnd {
  std::uint64_t jobs = 0;
  ROTA_FIELDS(jobs)
};
using ArchiveFrame = std::variant<ArchiveHead, ArchivePart, ArchiveEnd>;

// 64-bit FNV-1a.
std::uint64_t frame_checksum(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return hash;
}

std::string framed(const ArchiveFrame& frame) {
  const std::string record = codec::encode(frame);
  std::string bytes;
  for (const std::uint64_t word : {std::uint64_t{record.size()}, frame_checksum(record)}) {
    for (std::size_t i = 0; i < kWordBytes; ++i) bytes += static_cast<char>(word >> (8 * i));
  }
  return bytes + record;
}

std::uint64_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint64_t word = 0;
  for (std::size_t i = kWordBytes; i-- > 0;) {
    word = word << 8U | static_cast<unsigned char>(bytes[offset + i]);
  }
  return word;
}

class FrameReader {
 public:
  FrameReader(const std::string& path, os::Descriptor file) : path_(path), file_(std::move(file)) {}

  // Fewer only at the end of the file.
  Result<std::string> take(std::size_t count) {
    std::string bytes(count, '\0');
    std::size_t filled = 0;
    while (filled < count) {
      const ssize_t got = ::read(file_.get(), bytes.data() + filled, count - filled);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) return fail_errno("cannot read " + path_);
      if (got > 0) filled += static_cast<std::size_t>(got);
    }
    bytes.resize(filled);
    return bytes;
  }

  Result<ArchiveFrame> next() {
    const Result<std::string> words = take(2 * kWordBytes);
    if (!words) return pass_on(words);
    if (words->size() < 2 * kWordBytes) return damaged("it is cut short");
    const std::uint64_t size = word_at(*words, 0);
    if (size > kLargestArchiveFrame) return damaged("a length is impossible");
    const Result<std::string> record = take(size);
    if (!record) return pass_on(record);
    if (record->size() < size) return damaged("it is cut short");
    if (frame_checksum(*record) != word_at(*words, kWordBytes))
      return damaged("a checksum is wrong");
    Result<ArchiveFrame> frame = codec::decode<ArchiveFrame>(*record);
    return frame ? std::move(frame) : damaged(frame.error().message);
  }

  Failure damaged(std::string_view detail) const {
    return fail("the archive {} is damaged ({}); use another copy of it", in_quotes(path_), detail);
  }

 private:
  const std::string& path_;
  os::Descriptor file_;
};

}  // namespace

ArchiveWriter::~ArchiveWriter() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

Result<void> ArchiveWriter::write(std::string_view bytes) {
  return os::write_all(file_.get(), bytes).map_error([this](const Error& error) {
    return Error{compose("cannot write {} ({})", path_, error.message), error.kind};
  });
}

Result<void> ArchiveWriter::begin(ArchiveHead head) {
  const std::string folder = os::parent_path(path_);
  file_.reset(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file_) {
    std::string draft = path_ + ".draft-XXXXXX";
    file_.reset(::mkostemp(draft.data(), O_CLOEXEC));
    if (!file_) return fail_errno("cannot make a file in " + folder);
    draft_ = std::move(draft);
  }
  return write(std::string{kArchiveLine} + framed(std::move(head)));
}

Result<void> ArchiveWriter::add(ArchivePart part) {
  jobs_ += part.jobs.size();
  return write(framed(std::move(part)));
}

Result<void> ArchiveWriter::finish() {
  if (Result<void> written = write(framed(ArchiveEnd{jobs_})); !written) return written;
  if (::fsync(file_.get()) != 0) return fail_errno("cannot sync " + path_);
  const std::string source = draft_.empty() ? compose("/proc/self/fd/{}", file_.get()) : draft_;
  if (::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return fail_errno("cannot make " + path_);
  }
  return {};
}

Result<void> read_archive(const std::string& path,
                          const std::function<Result<void>(const ArchiveHead&)>& on_head,
                          const std::function<void(ArchivePart&)>& on_part) {
  Result<os::Descriptor> file = os::open_file(path, O_RDONLY);
  if (!file) return pass_on(file);
  FrameReader reader{path, std::move(*file)};
  const Result<std::string> line = reader.take(kArchiveLine.size());
  if (!line) return pass_on(line);
  if (*line != kArchiveLine) {
    if (line->starts_with("Rota archive ")) {
      return fail("{} is in a newer format; read it with the release that made it",
                  in_quotes(path));
    }
    return fail("{} is not an archive, which `rota history --archive` makes; name another file",
                in_quotes(path));
  }
  std::uint64_t jobs = 0;
  for (bool first = true;; first = false) {
    Result<ArchiveFrame> frame = reader.next();
    if (!frame) return pass_on(frame);
    const auto* head = std::get_if<ArchiveHead>(&*frame);
    if (first != (head != nullptr)) return reader.damaged("its head is out of place");
    if (head != nullptr) {
      if (Result<void> wanted = on_head(*head); !wanted) return wanted;
    } else if (auto* part = std::get_if<ArchivePart>(&*frame)) {
      jobs += part->jobs.size();
      on_part(*part);
    } else {
      if (std::get<ArchiveEnd>(*frame).jobs != jobs) return reader.damaged("jobs are missing");
      if (!reader.take(1).value_or("").empty()) return reader.damaged("it goes on after its end");
      return {};
    }
  }
}

}  // namespace rota::cli

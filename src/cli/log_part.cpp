#include "cli/log_part.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "cli/job_output.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "model/text.h"
#include "os/descriptor.h"

namespace rota::cli {
namespace {

constexpr std::int64_t kLongestLogPart = std::int64_t{1} << 20U;

struct LogPart {
  std::int64_t offset = 0;
  std::int64_t size = 0;  // Of the file.
  std::string text;
};

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// The next part then has the whole of a UTF-8 character that this one would cut.
void drop_unfinished_character(std::string& text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    const char byte = text[text.size() - back];
    if (continues_character(byte)) continue;
    const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(byte)));
    if (length > back) text.resize(text.size() - back);
    return;
  }
}

Result<LogPart> read_log_part(const Job& job, const std::string& path, std::int64_t offset) {
  if (!job.start && job.attempt == Attempt{}) return LogPart{};
  const Time since = output_written_since(job, path).value_or(Time{});
  const os::Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
  const int cause = file ? 0 : errno;
  if (cause == ENOENT && !has_ended(job.state)) return LogPart{};
  if (cause == ENOENT) {
    return fail(ErrorKind::NotFound,
                "{} does not exist on this host; `rota why {}` tells how the job ended", path,
                job_label(job));
  }
  if (cause == EACCES) {
    return fail(ErrorKind::Denied, "you may not read {}; ask {}, who owns the job", path,
                job.owner.name);
  }
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_errno("cannot open " + path);
  if (!S_ISREG(status.st_mode))
    return fail("the output goes to {}, which keeps nothing to print", path);
  if (last_written(status) < since) return LogPart{};

  LogPart part{.size = status.st_size};
  if (offset < 0) part.offset = std::max<std::int64_t>(0, part.size + offset);
  if (offset > 0 && offset <= part.size) part.offset = offset;
  part.text.resize(static_cast<std::size_t>(std::min(kLongestLogPart, part.size - part.offset)));
  const ssize_t count = ::pread(file.get(), part.text.data(), part.text.size(), part.offset);
  if (count < 0) return fail_errno("cannot read " + path);
  part.text.resize(static_cast<std::size_t>(count));
  if (!has_ended(job.state) || part.offset + count < part.size)
    drop_unfinished_character(part.text);
  for (int skipped = 0; skipped < 3 && offset < 0 && part.offset > 0; ++skipped) {
    if (part.text.empty() || !continues_character(part.text.front())) break;
    part.text.erase(0, 1);
    ++part.offset;
  }
  return part;
}

}  // namespace

Result<std::int64_t> parse_log_offset(std::string_view text) {
  const bool from_end = text.starts_with('-');
  const std::optional<std::uint64_t> bytes = parse_unsigned(text.substr(from_end ? 1 : 0));
  if (!bytes || *bytes > INT64_MAX)
    return fail("{} is not a count of bytes; write one such as 0 or -4096", in_quotes(text));
  return static_cast<std::int64_t>(*bytes) * (from_end ? -1 : 1);
}

int print_log_part(const JobView& view, Stream stream, std::int64_t offset, bool json) {
  const Job& job = view.job;
  if (job.array) {
    return report(
        {compose("job {0} is an array; name one of its tasks, as in {0}_INDEX", job_label(job))});
  }
  const std::string path = stream_path(view, stream);
  const Result<LogPart> part = read_log_part(job, path, offset);
  if (!part) return report(part.error());
  if (!json) {
    print(part->text);
    return 0;
  }
  print_line(text_of({{"id", number(job.id)},
                      {"label", job_label(job)},
                      {"state", state_name(job.state)},
                      {"path", text_or_null(path)},
                      {"text", part->text},
                      {"offset", part->offset},
                      {"next_offset", part->offset + std::ssize(part->text)},
                      {"size", part->size}}));
  return 0;
}

}  // namespace rota::cli

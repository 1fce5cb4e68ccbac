#include "node/receipt.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "model/codec.h"
#include "node/bundle.h"
#include "os/files.h"

namespace rota::node {
namespace {

// One sector, which a disk writes whole. The first byte gives the length of what counts.
constexpr std::size_t kReceiptBytes = 256;

std::string receipt_path(const std::string& spool, RunKey run, const std::string& sender) {
  return compose("{}/receipts/{}.{}", spool, run_name(run), sender);
}

}  // namespace

bool lock_soon(int file) {
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries; ++tries) {
    if (::flock(file, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) return false;
    std::this_thread::sleep_for(Duration{10});
  }
  return false;
}

bool Receipt::exists(const std::string& spool, RunKey run, const std::string& sender) {
  return ::access(receipt_path(spool, run, sender).c_str(), F_OK) == 0;
}

Result<Receipt> Receipt::open(const std::string& spool, const Consignment& consignment,
                              const std::string& sender) {
  Receipt receipt;
  receipt.path_ = receipt_path(spool, consignment.run, sender);
  const std::string folder = os::parent_path(receipt.path_);
  if (const Result<void> made = os::make_directories(folder, 0700); !made) return pass_on(made);
  Result<os::Descriptor> file = os::open_file(receipt.path_, O_RDWR | O_CREAT, 0600);
  if (!file) return pass_on(file);
  receipt.file_ = std::move(*file);
  if (!lock_soon(receipt.file_.get())) {
    return fail(ErrorKind::Unavailable, "an earlier delivery is still being written");
  }
  const Result<std::string> bytes = os::read_all(receipt.file_.get());
  if (!bytes) return pass_on(bytes);
  if (!bytes->empty()) {
    const auto length = static_cast<unsigned char>(bytes->front());
    receipt.content_ = codec::decode<Content>(bytes->substr(1, length)).value_or(Content{});
  } else if (const Result<void> synced = os::sync_path(folder); !synced) {
    return pass_on(synced);
  }
  if (receipt.content_.submitted != consignment.submitted) {
    receipt.content_ = {.submitted = consignment.submitted};
  }
  return receipt;
}

Result<void> Receipt::save() const {
  std::string bytes = codec::encode(content_);
  ROTA_ASSERT(bytes.size() < kReceiptBytes);
  bytes.insert(bytes.begin(), static_cast<char>(bytes.size()));
  bytes.resize(kReceiptBytes);
  if (::pwrite(file_.get(), bytes.data(), bytes.size(), 0) != ssize_t{kReceiptBytes}) {
    return fail_errno("cannot write " + path_);
  }
  return {};
}

Result<void> Receipt::sync() const {
  if (::fdatasync(file_.get()) != 0) return fail_errno("cannot write " + path_);
  return {};
}

void Receipt::remove() const { ::unlink(path_.c_str()); }

}  // namespace rota::node

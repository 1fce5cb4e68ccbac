#include "provision/image/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "os/files.h"

namespace rota::provision {
namespace {

class RunningDigest {
 public:
  RunningDigest() {
    ROTA_ASSERT(::EVP_DigestInit_ex(context_.get(), ::EVP_sha256(), nullptr) == 1);
  }
  void add(const char* bytes, std::size_t size) { ::EVP_DigestUpdate(context_.get(), bytes, size); }
  std::string finish() {
    std::array<unsigned char, 32> digest{};
    ::EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    std::string text;
    for (const unsigned byte : digest) text += compose("{:02x}", byte);
    return text;
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{::EVP_MD_CTX_new(),
                                                              ::EVP_MD_CTX_free};
};

}  // namespace

std::string sha256_of(std::string_view bytes) {
  RunningDigest digest;
  digest.add(bytes.data(), bytes.size());
  return digest.finish();
}

Result<StoredFile> measure_file(const std::string& path) {
  const Result<os::Descriptor> file = os::open_file(path, O_RDONLY);
  if (!file) return pass_on(file);
  RunningDigest digest;
  std::string block(std::size_t{1} << 18U, 0);
  std::uint64_t size = 0;
  while (const ssize_t count = ::read(file->get(), block.data(), block.size())) {
    if (count < 0) return fail_errno("cannot read " + path);
    digest.add(block.data(), static_cast<std::size_t>(count));
    size += static_cast<std::uint64_t>(count);
  }
  return StoredFile{path, size, digest.finish()};
}

}  // namespace rota::provision

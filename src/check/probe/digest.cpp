#include "check/probe/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "os/files.h"

namespace rota::check::probe {
namespace {

class Hasher {
 public:
  Hasher() { ROTA_ASSERT(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }
  void add(const char* bytes, std::size_t size) { EVP_DigestUpdate(context_.get(), bytes, size); }
  std::string finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
    EVP_DigestFinal_ex(context_.get(), sum.data(), nullptr);
    std::string text;
    for (std::size_t i = 0; i < 8; ++i) text += compose("{:02x}", sum.at(i));
    return text;
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string digest_of(const Facts& facts) {
  Hasher hasher;
  for (const auto& [name, value] : facts) {
    hasher.add(name.c_str(), name.size() + 1);
    hasher.add(value.c_str(), value.size() + 1);
  }
  return hasher.finish();
}

Result<std::string> digest_of_file(const std::string& path) {
  const auto file = os::open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (!file) return pass_on(file);
  static std::array<char, std::size_t{1} << 17U> block;
  Hasher hasher;
  while (const ssize_t size = ::read(file->get(), block.data(), block.size())) {
    if (size < 0) return fail_errno("cannot read " + path);
    hasher.add(block.data(), static_cast<std::size_t>(size));
  }
  return hasher.finish();
}

}  // namespace rota::check::probe

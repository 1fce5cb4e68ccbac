#include "wire/net/digest.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <span>

#include "model/result.h"

namespace rota::wire {
namespace {

std::string hexadecimal(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned byte : bytes) text += {kDigits[byte >> 4U], kDigits[byte & 15U]};
  return text;
}

}  // namespace

Digest::Digest() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  ROTA_ASSERT(state_ && EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) == 1);
}

void Digest::add(std::string_view bytes) {
  ROTA_ASSERT(EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Digest::finish() {
  std::array<unsigned char, 32> sum{};
  ROTA_ASSERT(EVP_DigestFinal_ex(state_.get(), sum.data(), nullptr) == 1);
  return hexadecimal(sum);
}

std::string digest_of(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.finish();
}

std::string random_secret() {
  std::array<unsigned char, 16> bytes{};
  ROTA_ASSERT(RAND_priv_bytes(bytes.data(), bytes.size()) == 1);
  return hexadecimal(bytes);
}

}  // namespace rota::wire

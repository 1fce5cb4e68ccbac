// SHA-256 and random secrets, both as lower-case hexadecimal.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace rota::wire {

class Digest {
 public:
  Digest();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::shared_ptr<evp_md_ctx_st> state_;
};

std::string digest_of(std::string_view bytes);
// 128 bits.
std::string random_secret();

}  // namespace rota::wire

// Descriptor: owns one file descriptor. Every descriptor that os/ makes is close-on-exec.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "model/result.h"

namespace rota::os {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Descriptor() { reset(); }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  void reset(int number = -1);

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};
Result<Pipe> make_pipe();

void set_nonblocking(int descriptor);
// To the end of the file; on a non-blocking descriptor, what is there now.
Result<std::string> read_all(int descriptor);
Result<void> write_all(int descriptor, std::string_view bytes);

// Opens /dev/null as any of 0, 1 and 2 that is closed, so that no other file is mistaken for one.
void fill_standard_descriptors();
// Closes every descriptor from `first` up.
void close_from(int first);

}  // namespace rota::os

// Reads what model/codec.h wrote straight into a value that is used again and again. It builds no
// document and seldom allocates, which is what lets a report pass over a million records.
#pragma once

#include "model/codec.h"

namespace rota::store {

class QuickDecoder {
 public:
  // False if `bytes` are not one value of that type; `value` is then in any state.
  template <typename T>
  static bool decode(std::string_view bytes, T& value) {
    QuickDecoder decoder{bytes};
    return decoder.read(value) && decoder.rest_.empty();
  }

 private:
  // MessagePack's first bytes. Within a family, each next one has a length twice as wide.
  static constexpr unsigned kFixArray = 0x90;
  static constexpr unsigned kNil = 0xC0;
  static constexpr unsigned kFalse = 0xC2;
  static constexpr unsigned kBytes = 0xC4;
  static constexpr unsigned kUnsigned = 0xCC;
  static constexpr unsigned kSigned = 0xD0;
  static constexpr unsigned kArray = 0xDC;
  static constexpr unsigned kNegativeFix = 0xE0;
  static constexpr unsigned kNone = 0xC1;  // Never used, so it stands for the end of the input.

  explicit QuickDecoder(std::string_view bytes) : rest_(bytes) {}

  unsigned peek() const { return rest_.empty() ? kNone : static_cast<unsigned char>(rest_[0]); }

  // Takes the first byte, and the number of `width` bytes after it.
  bool take(std::size_t width, std::uint64_t& value) {
    if (rest_.size() <= width) return false;
    value = 0;
    for (std::size_t i = 1; i <= width; ++i) {
      value = value << 8U | static_cast<unsigned char>(rest_[i]);
    }
    rest_.remove_prefix(width + 1);
    return true;
  }

  bool take_integer(std::int64_t& value) {
    const unsigned first = peek();
    if (first < 0x80 || first >= kNegativeFix) {
      value = first < 0x80 ? first : std::int64_t{first} - 0x100;
      rest_.remove_prefix(1);
      return true;
    }
    if (first < kUnsigned || first >= kSigned + 4) return false;
    const std::size_t width = std::size_t{1} << (first & 3U);
    std::uint64_t raw = 0;
    if (!take(width, raw)) return false;
    const std::size_t spare = first < kSigned ? 0 : 64 - 8 * width;
    value = static_cast<std::int64_t>(raw << spare) >> spare;
    return true;
  }

  bool take_bytes(std::string_view& value) {
    const unsigned family = peek() - kBytes;
    std::uint64_t size = 0;
    if (family > 2 || !take(std::size_t{1} << family, size) || size > rest_.size()) return false;
    value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return true;
  }

  bool take_array(std::uint64_t& size) {
    const unsigned first = peek();
    if (first - kFixArray < 16) {
      size = first - kFixArray;
      rest_.remove_prefix(1);
      return true;
    }
    return first - kArray < 2 && take(std::size_t{2} << (first - kArray), size) &&
           size <= rest_.size();
  }

  // The members that a later release has added.
  bool skip(std::uint64_t values) {
    for (; values > 0; --values) {
      std::uint64_t size = 0;
      std::int64_t integer = 0;
      std::string_view bytes;
      if (peek() == kNil || peek() - kFalse < 2) {
        rest_.remove_prefix(1);
      } else if (take_array(size)) {
        values += size;
      } else if (!take_integer(integer) && !take_bytes(bytes)) {
        return false;
      }
    }
    return true;
  }

  template <std::integral T>
  bool read(T& value) {
    std::int64_t wide = 0;
    if (!take_integer(wide)) return false;
    value = static_cast<T>(wide);
    return static_cast<std::int64_t>(value) == wide;
  }

  template <codec::Enumeration T>
  bool read(T& value) {
    std::underlying_type_t<T> raw{};
    if (!read(raw)) return false;
    value = static_cast<T>(raw);
    return true;
  }

  bool read(bool& value) = delete;  // No record that is read this way has one.

  bool read(Duration& value) {
    constexpr std::int64_t kLongest = kNever.time_since_epoch().count();
    std::int64_t count = 0;
    if (!take_integer(count)) return false;
    value = Duration{count};
    return count <= kLongest && count >= -kLongest;
  }

  bool read(Time& value) {
    Duration since_epoch{};
    if (!read(since_epoch)) return false;
    value = Time{since_epoch};
    return true;
  }

  bool read(std::string& value) {
    std::string_view bytes;
    if (!take_bytes(bytes)) return false;
    value.assign(bytes);
    return true;
  }

  template <typename T>
  bool read(std::optional<T>& value) {
    if (peek() != kNil) return read(value.emplace());
    value.reset();
    rest_.remove_prefix(1);
    return true;
  }

  template <typename T>
  bool read(std::vector<T>& values) {
    std::uint64_t size = 0;
    if (!take_array(size)) return false;
    values.resize(size);
    for (T& value : values) {
      if (!read(value)) return false;
    }
    return true;
  }

  template <codec::Record T>
  bool read(T& value) {
    std::uint64_t size = 0;
    if (!take_array(size)) return false;
    if (size < std::tuple_size_v<decltype(value.fields())>) value = T{};
    const auto read_next = [&](auto& field) {
      if (size == 0) return true;
      --size;
      return this->read(field);
    };
    return std::apply([&](auto&... field) { return (read_next(field) && ...); }, value.fields()) &&
           skip(size);
  }

  std::string_view rest_;
};

}  // namespace rota::store

// The binary form of values, for the wire and the store: MessagePack.
//
// A struct is an array of its ROTA_FIELDS. A reader ignores members that it does not know and
// leaves missing ones at their defaults, so releases that only add members understand each other.
// Decoding trusts nothing about its input but checks only types: callers check values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota::codec {

class Writer {
 public:
  void nil();
  void boolean(bool value);
  void integer(std::int64_t value);
  void natural(std::uint64_t value);
  void bytes(std::string_view value);
  void array(std::size_t size);
  std::string take() { return std::move(buffer_); }

 private:
  std::string buffer_;
};

// One value of a Document. A getter returns false if the value has another type.
class Value {
 public:
  explicit Value(const void* object) : object_(object) {}
  bool is_nil() const;
  bool get(bool& value) const;
  bool get(std::int64_t& value) const;
  bool get(std::uint64_t& value) const;
  bool get(std::string& value) const;
  bool array_size(std::size_t& size) const;
  Value operator[](std::size_t index) const;

 private:
  const void* object_;  // A msgpack::object; its header is too heavy to include here.
};

class Document {
 public:
  // `bytes` must outlive the document.
  static Result<Document> parse(std::string_view bytes);
  Value root() const { return Value{root_.get()}; }

 private:
  std::shared_ptr<const void> root_;
};

template <typename T>
struct Form;

template <typename T>
void write(Writer& out, const T& value) {
  Form<T>::write(out, value);
}

template <typename T>
bool read(Value in, T& value) {
  return Form<T>::read(in, value);
}

template <>
struct Form<bool> {
  static void write(Writer& out, bool value) { out.boolean(value); }
  static bool read(Value in, bool& value) { return in.get(value); }
};

template <>
struct Form<std::string> {
  static void write(Writer& out, const std::string& value) { out.bytes(value); }
  static bool read(Value in, std::string& value) { return in.get(value); }
};

template <std::integral T>
struct Form<T> {
  static void write(Writer& out, T value) {
    if constexpr (std::is_signed_v<T>) {
      out.integer(value);
    } else {
      out.natural(value);
    }
  }
  static bool read(Value in, T& value) {
    std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t> wide = 0;
    if (!in.get(wide) || !std::in_range<T>(wide)) return false;
    value = static_cast<T>(wide);
    return true;
  }
};

template <typename T>
concept Enumeration = std::is_enum_v<T>;

template <Enumeration T>
struct Form<T> {
  using Number = std::underlying_type_t<T>;
  static void write(Writer& out, T value) { codec::write(out, static_cast<Number>(value)); }
  static bool read(Value in, T& value) {
    Number raw{};
    if (!codec::read(in, raw)) return false;
    value = static_cast<T>(raw);
    return true;
  }
};

template <>
struct Form<Duration> {
  static void write(Writer& out, Duration value) { out.integer(value.count()); }
  static bool read(Value in, Duration& value) {
    constexpr std::int64_t kLongest = kNever.time_since_epoch().count();
    std::int64_t count = 0;
    if (!in.get(count) || count > kLongest || count < -kLongest) return false;
    value = Duration{count};
    return true;
  }
};

template <>
struct Form<Time> {
  static void write(Writer& out, Time value) { codec::write(out, value.time_since_epoch()); }
  static bool read(Value in, Time& value) {
    Duration since_epoch{};
    if (!codec::read(in, since_epoch)) return false;
    value = Time{since_epoch};
    return true;
  }
};

template <typename T>
struct Form<std::optional<T>> {
  static void write(Writer& out, const std::optional<T>& value) {
    value ? codec::write(out, *value) : out.nil();
  }
  static bool read(Value in, std::optional<T>& value) {
    value.reset();
    return in.is_nil() || codec::read(in, value.emplace());
  }
};

// A null pointer is written as a default value.
template <typename T>
struct Form<std::shared_ptr<const T>> {
  static void write(Writer& out, const std::shared_ptr<const T>& value) {
    value ? codec::write(out, *value) : codec::write(out, T{});
  }
  static bool read(Value in, std::shared_ptr<const T>& value) {
    auto fresh = std::make_shared<T>();
    value = fresh;
    return codec::read(in, *fresh);
  }
};

template <typename T>
struct Form<std::vector<T>> {
  static void write(Writer& out, const std::vector<T>& values) {
    out.array(values.size());
    for (const T& value : values) codec::write(out, value);
  }
  static bool read(Value in, std::vector<T>& values) {
    std::size_t size = 0;
    if (!in.array_size(size)) return false;
    values.clear();
    for (std::size_t i = 0; i < size; ++i) {
      if (!codec::read(in[i], values.emplace_back())) return false;
    }
    return true;
  }
};

// [the alternative's position, its value].
template <typename... Alternatives>
struct Form<std::variant<Alternatives...>> {
  using Variant = std::variant<Alternatives...>;
  static void write(Writer& out, const Variant& value) {
    out.array(2);
    out.natural(value.index());
    std::visit([&out](const auto& held) { codec::write(out, held); }, value);
  }
  static bool read(Value in, Variant& value) {
    std::size_t size = 0;
    std::uint64_t wanted = 0;
    if (!in.array_size(size) || size != 2 || !in[0].get(wanted)) return false;
    std::uint64_t position = 0;
    return ((position++ == wanted && codec::read(in[1], value.template emplace<Alternatives>())) ||
            ...);
  }
};

template <typename T>
concept Record = requires(T value) {
  value.fields();
};

template <Record T>
struct Form<T> {
  static void write(Writer& out, const T& value) {
    out.array(std::tuple_size_v<decltype(value.fields())>);
    std::apply([&out](const auto&... field) { (codec::write(out, field), ...); }, value.fields());
  }
  static bool read(Value in, T& value) {
    std::size_t size = 0;
    if (!in.array_size(size)) return false;
    std::size_t next = 0;
    return std::apply(
        [&](auto&... field) { return ((next >= size || codec::read(in[next++], field)) && ...); },
        value.fields());
  }
};

template <typename T>
std::string encode(const T& value) {
  Writer out;
  write(out, value);
  return out.take();
}

template <typename T>
Result<T> decode(std::string_view bytes) {
  const Result<Document> document = Document::parse(bytes);
  if (!document) return pass_on(document);
  T value{};
  if (!read(document->root(), value)) return fail("the data does not have the expected form");
  return value;
}

}  // namespace rota::codec

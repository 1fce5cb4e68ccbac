#include "model/codec.h"

#include <algorithm>
#include <msgpack/null_visitor.hpp>
#include <msgpack/object.hpp>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>

#include "model/codec_census.h"

namespace rota::codec {
namespace {

constexpr std::size_t kMaxDepth = 24;

class Appender {
 public:
  explicit Appender(std::string& buffer) : buffer_(buffer) {}
  void write(const char* data, std::size_t size) { buffer_.append(data, size); }
  msgpack::packer<Appender> packer() { return {*this}; }

 private:
  std::string& buffer_;
};

const msgpack::object& as_object(const void* pointer) {
  return *static_cast<const msgpack::object*>(pointer);
}

bool refer_to_input(msgpack::type::object_type /*type*/, std::size_t /*size*/, void* /*data*/) {
  return true;
}

// Adds up the lengths that arrays claim. The unpacker allocates by each claim before it reads on,
// so nested claims that are each believable would multiply.
class Census : public msgpack::null_visitor {
 public:
  explicit Census(std::size_t most_values) : room_(most_values) {}

  bool start_array(std::uint32_t size) {
    too_many_ = size > room_;
    if (too_many_) return false;
    room_ -= size;
    return ++depth_ <= kMaxDepth;
  }
  bool end_array() {
    --depth_;
    return true;
  }
  static bool start_map(std::uint32_t /*size*/) { return false; }
  bool too_many() const { return too_many_; }

 private:
  std::size_t room_;
  std::size_t depth_ = 0;
  bool too_many_ = false;
};

Result<void> take_census(std::string_view bytes, std::size_t most_values) {
  constexpr std::size_t kHarmlessBytes = 256;
  if (bytes.size() <= kHarmlessBytes) return {};
  Census census{most_values};
  try {
    if (msgpack::parse(bytes.data(), bytes.size(), census)) return {};
  } catch (const std::exception& error) {
    return fail("the data is not valid MessagePack ({})", error.what());
  }
  if (!census.too_many()) return fail("the data is not valid MessagePack");
  return fail("the data holds more than {} values, which is the limit for {} bytes", most_values,
              bytes.size());
}

}  // namespace

Result<void> check_density(std::string_view bytes) {
  constexpr std::size_t kAlwaysAllowed = 65'536;
  constexpr std::size_t kNeverAllowed = 500'000;
  if (bytes.size() <= kAlwaysAllowed) return {};
  return take_census(bytes, std::min(kAlwaysAllowed + bytes.size() / 4, kNeverAllowed));
}

void Writer::nil() { Appender{buffer_}.packer().pack_nil(); }

void Writer::boolean(bool value) {
  Appender out{buffer_};
  value ? out.packer().pack_true() : out.packer().pack_false();
}

void Writer::integer(std::int64_t value) { Appender{buffer_}.packer().pack_int64(value); }

void Writer::natural(std::uint64_t value) { Appender{buffer_}.packer().pack_uint64(value); }

void Writer::bytes(std::string_view value) {
  Appender{buffer_}.packer().pack_bin(static_cast<std::uint32_t>(value.size()));
  buffer_.append(value);
}

void Writer::array(std::size_t size) {
  Appender{buffer_}.packer().pack_array(static_cast<std::uint32_t>(size));
}

bool Value::is_nil() const { return as_object(object_).is_nil(); }

bool Value::get(bool& value) const {
  const msgpack::object& object = as_object(object_);
  if (object.type != msgpack::type::BOOLEAN) return false;
  value = object.via.boolean;
  return true;
}

bool Value::get(std::int64_t& value) const {
  const msgpack::object& object = as_object(object_);
  if (object.type == msgpack::type::NEGATIVE_INTEGER) {
    value = object.via.i64;
    return true;
  }
  std::uint64_t natural = 0;
  if (!get(natural) || !std::in_range<std::int64_t>(natural)) return false;
  value = static_cast<std::int64_t>(natural);
  return true;
}

bool Value::get(std::uint64_t& value) const {
  const msgpack::object& object = as_object(object_);
  if (object.type != msgpack::type::POSITIVE_INTEGER) return false;
  value = object.via.u64;
  return true;
}

bool Value::get(std::string& value) const {
  const msgpack::object& object = as_object(object_);
  if (object.type != msgpack::type::BIN) return false;
  value.assign(object.via.bin.ptr, object.via.bin.size);
  return true;
}

bool Value::array_size(std::size_t& size) const {
  const msgpack::object& object = as_object(object_);
  if (object.type != msgpack::type::ARRAY) return false;
  size = object.via.array.size;
  return true;
}

Value Value::operator[](std::size_t index) const {
  return Value{&as_object(object_).via.array.ptr[index]};
}

Result<Document> Document::parse(std::string_view bytes) {
  // Nothing can have more elements than the input has bytes. Maps and extensions are not used.
  const std::size_t size = bytes.size();
  if (const Result<void> counted = take_census(bytes, size); !counted) return pass_on(counted);
  const msgpack::unpack_limit limit{size, 0, 0, size, 0, kMaxDepth};
  try {
    std::size_t used = 0;
    const auto handle = std::make_shared<msgpack::object_handle>(
        msgpack::unpack(bytes.data(), size, used, refer_to_input, nullptr, limit));
    if (used != size) return fail("the data goes on after its end");
    Document document;
    document.root_ = std::shared_ptr<const void>{handle, &handle->get()};
    return document;
  } catch (const std::exception& error) {
    return fail("the data is not valid MessagePack ({})", error.what());
  }
}

}  // namespace rota::codec

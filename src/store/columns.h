// Between the model's values and the store's columns.
#pragma once

#include "model/codec.h"
#include "model/ids.h"
#include "store/sqlite.h"

namespace rota::store {

template <codec::Enumeration Id>
std::int64_t column(Id id) {
  return static_cast<std::int64_t>(number(id));
}

inline std::int64_t column(Time time) { return time.time_since_epoch().count(); }

// 64-bit FNV-1a, which is part of the format. It keeps the index of submissions small.
inline std::int64_t key_hash(std::string_view key) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : key) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return static_cast<std::int64_t>(hash);
}

// Decodes each row of a query whose columns are an id and a record.
// `visit(std::int64_t id, Record)` returns Next.
template <typename Record, typename Visit>
Result<void> for_each_record(Database& database, const char* sql, Parameters parameters,
                             Visit visit) {
  return database.for_each(sql, parameters, [&](Row row) -> Result<Next> {
    Result<Record> record = codec::decode<Record>(row.bytes(1));
    if (!record) {
      return database.damaged(compose("record {}: {}", row.integer(0), record.error().message));
    }
    return visit(row.integer(0), std::move(*record));
  });
}

}  // namespace rota::store

// Criterion: one of qselect's comparisons, such as walltime.gt.1:00:00, of a job's attribute.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compat/pbs_status/record.h"
#include "model/result.h"

namespace rota::compat::pbs_status {

enum class Scale : std::uint8_t { Text, Number, Size, Length, Date };

class Criterion {
 public:
  // `text` is [.OP.]VALUE. Without an operator it asks for equality.
  static Result<Criterion> parse(std::string attribute, Scale scale, std::string_view text);
  // NAME.OP.VALUE, of Resource_List.
  static Result<Criterion> parse_resource(std::string_view text);
  static Criterion equal_to(std::string attribute, std::string_view value);

  // An attribute that is not set meets only .ne.
  bool is_met_by(const Record& job) const;

 private:
  std::string attribute_;
  Scale scale_ = Scale::Text;
  std::string_view relation_ = "eq";
  std::string value_;
  std::int64_t amount_ = 0;  // `value_` on a scale other than Text.
};

}  // namespace rota::compat::pbs_status

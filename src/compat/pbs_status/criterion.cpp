#include "compat/pbs_status/criterion.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "client/pbs_values.h"
#include "compat/pbs_status/cells.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::compat::pbs_status {
namespace {

constexpr std::array<std::string_view, 6> kRelations{"eq", "ne", "ge", "gt", "le", "lt"};

Result<std::int64_t> whole_number(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc{} && stop == end) return value;
  return fail("{} is not a whole number; write one such as 5", in_quotes(text));
}

// What [[[[CC]YY]MM]DD]hhmm[.SS] leaves out is today's, where qsub would take the next such time.
Result<Time> selection_time(std::string_view text) {
  const Time now = wall_clock();
  std::string_view rest = text;
  const std::size_t digits = take_while(rest, "0123456789").size();
  const bool is_short = digits >= 4 && digits < 12 && digits % 2 == 0 && !rest.starts_with('-');
  const std::string today = is_short ? date_text(now, "%Y%m%d").substr(0, 12 - digits) : "";
  return client::begin_from_pbs(today + std::string{text}, now)
      .and_then([now](const std::string& time) { return parse_time(time, now); });
}

Result<std::int64_t> amount_on(Scale scale, std::string_view text) {
  switch (scale) {
    case Scale::Number: return whole_number(text);
    case Scale::Size: return client::parse_pbs_size(text);
    case Scale::Length:
      return client::parse_pbs_duration(text).map([](Duration length) { return length.count(); });
    case Scale::Date: return selection_time(text).map(epoch_seconds);
    case Scale::Text: break;
  }
  return 0;
}

Scale scale_of_resource(std::string_view name, std::string_view value) {
  if (name.ends_with("walltime") || name.ends_with("cput")) return Scale::Length;
  if (name.ends_with("mem") || name == "file") return Scale::Size;
  return whole_number(value) ? Scale::Number : Scale::Text;
}

}  // namespace

Result<Criterion> Criterion::parse(std::string attribute, Scale scale, std::string_view text) {
  Criterion criterion = equal_to(std::move(attribute), text);
  criterion.scale_ = scale;
  if (text.starts_with('.')) {
    const auto* relation = std::ranges::find(kRelations, text.substr(1, 2));
    if (relation == kRelations.end() || text.size() < 5 || text[3] != '.') {
      return fail("{} is no comparison; write .eq., .ne., .ge., .gt., .le. or .lt. and a value",
                  in_quotes(text));
    }
    criterion.relation_ = *relation;
    criterion.value_ = text.substr(4);
  }
  if (scale == Scale::Text && criterion.relation_ != "eq" && criterion.relation_ != "ne") {
    return fail("{} is no amount; compare it with .eq. or .ne.", in_quotes(criterion.value_));
  }
  const Result<std::int64_t> amount = amount_on(scale, criterion.value_);
  if (!amount) return pass_on(amount);
  criterion.amount_ = *amount;
  return criterion;
}

Result<Criterion> Criterion::parse_resource(std::string_view text) {
  const std::size_t dot = text.find('.');
  if (dot == 0 || dot == std::string_view::npos) {
    return fail("{} is not NAME.OP.VALUE; write one such as ncpus.gt.4", in_quotes(text));
  }
  const std::string_view name = text.substr(0, dot);
  const Scale scale = scale_of_resource(name, text.substr(std::min(dot + 4, text.size())));
  return parse(compose("Resource_List.{}", name), scale, text.substr(dot));
}

Criterion Criterion::equal_to(std::string attribute, std::string_view value) {
  Criterion criterion;
  criterion.attribute_ = std::move(attribute);
  criterion.value_ = value;
  return criterion;
}

bool Criterion::is_met_by(const Record& job) const {
  const Attribute* own = job.find(attribute_);
  if (own == nullptr) return relation_ == "ne";
  if (scale_ == Scale::Text) return (own->value == value_) == (relation_ == "eq");
  const Result<std::int64_t> amount =
      scale_ == Scale::Date ? epoch_seconds(own->time) : amount_on(scale_, own->value);
  if (!amount || relation_ == "ne") return relation_ == "ne" && amount != amount_;
  if (*amount == amount_) return relation_.find('e') != std::string_view::npos;
  return relation_.starts_with(*amount > amount_ ? 'g' : 'l');
}

}  // namespace rota::compat::pbs_status

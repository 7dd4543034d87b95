// Reading packed parts.
#pragma once

#include <optional>

#include "host/batch/survey.hpp"

namespace hashgrove {

/// Visits each line of a file of records, without regard to any batch: as good, with its record, or as
/// damaged. A .key file has one record, however many lines that takes.
void for_each_record(const Path& path, const SurveyVisitor& visit);

/// Visits a part's keys as good ones without records, for the visitor to fill in.
void for_each_key_of(const BatchDescription& description, std::uint32_t part,
                     const std::function<void(SurveyedKey&)>& visit);

/// Parses a part that is in the folder, and visits each of its ids once, and every line that is none of
/// theirs. Returns its receipt if all is good.
std::optional<v1::Receipt> read_part(const Folder& folder, const BatchDescription& description,
                                     std::uint32_t part, const SurveyVisitor& visit);

/// What survey() does for a part that has a file or a receipt.
void survey_part(const Folder& folder, const BatchDescription& description, std::uint32_t part,
                 bool needs_records, const SurveyVisitor& visit);

}  // namespace hashgrove

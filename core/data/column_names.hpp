#pragma once

#include <string_view>

// What a column's name says about it. A name is never enough: each rule also asks the values.
namespace nnrun {

/// "id", "patient_id", "PassengerId", "Sample No.", "index"; not "Reynolds number" or "price
/// index".
bool names_an_identifier(std::string_view name);

/// "patient_id", "SubjectID", "subject": an identifier whose rows are one person's or animal's.
bool names_a_subject(std::string_view name);

/// "subject" or "animal" alone, which may as well hold "physics" or "cat".
bool names_a_subject_or_kind(std::string_view name);

/// "Date", "timestamp"; not "days_to_due_date".
bool names_a_date(std::string_view name);

/// Those, and "time", "t" or "day".
bool names_a_time(std::string_view name);

/// Those, and "hour" or "period".
bool names_part_of_a_time(std::string_view name);

/// What the column that follows a year counts.
enum class YearPart { month, day, week, quarter };
YearPart part_after_year(std::string_view name);

}  // namespace nnrun

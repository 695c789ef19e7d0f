#include "conformance/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ir/catalog.hpp"

namespace nnrun::conformance {
namespace {

std::string indented(const std::string& lines) {
  std::string text;
  for (const char letter : lines) {
    if (text.empty() || text.back() == '\n') text += "    ";
    text += letter;
  }
  return text;
}

std::string area_table(const Report& report) {
  struct Tally {
    std::string area;
    std::map<Verdict, size_t> counts;
    double seconds = 0;
  };
  std::vector<Tally> tallies;
  for (size_t index = 0; index < report.cases.size(); ++index) {
    const std::string& name = report.cases[index].name;
    const std::string area = name.substr(0, name.find('/'));
    auto tally = std::ranges::find(tallies, area, &Tally::area);
    if (tally == tallies.end()) tally = tallies.insert(tally, {area});
    ++tally->counts[report.results[index].verdict];
    tally->seconds += report.results[index].seconds;
  }
  std::string text = fmt::format("{:16} passed  failed  skipped  not run  seconds\n", "");
  for (auto& [area, counts, seconds] : tallies) {
    text += fmt::format("{:16} {:6}  {:6}  {:7}  {:7}  {:7.1f}\n", area, counts[Verdict::passed],
                        counts[Verdict::failed], counts[Verdict::skipped], counts[Verdict::not_run],
                        seconds);
  }
  return text;
}

std::string accuracy_table(const Report& report) {
  std::string rows;
  for (const Result& result : report.results) {
    for (const Accuracy& row : result.accuracy) {
      rows += fmt::format("{:8} {}  {:9.3f}  {:8}  {}\n", function_info(row.function).name,
                          name_of(row.argument.type), row.ulp, row.samples, row.argument.text());
    }
  }
  return rows.empty() ? "" : "\nagainst MPFR  worst ULP   samples  at\n" + rows;
}

std::string skip_lines(const Report& report) {
  std::map<std::string, size_t> counts;
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::skipped) ++counts[result.cause];
  }
  std::string text;
  for (const auto& [cause, count] : counts) text += fmt::format("SKIPPED {}: {}\n", count, cause);
  return text;
}

std::string escaped(const std::string& text) {
  std::string xml;
  for (const char letter : text) {
    if (std::string_view("<>&\"").find(letter) != std::string_view::npos) {
      xml += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      // A plugin's message may hold any bytes, and XML may not.
      xml += (letter >= ' ' && letter <= '~') || letter == '\n' ? letter : '?';
    }
  }
  return xml;
}

std::string junit_case(const Report& report, size_t index) {
  const Result& result = report.results[index];
  std::string inside;
  if (result.verdict == Verdict::failed || result.verdict == Verdict::unavailable) {
    inside = fmt::format(R"(<failure message="{}">{}</failure>)", escaped(result.cause),
                         escaped(failure_text(report, index, result)));
  } else if (result.verdict != Verdict::passed) {
    inside = fmt::format(R"(<skipped message="{}"/>)",
                         result.verdict == Verdict::skipped ? escaped(result.cause) : "not run");
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                     escaped(report.plugin), escaped(report.cases[index].name), result.seconds,
                     inside);
}

}  // namespace

size_t Report::count(Verdict verdict) const {
  return std::ranges::count(results, verdict, &Result::verdict);
}

bool Report::passed() const { return count(Verdict::failed) == 0 && count(Verdict::passed) > 1; }

std::string Report::replay(size_t index, const Result& result) const {
  if (index == 0) return command;  // Loading is part of every run.
  return fmt::format("{} --case {}", command,
                     result.needs_pack ? cases[index].pack : cases[index].name);
}

std::string failure_text(const Report& report, size_t index, const Result& result) {
  const char* company = result.needs_pack ? "It takes the other cases of its pack to fail.\n" : "";
  return fmt::format("FAILED {}: {}\n{}    replay: {}\n\n", report.cases[index].name, result.cause,
                     indented(company + result.detail), report.replay(index, result));
}

std::string summary_text(const Report& report) {
  const size_t failed = report.count(Verdict::failed);
  std::string verdict = fmt::format("PASSED: {} cases", report.count(Verdict::passed));
  if (!report.passed()) {
    verdict = failed == 0 ? "FAILED: no case ran"
                          : fmt::format("FAILED: {} of {} cases", failed, report.cases.size());
  }
  const Result& loading = report.results.front();
  if (loading.verdict != Verdict::passed) return verdict + "\n";
  return fmt::format("{}\n{}{}\n{}{}\n", loading.detail, area_table(report), accuracy_table(report),
                     skip_lines(report), verdict);
}

std::string details_text(const Report& report) {
  std::string text;
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::passed) text += result.detail + "\n";
  }
  return text + skip_lines(report);
}

std::string junit_text(const std::vector<Report>& reports) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"nnconform\">\n";
  for (const Report& report : reports) {
    std::string cases;
    for (size_t index = 0; index < report.cases.size(); ++index) cases += junit_case(report, index);
    const size_t failures = report.count(Verdict::failed) + report.count(Verdict::unavailable);
    const bool none_ran = failures == 0 && !report.passed();
    if (none_ran)
      cases += "    <testcase name=\"suite\"><failure message=\"no case ran\"/></testcase>\n";
    xml += fmt::format(
        "  <testsuite name=\"{}:{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}  "
        "</testsuite>\n",
        escaped(report.plugin), report.device, report.cases.size() + (none_ran ? 1 : 0),
        none_ran ? 1 : failures, report.count(Verdict::skipped) + report.count(Verdict::not_run),
        cases);
  }
  return xml + "</testsuites>\n";
}

}  // namespace nnrun::conformance

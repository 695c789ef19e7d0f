#include "unit/data/properties.hpp"
#include "data/cells.hpp"
#include "data/row_store.hpp"
#include "data/times.hpp"
#include "io/readers/records.hpp"
#include "io/readers/short_number.hpp"

namespace nnrun {
namespace {

TEST_F(Properties, ATableInAnyDialectGivesItsNumbers) {
  check([] {
    const std::string delimiter = one_of({",", ";", "\t", "|", "  ", ", "});
    const std::string line_end = one_of({"\n", "\r\n", "\r"}), quote = one_of({"", "\""});
    const char decimal = below(2) && (delimiter[0] != ',' || !quote.empty()) ? ',' : '.';
    const std::size_t width = 1 + below(5);
    std::string text = one_of({"", "# exported" + line_end});
    for (std::size_t i = 0; i < width; ++i)
      text += fmt::format("{0}c{1}{0}{2}", quote, i, delimiter);
    text += "y" + line_end;
    Numbers inputs, targets;
    for (std::size_t row = 0, rows = 2 + below(8); row < rows; ++row) {
      for (std::size_t i = 0; i <= width; ++i) {
        const double number = row + i == 0 ? 0.5 : any_number();
        (i < width ? inputs : targets).push_back(number);
        std::string cell = fmt::format("{0}{1}{0}", quote, number);
        std::ranges::replace(cell, '.', decimal);
        text += cell + (i < width ? delimiter : line_end);
      }
      if (below(8) == 0) text += line_end;
    }
    RC_LOG() << text;
    const Dataset data = load_plain(below(4) ? text : utf16(text, below(2)));
    RC_ASSERT(elements(data.train.inputs) == inputs);
    RC_ASSERT(data.train.measured == targets);
  });
}

TEST_F(Properties, RecordsAreTheSameWhereverTheirTextIsCut) {
  const auto records_of = [](char delimiter, std::size_t batch_size) {
    InputFile file("t");
    RecordReader reader(file, Encoding::utf8, batch_size);
    reader.start({delimiter});
    std::string all;
    for (Record record; reader.next(record); all += '\n') {
      all += fmt::format("{} {}", record.line, record.flaw ? record.flaw : "");
      for (const double* number = record.numbers; const std::string_view cell : record.cells)
        all += fmt::format("[{}]{}", cell, *number++);
    }
    return all;
  };
  check([&] {
    std::string text;
    for (std::size_t parts = below(60); parts > 0; --parts)
      text += one_of({"1.5", "a", ",", ",", " ", "\t", "\"", "\"\"", "\n", "\n", "\r", "\r\n"});
    write("t", text);
    const char delimiter = ", \t"[below(3)];
    RC_ASSERT(records_of(delimiter, 1 + below(20)) == records_of(delimiter, text.size()));
  });
}

TEST_F(Properties, AShortNumberIsReadAsAnyOther) {
  check([] {
    std::string text;
    for (std::size_t length = below(18); length > 0; --length)
      text += below(6) ? static_cast<char>('0' + below(10)) : "...-,/:e\xB0"[below(9)];
    const std::string padded = text + "12345678";
    double number = 0, expected = 0;
    const bool is_number = parse_plain_number(text, '.', expected);
    if (parse_short_number(std::string_view(padded).substr(0, text.size()), '.', number)) {
      RC_ASSERT(is_number && number == expected);
    } else {
      RC_ASSERT(!is_number || text.size() > 15U || text.find('e') != text.npos);
    }
  });
}

TEST_F(Properties, RowsInARunAreReadAsEachAlone) {
  check([] {
    const std::string format = one_of({"%FT%TZ", "%d/%m/%Y %R", "%m/%d/%Y %I:%M %p", "%F %T.000"});
    std::string together = "t,id,a,b,y\n", apart = together;
    std::time_t time = 1'704'200'000;  // The second of January, which could be February's first
    for (std::size_t row = 0; row < 40; ++row) {
      time += row == 39 ? 12 * 86400 : 3600 * static_cast<std::time_t>(1 + (below(9) == 0));
      const std::string line =
          fmt::format("{},{},{},{},{}\n", written(row % 2 == 0 ? time : time - 1800, format),
                      below(2), below(9) ? fmt::format("{}e-{}", below(300), below(2)) : "NA",
                      one_of({"u", "u", "\"v\"", ""}), below(9) ? one_of({"1", "0.1"}) : "");
      together += line;
      apart += line + "\n";
    }
    const Strings options = {"data.time=t", "data.sequence=id", "model.delays=0:1"};
    const Dataset first = load_plain(together, options), second = load_plain(apart, options);
    RC_ASSERT(first.schema == second.schema);
    RC_ASSERT(elements(first.train.inputs) == elements(second.train.inputs));
    RC_ASSERT(first.train.missing_targets == second.train.missing_targets);
    RC_ASSERT(std::ranges::equal(first.train.sequences, second.train.sequences, {},
                                 &Sequence::length, &Sequence::length));
  });
}

TEST_F(Properties, AStepFromARecentTimeGivesTheSameInstant) {
  check([] {
    const std::string format = one_of({"%FT%T+01:00", "%d.%m.%y %R", "%T", "%F %k:%M", "%F %r",
                                       "%F %T.000", "%T,3 -0130", "%e %b %Y %T UTC"});
    const auto time = static_cast<std::time_t>(below(3'000'000'000));
    const std::string first = written(time, format);
    std::string second = written(time + static_cast<std::time_t>(below(20'000)), format);
    if (below(4) == 0) second[below(second.size())] = "69: "[below(4)];
    RecentTime recent;
    recent.remember(first);
    const double step = recent.step_to(second);
    RC_ASSERT(std::isnan(step) ||
              parse_time(first, {}).value_or(NAN) + step == parse_time(second, {}).value_or(NAN));
    if (format == "%T") RC_ASSERT(recent.step_to(first) == 0);
  });
}

TEST_F(Properties, HeldRowsKeepEveryBit) {
  check([] {
    const std::size_t width = 1 + below(3), most_digits = 1ULL << below(34);
    RowStore store(width);
    Numbers given, kept;
    for (std::size_t runs = below(20); runs > 0; --runs) {
      const std::size_t rows = 1 + below(3);
      for (std::size_t i = 0; i < rows * width; ++i) {
        const std::string decimal =
            fmt::format("{}{}e-{}", one_of({"", "-"}), below(most_digits), below(4));
        given.push_back(below(8) == 0 ? NAN : std::stod(decimal) + 0.0);
      }
      store.append(std::span(given).last(rows * width).data(), rows);
    }
    store.drain([&](std::size_t, std::span<const double> values) {
      kept.insert(kept.end(), values.begin(), values.end());
    });
    RC_ASSERT(std::ranges::equal(std::as_bytes(std::span(given)), std::as_bytes(std::span(kept))));
  });
}

TEST_F(Properties, ATimeInAnySpellingGivesItsInstant) {
  check([] {
    const auto instant = static_cast<std::time_t>(below(3'000'000'000));
    const int offset = static_cast<int>(below(97)) * 15 - 720;
    const std::time_t local = instant + offset * 60L;
    const std::string format = one_of(
        {"%FT%T", "%Y/%m/%d %T", "%d.%m.%Y %T", "%d-%b-%Y %I:%M:%S %p", "%A, %B %d, %Y %T "});
    std::string text = written(local, format);
    text += fmt::format("{}{:02}{}{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 60,
                        one_of({"", ":"}), std::abs(offset) % 60);
    RC_LOG() << text;
    const auto without_offset = parse_time(text.substr(0, text.find_last_of("+-")), {});
    RC_ASSERT(without_offset.value_or(-1) == static_cast<double>(local));
    RC_ASSERT(parse_time(text, DateOrder::day_first).value_or(-1) == static_cast<double>(instant));
  });
}

TEST_F(Properties, AnArrayInAnyLayoutGivesItsRows) {
  check([] {
    const std::size_t rows = 1 + below(4), high = 1 + below(3), wide = 1 + below(3);
    const std::size_t size = std::size_t{1} << below(4);
    const bool is_big_endian = below(2), is_fortran = below(2), in_columns = below(2);
    Numbers expected(rows * high * wide);
    std::string bytes(expected.size() * size, '\0');
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::size_t row = i / (high * wide), down = i / wide % high, across = i % wide;
      const std::size_t place = is_fortran == in_columns ? i : row + rows * (down + high * across);
      expected[i] = bytes[place * size + (is_big_endian ? size - 1 : 0)] =
          static_cast<char>(below(128));
    }
    const std::string type = fmt::format("{}{}{}", "<>"[is_big_endian], one_of({"i", "u"}), size);
    const std::string shape = in_columns ? fmt::format("{}, {}, {}", wide, high, rows)
                                         : fmt::format("{}, {}, {}", rows, high, wide);
    write("y", npy("|u1", std::to_string(rows) + ",", std::string(rows, '\1')));
    const std::string source =
        fmt::format("data.train={{x='t', y='y', samples='{}'}}", in_columns ? "columns" : "rows");
    const Dataset data =
        load_plain(npy(type, shape, bytes, is_fortran), {source, "data.targets=y1"});
    RC_ASSERT(elements(data.train.inputs) == expected);
  });
}

TEST_F(Properties, ADamagedFileGivesFiniteInputsOrIsRefused) {
  check([] {
    const std::string bytes = damaged(
        one_of({"# c\nt,a,b,y\n2024-01-01,1.5,\"x\",3\n2024-01-02,NA,z,6\n2024-01-03,2,z,7\n",
                npy("<i2", "2, 2", "abcdefgh", true)}));
    try {
      for (const double input : elements(load(bytes, {"data.targets=2"}).train.inputs))
        RC_ASSERT(std::isfinite(input));
    } catch (const InputError& error) {
      RC_ASSERT(std::string_view(error.what()).size() > 5U);
    }
  });
}

TEST_F(Properties, ADamagedJobIsRefusedOrReadsBackAsWritten) {
  check([] {
    write("job.toml",
          damaged("seed = 3 # c\n[data]\ntrain = ['a', { file = 'b', x = 'X', y = 'T' }]\n"
                  "targets = [1, \"y\"]\n[model]\ndelays = '-1:2'\nhidden = [4, 5]\n"));
    Job job;
    try {
      job = load_job("job.toml", overrides({"data.inputs=" + damaged("a,b c,3")}));
    } catch (const InputError&) {
      return;
    }
    const std::string text = job_text(job, ".");
    write("job.toml", text);
    RC_ASSERT(job_text(load_job("job.toml"), ".") == text);
  });
}

}  // namespace
}  // namespace nnrun

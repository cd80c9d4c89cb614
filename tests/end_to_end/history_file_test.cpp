// Gives `history --file` one series in many spellings. It has 24 points, of which the last 12 are
// 20% slower, so every spelling must give one change at index 12.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "operators/core/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// A pattern's {0} is the day of the month, {1} the time that steps, and {2} a steady time.
Words daily_lines(const std::string& pattern, int first_day = 1) {
  Words lines;
  for (int day = first_day; day <= 24; ++day)
    lines.push_back(fmt::format(fmt::runtime(pattern), day, day <= 12 ? 100 : 120, 5));
  return lines;
}

// The lines before the step follow one pattern, and those from it on another.
Words changing_lines(const std::string& before, const std::string& after) {
  Words lines = daily_lines(before);
  lines.resize(12);
  return lines + daily_lines(after, 13);
}

Words newest_first(Words lines) {
  std::reverse(lines.begin(), lines.end());
  return lines;
}

CommandResult history_of_lines(const std::string& heading, const Words& lines,
                               const Words& options = {}) {
  const Scratch scratch;
  scratch.write("t.csv", heading + "\n" + join(lines, "\n") + "\n");
  return scratch.opdiff(Words{"history", "--file", "t.csv", "--format", "json"} + options);
}

// Each change as "TREND INDEX RATIO", or the message if the file is refused.
std::string changes_in(const std::string& heading, const Words& lines, const Words& options = {}) {
  const CommandResult outcome = history_of_lines(heading, lines, options);
  if (outcome.exit_code != 0) return outcome.err;
  const nlohmann::json report = nlohmann::json::parse(outcome.out);
  Words changes;
  for (const nlohmann::json& change : report["changes"]) {
    changes.push_back(fmt::format("{} {} {:.3g}", change["case"].get<std::string>(),
                                  change["index"].get<int>(), change["ratio"].get<double>()));
  }
  return join(changes, "; ");
}

TEST_CASE("history puts a file's lines in order of date") {
  for (const std::string date :
       {"2026-01-{0:02}", "1/{0}/2026", "{0:02}/01/2026", "{0:02}.01.2026", "{0:02}.01.26",
        "2026/01/{0:02}", "{0} Jan 2026", "\"January {0}, 2026\"", "{0}-Jan-26", "1/{0}/26 2:30 PM",
        "2026-01-{0:02}T02:30:00.25+05:30", "Mon Jan {0} 02:30:00 2026 +0100", "202601{0:02}",
        "460{0:02}", "17{0:02}000000"}) {
    CAPTURE(date);
    Words lines = newest_first(daily_lines(date + ",{1}"));
    CHECK(changes_in("date,time", lines) == "time 12 1.2");
    std::rotate(lines.begin(), lines.begin() + 7, lines.end());
    CHECK(changes_in("date,time", lines) == "time 12 1.2");
  }
  CHECK(changes_in("Zeit;Stand", newest_first(daily_lines("{1},5;{0:02}.01.2026"))) ==
        "Zeit 12 1.2");
}

TEST_CASE("history turns round a file that has its newest line first") {
  CHECK(changes_in("build,time", newest_first(daily_lines("{0},{1}"))) == "time 12 1.2");
  Words two_days = daily_lines("2026-01-01,{1}");
  for (int line = 18; line < 24; ++line) two_days[line] = "2026-01-02,120";
  CHECK(changes_in("date,time", newest_first(two_days)) == "time 12 1.2");
  const Words hashes = newest_first(daily_lines("f{0:x}e,{1}"));
  CHECK(changes_in("commit,time", hashes, {"--order", "newest-first"}) == "time 12 1.2");
}

TEST_CASE("history asks about the order if a column runs against the one that it would take") {
  for (const auto& [heading, pattern] :
       NamedTexts{{"week,time", "2026-W{0:02},{1}"},
                  {"month,time", "20{0:02}-12,{1}"},
                  {"version,time", "v1.{0}.0,{1}"},
                  {"ts,time", "17{0:02}000000.123,{1}"},
                  {"date,hour,time", "2026-01-01,{0:02}:00,{1}"}}) {
    const std::string shown = pattern;
    CAPTURE(shown);
    const Words lines = daily_lines(pattern);
    CHECK_CONTAINS(changes_in(heading, lines), "time 12 1.2");
    CHECK_CONTAINS(changes_in(heading, newest_first(lines)), "t.csv:3: '");
    CHECK_CONTAINS(changes_in(heading, newest_first(lines)), "give --order newest-first");
    CHECK_CONTAINS(changes_in(heading, newest_first(lines), {"--order", "newest-first"}),
                   "time 12 1.2");
  }
  Words numbered;
  for (int line = 0; line < 24; ++line)
    numbered.push_back(fmt::format("{},{},{}", line, 123 - line, line < 12 ? 120 : 100));
  for (const std::string heading : {",build,time", "#,build,time"})
    CHECK_CONTAINS(changes_in(heading, numbered),
                   "'build' keeps running back, here from '123' to '122'");
  for (const std::string heading : {"date,time", "when,time"})
    CHECK_CONTAINS(changes_in(heading, daily_lines("{0} days ago,{1}")), "--order");
  CHECK_CONTAINS(changes_in("date,time", changing_lines("{0} Feb,{1}", "{0} Jan,{1}")), "--order");
  CHECK_CONTAINS(
      changes_in("month,time", {"May-25,2", "Apr-25,2", "Mar-25,1", "Feb-25,1", "Jan-25,1"}),
      "--order");
}

TEST_CASE("history takes no order from a loss or a hash, or against the dates") {
  Words lines;
  for (int day = 1; day <= 24; ++day)
    lines.push_back(fmt::format("2026-01-{:02},{},{}", day, 1000 - day, day <= 12 ? 100 : 120));
  CHECK(changes_in("date,build,time", lines) == "time 12 1.2");
  for (std::string& line : lines) line.erase(0, 8);
  CHECK(changes_in("step,loss,time", lines, {"--column", "time"}) == "time 12 1.2");
  CHECK(changes_in("commit,time", {"9a3c779,1", "5b2f88a,1", "1c899bf,1"}).empty());
}

TEST_CASE("history reads a column of units") {
  const Words lines = changing_lines("2026-01-{0:02},900,ms", "2026-01-{0:02},1.080,s");
  for (const std::string heading : {"date,time,unit", "date,time,Einheit"})
    CHECK(changes_in(heading, lines) == "time 12 1.2");
  CHECK(changes_in("rev,a,unit,b,unit", changing_lines("r{0},900,ms,5,us", "r{0},1.08,s,5,us")) ==
        "a 12 1.2");
  CHECK_CONTAINS(changes_in("rev,size,unit", changing_lines("r{0},900,MB", "r{0},1.08,GB")),
                 "t.csv:14: '1.08 GB' is not a number like the others");
  const Words two = changing_lines("r{0},5.5,900,ms", "r{0},5.5,1.08,s");
  CHECK_CONTAINS(changes_in("rev,load,time,unit", two), "t.csv:14: 'unit' changes here");
  CHECK(changes_in("rev,load,time,unit", two, {"--column", "time"}) == "time 12 1.2");
}

TEST_CASE("history follows a name through a change of letter case") {
  CHECK(changes_in("date,name,time", changing_lines("2026-01-{0:02},dot,{1}",
                                                    "2026-01-{0:02},Dot,{1}")) == "dot 12 1.2");
  // MXNet has both of these operators.
  CHECK(changes_in("rev,name,time", daily_lines("a{0},softmax,{2}\na{0},Softmax,{1}")) ==
        "Softmax 12 1.2");
  CHECK_CONTAINS(history_of_lines("name,time", changing_lines("dot,{1}", "Dot,{1}")).err,
                 "'dot' and 'Dot' differ only in letter case");
}

TEST_CASE("history asks about dates that it cannot put in one order") {
  Words lines;
  for (int point = 0; point < 24; ++point)
    lines.push_back(fmt::format("{}/{}/2026,{}", 1 + point % 12, 1 + point / 12,  //
                                point < 12 ? 100 : 120));
  CHECK_CONTAINS(changes_in("date,time", lines),
                 "t.csv:3: '2/1/2026' is 2026-01-02 with --dates day-first, and 2026-02-01 with "
                 "--dates month-first");
  CHECK(changes_in("date,time", lines, {"--dates", "day-first"}) == "time 12 1.2");

  const Words french = newest_first(daily_lines("{0} janv. 2026,{1}"));
  CHECK_CONTAINS(changes_in("date,time", french), "t.csv:2: '24 janv. 2026' is not a date");
  CHECK(changes_in("date,time", french, {"--order", "newest-first"}) == "time 12 1.2");
  CHECK(changes_in("date,time", daily_lines("2026-01-{0:02},{1}") + Words{"Source: our CI"}) ==
        "time 12 1.2");
  // Versions are no dates, though 3.9.24 could be the 3rd of September.
  CHECK(changes_in("release,time", daily_lines("3.9.{0},{1}") + Words{"4.1.1,120"}) ==
        "time 12 1.2");
}

TEST_CASE("history tells the operator sum from a line of totals") {
  CHECK(changes_in("op,date,time", daily_lines("dot,2026-01-{0:02},{2}") +
                                       daily_lines("sum,2026-01-{0:02},{1}")) == "sum 12 1.2");
  CHECK(changes_in("op,time", daily_lines("dot,{2}") + daily_lines("mean,{1}")) == "mean 12 1.2");
  const CommandResult outcome = history_of_lines(
      "time,date", daily_lines("{1},2026-01-{0:02}") + Words{"2640,Grand total", "110,Mean"});
  CHECK_CONTAINS(outcome.out, "\"points\": 24");
  CHECK_CONTAINS(outcome.err, "skipped the totals on lines 26, 27");
}

TEST_CASE("history reads minutes and seconds, and never falls back on a label") {
  for (const auto& [before, after] : NamedTexts{{"1:40.50", "2:00.60"},
                                                {"0:01:40", "0:02:00"},
                                                {"1m40.5s", "2m0.6s"},
                                                {"55.5", "1:06.6"}}) {
    Words lines;
    for (int day = 1; day <= 24; ++day)
      lines.push_back(fmt::format("2026-01-{:02},{},{}", day, day + 9, day <= 12 ? before : after));
    CHECK(changes_in("date,build,time", lines) == "time 12 1.2");
    CHECK(changes_in("date,job,time", lines) == "time 12 1.2");
  }
  CHECK(changes_in("date,time,ms", daily_lines("2026-01-{0:02},{0:02}:30:00,{1}")) == "ms 12 1.2");
  CHECK_CONTAINS(changes_in("date,build,time", daily_lines("2026-01-{0:02},{0},about {1}")),
                 "its only numbers are under 'build', which is taken for a label");
}

TEST_CASE("history takes a # line that has the table's columns for data") {
  Words lines = daily_lines("#1{0:02},{1}");
  CHECK(changes_in("revision,time", lines) == "time 12 1.2");
  lines.front() = "abc,100";
  lines.insert(lines.begin() + 5, "# moved to a new machine, at last");
  CHECK(changes_in("# threads, 4\nrevision,time", lines) == "time 12 1.2");
  CHECK(changes_in("#revision,time", daily_lines("a{0},{1}")) == "time 12 1.2");
  Words dated = daily_lines("2026-01-{0:02},{1}");
  dated.insert(dated.begin() + 5, "#2026-01-05,999");
  CHECK(changes_in("date,time", dated) == "time 12 1.2");
  Words values = daily_lines("{1}");
  values[3] = "#N/A";
  CHECK(changes_in("time", values) == "time 12 1.2");
}

TEST_CASE("history gives a trend to each name that the lines take turns with") {
  const Words turns = daily_lines("2026-01-{0:02},dot,{1}\n2026-01-{0:02},relu,{2}");
  for (const std::string heading : {"kernel", "build", "Schicht"})
    CHECK(changes_in("date," + heading + ",time", turns) == "dot 12 1.2");
  CHECK(changes_in("kernel,time", daily_lines("dot,{1}\nrelu,{2}")) == "dot 12 1.2");
  CHECK(changes_in("kernel,rev,time", daily_lines("relu,a{0},{2}") + daily_lines("dot,a{0},{1}")) ==
        "dot 12 1.2");
  CHECK(changes_in("rev,size,time", daily_lines("a{0},64,{2}\na{0},512,{1}")) == "size=512 12 1.2");
  CHECK(changes_in("kernel,time", daily_lines("relu,{2}") + daily_lines("dot,{1}"),
                   {"--by", "kernel"}) == "dot 12 1.2");
  CHECK_CONTAINS(history_of_lines("date,kernel,time", turns, {"--by", "none"}).out,
                 "\"points\": 48");
  // A column that changes with the time is part of the series, and splitting would hide the step.
  CHECK(changes_in("date,kernel,time", daily_lines("2026-01-{0:02},linux-{1},{1}")) ==
        "time 12 1.2");
  CHECK_CONTAINS(history_of_lines("date,kernel,time",
                                  daily_lines("2026-01-{0:02},dot,{1}") + Words{"2026-01-24,sin,1"})
                     .err,
                 "t.csv:26: this line repeats the date of line 25");
}

TEST_CASE("history aligns a case that was added later") {
  const Words dated =
      daily_lines("2026-01-{0:02},relu,{1}", 5) + daily_lines("2026-01-{0:02},dot,{2}");
  CHECK(changes_in("date,name,time", dated) == "relu 12 1.2");
  CHECK_CONTAINS(history_of_lines("date,name,time", dated).out, "\"date\": \"2026-01-13T");
  const Words stamped = daily_lines("2026-01-{0:02} 02:00:07,dot,{2}") +
                        daily_lines("2026-01-{0:02} 02:00:09,relu,{1}", 5);
  CHECK(changes_in("date,name,time", stamped) == "relu 12 1.2");
  const Words revisions = daily_lines("a{0},dot,{2}") + daily_lines("a{0},relu,{1}", 5);
  CHECK(changes_in("rev,name,time", revisions) == "relu 12 1.2");
  CHECK_CONTAINS(history_of_lines("rev,name,time", revisions).out, "\"revision\": \"a13\"");
}

TEST_CASE("history asks whether a mark is decimal or between thousands") {
  for (const std::string separator : {";", "\t"}) {
    for (const std::string mark : {".", ","}) {
      Words lines;
      for (int point = 0; point < 24; ++point)
        lines.push_back("a" + separator + (point < 12 ? "900" : "1" + mark + "080"));
      const std::string heading = "rev" + separator + "time";
      CHECK_CONTAINS(changes_in(heading, lines), "t.csv:14: '1" + mark + "080' is ");
      CHECK(changes_in(heading, lines, {"--decimal", mark == "." ? "comma" : "point"}) ==
            "time 12 1.2");
    }
  }
  CHECK(changes_in("rev;time", daily_lines("a{0};{1},001")) == "time 12 1.2");
  CHECK(changes_in("rev\tsize\ttime", daily_lines("a{0}\t64\t{1}.001")) == "time 12 1.2");
  CHECK_CONTAINS(changes_in("rev,time", daily_lines("a{0},1,{1}")),
                 "t.csv:2: the line has more cells than line 1");
  const Words quoted = changing_lines("a{0},\"900\"", "a{0},\"1.080\"");
  CHECK_CONTAINS(changes_in("rev,time", quoted), "t.csv:14: '1.080' is 1.08 with --decimal point");
  CHECK(changes_in("rev,time", quoted, {"--decimal", "comma"}) == "time 12 1.2");
  CHECK(changes_in("rev,time", changing_lines("a{0},1", "a{0},1.201")) == "time 12 1.2");
  CHECK(changes_in("name,time", daily_lines("dot,{1}\nrelu,1.125")) == "dot 12 1.2");
}

TEST_CASE("history does not split a number at a space between thousands") {
  const Words lines = changing_lines("2026-01-{0:02} 900", "2026-01-{0:02} 1 080");
  for (const std::string heading : {"date time", "when ms", ""})
    CHECK_CONTAINS(changes_in(heading, lines), "'1 080' may be one number or two");
  CHECK_CONTAINS(changes_in("", changing_lines("a{0},900", "a{0},1,080")),
                 "t.csv:14: the line has more cells than line 2");
}

TEST_CASE("history says in one line what it took from a file") {
  CHECK(history_of_lines("date;build;name;time (ms)",
                         newest_first(daily_lines("{0:02}.01.2026;{0};dot;{1},5")))
            .err ==
        "t.csv: read 'time (ms)' in ms, with decimal commas, a trend for each 'name', in order of "
        "'date'; left out 'build'\n");
  CHECK_CONTAINS(history_of_lines("rev,images/s", daily_lines("a{0},{1}")).err,
                 "'images/s' is a rate");
}

}  // namespace
}  // namespace opdiff

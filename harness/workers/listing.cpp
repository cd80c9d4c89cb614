#include "harness/workers/listing.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "harness/model/printable.hpp"
#include "harness/suites/entry.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

bool is_part(const ListedRow& row) {
  return row.role == ModelRole::call || row.role == ModelRole::kernel;
}

ListedRow listed_row_from(const Message& line) {
  const auto number = [&](const char* name) { return line.find(name) ? line.real(name) : 0; };
  ListedRow row{line.text("case"),
                line.find("reproducer").value_or(""),
                parse_name<ModelRole>(line.find("role").value_or("plain"), "role"),
                printable(line.find("callers").value_or("")),
                {number("calls")},
                {number("ns")}};
  row.times_whole_with_parts = line.find("with_parts") == "1";
  for (const std::string& figure : line.every("figure_ns")) {
    const auto equals = figure.find('=');
    row.figures[kBase].push_back({printable(figure.substr(0, equals)), Unit::ns,
                                  parse_real(figure.substr(equals + 1)).value_or(0)});
  }
  return row;
}

std::string reasons_of(const std::vector<Listing>& sides) {
  const bool are_alike = sides.front().unloaded == sides.back().unloaded;
  std::vector<std::string> reasons;
  for (std::size_t side = 0; side < (are_alike ? 1 : sides.size()); ++side) {
    const std::string lead = sides.size() == 1 ? ""
                             : are_alike       ? "on both sides, "
                                               : "in " + name_of(kSides.at(side)) + ", ";
    for (const auto& [file, reason] : sides[side].unloaded) reasons.push_back(lead + reason);
  }
  return reasons.empty() ? "the builds list no row" : join(reasons, "\n  ");
}

void link_to_model(std::vector<ListedRow>& rows) {
  const auto whole = std::ranges::find(rows, ModelRole::model, &ListedRow::role);
  if (whole == rows.end()) return;
  const auto count = static_cast<std::size_t>(
      std::ranges::count_if(rows, [](const ListedRow& row) { return is_part(row); }));
  for (ListedRow& row : rows) {
    if (row.role == ModelRole::plain) continue;
    row.model_case = whole->case_text;
    row.model_ns = whole->call_ns;
    row.part_count = count;
  }
}

}  // namespace

Listing listing_from(const std::vector<Message>& lines) {
  Listing listing;
  for (const Message& line : lines) {
    if (line.verb == "row") listing.rows.push_back(listed_row_from(line));
    if (line.verb == "preamble") listing.preamble += line.text("code");
    if (line.verb == "unloaded")
      listing.unloaded.emplace_back(line.text("file"), line.text("reason"));
    if (line.verb != "listed") continue;
    listing.variables = line.every("variable");
    listing.warnings = line.every("warning");
  }
  if (listing.rows.size() > kMostCases)
    throw InputError("it lists over 100,000 rows, which is past the limit; split its file");
  return listing;
}

Listing join_listings(const std::vector<Listing>& sides) {
  const bool keeps_parts = std::ranges::all_of(sides, [](const Listing& side) {
    return std::ranges::count(side.rows, ModelRole::model, &ListedRow::role) > 0 &&
           std::ranges::any_of(side.rows, [](const ListedRow& row) { return is_part(row); });
  });
  Listing joined;
  std::map<std::string, std::size_t> indices;
  std::set<std::string> warnings;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const ListedRow& row : sides[side].rows) {
      if (is_part(row) && !keeps_parts) continue;
      const auto [found, is_new] = indices.emplace(row.case_text, joined.rows.size());
      if (is_new) joined.rows.push_back({row.case_text, row.reproducer, row.role, row.callers});
      ListedRow& both = joined.rows[found->second];
      both.times_whole_with_parts = keeps_parts && row.times_whole_with_parts;
      both.calls.at(side) = row.calls[kBase];
      both.call_ns.at(side) = row.call_ns[kBase];
      both.figures.at(side) = row.figures[kBase];
    }
    std::ranges::copy(sides[side].variables, std::back_inserter(joined.variables));
    warnings.insert(sides[side].warnings.begin(), sides[side].warnings.end());
    if (joined.preamble.empty()) joined.preamble = sides[side].preamble;
  }
  if (joined.rows.empty()) throw InputError(reasons_of(sides));
  for (const auto& [file, reason] : sides.front().unloaded) {
    if (Params(sides.back().unloaded).has(file)) joined.rows.push_back({file});
  }
  link_to_model(joined.rows);
  joined.warnings = {warnings.begin(), warnings.end()};
  return joined;
}

}  // namespace opdiff

#pragma once

// A suite's entry, and the cases that its sweeps multiply out to.

#include <string>
#include <vector>

#include "harness/suites/placed_case.hpp"

namespace opdiff {

constexpr std::size_t kMostCases = 100'000;

struct Axis {
  std::string name;
  std::vector<std::string> values;
  bool is_shared = false;  // by all entries: a variable of the suite, or an axis of --set
};

struct Entry {
  PlacedCase first;  // without parameters
  std::vector<Axis> params = {};
  std::vector<Axis> variables = {};  // the suite's that it uses, then its own

  std::string calls = {};
  std::string title = {};
};

// Throws InputError.
Entry entry_of_case(const std::string& text, const std::string& place);

// Reads "batch=1,2,4", as --set takes it. Throws InputError.
Axis parse_setting(const std::string& text);

// A setting replaces the values of a variable, or of an axis that every case takes.
void apply_settings(const std::vector<Axis>& settings, Entry& entry);

// Stops just past kMostCases.
std::size_t case_count(const Entry& entry);

// The last parameter varies fastest. Throws InputError, naming the place.
void expand(const Entry& entry, const std::string& suite_name, std::vector<PlacedCase>& cases);

}  // namespace opdiff

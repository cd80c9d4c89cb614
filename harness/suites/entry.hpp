#pragma once

// Expands an entry of a suite into cases. An entry may give several values for a parameter or a
// variable, which is called a sweep, and it then stands for one case for each combination.

#include <string>
#include <vector>

#include "harness/suites/placed_case.hpp"

namespace opdiff {

constexpr std::size_t kMostCases = 100'000;

struct Axis {
  std::string name;
  std::vector<std::string> values;
  bool is_shared = false;  // true for a variable of the whole suite, or an axis of --set
};

struct Entry {
  PlacedCase first;  // what all its cases start from; it has no parameters
  std::vector<Axis> params = {};
  std::vector<Axis> variables = {};  // the suite's variables that it uses, then its own

  std::string calls = {};
  std::string title = {};
};

// Makes an entry of a case written as text, such as dot:lhs=8x4,rhs=4x2. Throws InputError.
Entry entry_of_case(const std::string& text, const std::string& place);

// Commas separate the numbers of a shape or a sweep, so [1,024, 768] would be 1x24x768. This throws
// InputError where a leading zero shows that a comma stands between thousands.
void refuse_thousands(const std::string& text);

// Reads "batch=1,2,4", as --set takes it. Throws InputError.
Axis parse_setting(const std::string& text);

// A setting replaces the values of a variable, of an axis that every case takes, or of an attribute
// that the entry's operator has.
void apply_settings(const std::vector<Axis>& settings, Entry& entry);

// The count stops at kMostCases + 1, so that it cannot overflow.
std::size_t case_count(const Entry& entry);

// Appends the entry's cases, with the last parameter varying fastest. Throws InputError.
void expand(const Entry& entry, const std::string& suite_name, std::vector<PlacedCase>& cases);

}  // namespace opdiff

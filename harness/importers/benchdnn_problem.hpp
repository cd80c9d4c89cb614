#pragma once

// Turns one problem of benchdnn, with one value of each of its options, into the primitive that
// benchdnn would run for it.

#include <map>
#include <string>
#include <vector>

#include "harness/importers/primitive_case.hpp"

namespace opdiff {

// The drivers whose problems can become cases.
const std::vector<std::string>& benchdnn_drivers();

// An option's name has no dashes in front, and an option at its default is absent.
using BenchdnnOptions = std::map<std::string, std::string>;

// Adds the sizes that a descriptor such as "ic64ih56oc64kh3" leaves to benchdnn. Throws InputError.
std::string complete_descriptor(const std::string& driver, const std::string& descriptor);

// The descriptor has no name. Throws InputError, with the reason, unless a case does just this
// work.
MappedPrimitive map_problem(const std::string& driver, const BenchdnnOptions& given,
                            const std::string& descriptor);

}  // namespace opdiff

#pragma once

// Lists and maps as the store's JSON columns. Damaged JSON reads as empty.

#include <cstdint>
#include <string>
#include <vector>

#include "harness/model/comparison.hpp"

namespace opdiff {

std::string to_json_column(const std::vector<std::string>& texts);
std::string to_json_column(const std::vector<std::int64_t>& numbers);
std::string to_json_column(const NamedTexts& entries);
std::string to_json_column(const std::vector<Agreement>& agreements);

std::string to_json_column(const std::vector<SweepPlace>& sweeps);

std::vector<SweepPlace> sweeps_from_column(const std::string& json);
std::vector<std::string> list_from_column(const std::string& json);
std::vector<std::int64_t> integers_from_column(const std::string& json);
NamedTexts map_from_column(const std::string& json);
std::vector<Agreement> agreements_from_column(const std::string& json);

}  // namespace opdiff

#pragma once

#include <string>
#include <vector>

#include "harness/model/comparison.hpp"

namespace opdiff {

struct ReportStyle {
  bool colour = false;
  bool details = false;  // each side's kernel, first call and memory, and what the builds loaded
};

std::string render_table(const Comparison& comparison, const ReportStyle& style);
std::string render_markdown(const Comparison& comparison, const ReportStyle& style);
std::string render_csv(const Comparison& comparison, const ReportStyle& style);
std::string render_json(const Comparison& comparison, const ReportStyle& style);

struct Format {
  std::string name;
  std::vector<std::string> extensions;
  std::string (*render)(const Comparison&, const ReportStyle&);
};

const std::vector<Format>& formats();

}  // namespace opdiff

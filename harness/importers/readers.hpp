#pragma once

// The formats of results. Each reader gives nothing for a text of another format, and otherwise the
// results of one build or two. All throw InputError.

#include "harness/importers/saved_results.hpp"

namespace opdiff {

using SavedSides = std::vector<SavedResults>;

// Tells the format by the content.
SavedSides read_results(const Path& path, const std::string& text);

// Google Benchmark's, nvbench's, opperf's and opdiff's own.
SavedSides read_json_results(const Path& path, const std::string& text);
SavedSides read_benchdnn(const Path& path, const std::string& text);
SavedSides read_step_log(const Path& path, const std::string& text);
// opperf's Markdown, PyTorch's CSV, and what people paste from a spreadsheet.
SavedSides read_tables(const Path& path, const std::string& text);

// The first of steps that count up by one. Other steps are numbered from 0.
std::size_t first_of_run(const std::vector<double>& numbers);

// "{'data': (32, 3), 'axis': -1}", or "data=32x3 axis=-1".
NamedTexts parse_inputs(const std::string& text);

// Warns of inputs that opperf took for an array's values.
RowResult opperf_row(const std::string& op, NamedTexts inputs, Pass pass, SavedResults& results);

RowResult pytorch_row(const std::string& name, Pass pass);

}  // namespace opdiff

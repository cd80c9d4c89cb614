#pragma once

// Where a report goes: stdout, and the files of -o.

#include <functional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "reports/formats.hpp"
#include "tools/opdiff/options.hpp"

namespace opdiff {

struct Destination {
  const Format* format = nullptr;
  Path file;  // empty: stdout
};

std::vector<std::string> format_names();

// By its extension, or as FORMAT:FILE.
bool names_a_format(const std::string& output);

// Throws InputError for a file that cannot be written, so call it before measuring.
std::vector<Destination> destinations_of(const Options& options);

using Renderer = std::function<std::string(const Format&, const ReportStyle&)>;
void deliver(const std::vector<Destination>& destinations, const Options& options,
             const Renderer& render);

// Runs the verb. If that throws, the files of -o say so first: an earlier run's green report must
// not stand for this one.
using ConcludingVerb = int (*)(const Options&, const std::vector<Destination>&);
int run_leaving_no_stale_report(const std::string& name, const Options& options,
                                ConcludingVerb verb);

void print_result(const std::string& text);
bool stdout_takes_colour();

}  // namespace opdiff

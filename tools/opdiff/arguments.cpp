// The only file that includes CLI11, which is slow to compile.

#include "tools/opdiff/arguments.hpp"

#include <CLI/CLI.hpp>

#include "operators/core/enum_names.hpp"
#include "reports/grid.hpp"
#include "tools/opdiff/output.hpp"

namespace opdiff {
namespace {

constexpr const char* kBuildForms =
    "A build is BACKEND (the system's), BACKEND@VERSION (a release, installed on first use),\n"
    "BACKEND:PATH (a prefix, build tree, Python environment or library file) or worker:PATH\n"
    "(your own executable), or NAME[@REVISION] for an entry under 'builds:' in opdiff.yaml.\n"
    "In compare, file:PATH is saved results. 'opdiff list backends' shows the backends.\n";

// The last one wins, so that a script's default can be overridden.
template <typename Target>
void add_value(CLI::App& app, const std::string& names, const std::string& placeholder,
               Target& target, const std::string& help) {
  app.add_option_function<std::string>(
         names, [&target](const std::string& text) { target = text; }, help)
      ->type_name(placeholder)
      ->take_last();
}

void add_values(CLI::App& app, const std::string& names, const std::string& placeholder,
                std::vector<std::string>& target, const std::string& help) {
  app.add_option(names, target, help)->type_name(placeholder)->allow_extra_args(false);
}

void add_group_of_one_verb(CLI::App& app, OptionGroup group, Options& options) {
  switch (group) {
    case OptionGroup::night:
      add_value(app, "--rev", "REVISION", options.revision,
                "What reports call NEW (its commit or release, if it has one)");
      add_value(app, "--date", "DATE", options.date,
                "The night's place in the series, such as 2026-03-01 (now)");
      app.add_flag("--anchor-moved", options.anchor_moved,
                   "The anchor's files were replaced on purpose");
      break;
    case OptionGroup::history:
      add_value(app, "--file", "FILE", options.file,
                "In place of a series: one value a line, or CSV");
      add_values(app, "--column", "NAME|N", options.columns,
                 "The file's column of values (all that hold numbers)");
      add_values(app, "--filter", "GLOB", options.filters,
                 "Keep the cases or operators that match");
      add_value(app, "--pass", "PASS", options.pass, "Only forward, or only backward");
      add_value(app, "--threshold", "PERCENT", options.threshold,
                "The least unproven shift to report (1%; any in a file)");
      break;
    case OptionGroup::folder:
      add_value(app, "-o,--output", "FOLDER", options.folder,
                "A new or empty folder (repro-RUN-OPERATOR)");
      break;
    case OptionGroup::training:
      add_value(app, "--network", "NAME|FILE", options.network,
                "A built-in network or a YAML file (convnet)");
      add_value(app, "--data", "FOLDER", options.data,
                "Holds MNIST-format files (a data set made from the seed)");
      add_value(app, "--epochs", "N", options.epochs, "Passes over the data (the network's)");
      add_value(app, "--steps", "N", options.steps,
                "In place of --epochs: end after this many steps");
      add_value(app, "--batch", "N", options.batch, "Images in a step (the network's)");
      add_value(app, "--steady", "FIRST-LAST", options.steady,
                "The steps to average, from 0 (those after the warm-up)");
      break;
    case OptionGroup::importing:
      add_value(app, "--steady", "FIRST-LAST", options.steady,
                "The logged steps or epochs to average (those after the warm-up)");
      break;
    case OptionGroup::cluster:
      add_value(app, "--shard", "I/N", options.shard,
                "Measure one of N parts of the rows, from 1, for 'opdiff merge'");
      add_value(app, "--resume", "RUN|auto", options.resume,
                "Go on with that run of this same command; auto: if one is unfinished");
      break;
    case OptionGroup::pruning:
      add_value(app, "--keep", "N", options.keep,
                "Spare the N latest runs (30, unless --older-than is given)");
      add_value(app, "--older-than", "DAYS", options.older_than,
                "Spare the runs of the last so many days");
      break;
    default:
      break;
  }
}

void add_group(CLI::App& app, OptionGroup group, Options& options) {
  switch (group) {
    case OptionGroup::selection:
      add_values(app, "--suite", "NAME|FILE", options.suites, "A built-in suite or a YAML file");
      add_values(app, "--case", "CASE", options.cases, "Such as dot:lhs=64x32,rhs=32x8");
      add_values(app, "--filter", "GLOB", options.filters,
                 "Keep the cases or operators that match");
      add_value(app, "--pass", "PASS", options.pass, "Only forward, or only backward");
      add_values(app, "--set", "NAME=V[,V]", options.settings,
                 "Values for a suite's variable, or for an axis such as precision");
      break;
    case OptionGroup::build:
      add_values(app, "--env", "K=V", options.environment, "A variable for the workers");
      add_value(app, "--device", "DEVICE", options.device,
                "Where the workers compute: cpu, cuda or cuda:N");

      add_value(app, "--timeout", "TIME", options.timeout, "When one call counts as hung (60s)");
      break;
    case OptionGroup::threads:
      add_value(app, "--threads", "N", options.threads, "Threads of a worker (one for each core)");
      break;
    case OptionGroup::sides:
      for (const Side side : kSides) {
        const std::string name = name_of(side);
        add_values(app, "--" + name + "-env", "K=V", options.side_environment[side],
                   "A variable for " + name + " only");
        add_value(app, "--" + name + "-device", "DEVICE", options.side_device[side],
                  "The device for " + name + " only");
      }
      break;
    case OptionGroup::measuring:
      add_value(app, "--threshold", "PERCENT", options.threshold, "The least change to flag (3%)");
      add_value(app, "--budget", "TIME", options.budget,
                "The most time to spend timing (auto; 2m for selftest)");
      add_value(app, "--seed", "N", options.seed, "For the order of rows and sides (random)");
      add_value(app, "--timing", "MODE", options.timing,
                "kernel, call or end-to-end (call; kernel between cuda builds)");
      app.add_flag("--cold", options.cold, "Evict the tensors from the caches before each call");
      break;
    case OptionGroup::inject:
      add_value(app, "--inject", "PERCENT", options.inject, "Slow new's calls down, as a drill");
      break;
    case OptionGroup::database:
      add_value(app, "--db", "FILE", options.database, "The database (opdiff.db)");
      break;
    case OptionGroup::output:
      add_value(app, "--format", "FORMAT", options.format,
                "For stdout: " + join(options.offered_formats, ", "));
      add_values(app, "-o,--output", "[FORMAT:]FILE", options.outputs,
                 "Also write a file; its extension picks the format");
      break;
    case OptionGroup::details:
      app.add_flag("--details", options.details,
                   "Add kernels, first calls and memory to the table");
      break;
    case OptionGroup::config:
      add_value(app, "--config", "FILE", options.config,
                "Builds, thresholds and accepted slowdowns (opdiff.yaml)");
      break;
    case OptionGroup::gating:
      app.add_flag("--strict", options.strict,
                   "Exit with 4 if any row is unsure, not only if over half are");
      break;
    case OptionGroup::merge_base:
      app.add_flag("--merge-base", options.merge_base,
                   "For builds from git: compare with the commit where NEW left BASE");
      break;
    default:
      add_group_of_one_verb(app, group, options);
  }
}

void add_options(CLI::App& app, const Verb& verb, Options& options) {
  app.set_help_flag();
  for (const OptionGroup group : verb.groups) add_group(app, group, options);
  app.add_flag("-v,--verbose", options.verbose, "Log more, such as where the time went");
  app.add_flag("-q,--quiet", options.quiet, "Log only warnings and errors");
  app.set_help_flag("-h,--help", "Print this");
}

std::string overview() {
  Grid grid;
  for (const Verb& verb : verbs()) grid.push_back({"  " + verb.name, verb.summary});
  return "opdiff tells which operators got slower, or wrong, between two builds of a library.\n\n"
         "Usage: opdiff COMMAND [OPTIONS]\n\n" +
         render_grid(grid, "ll") + "\n" + kBuildForms + "\nExample: " + verbs().front().example +
         "\n'opdiff COMMAND --help' lists a command's options.\n";
}

const Verb& find_verb(const std::string& name) {
  std::vector<std::string> names;
  for (const Verb& verb : verbs()) {
    if (verb.name == name) return verb;
    names.push_back(verb.name);
  }
  throw InputError("unknown command " + in_quotes(name) + "; " + suggest(name, names));
}

std::string usage_of(const Verb& verb) {
  return "opdiff " + verb.name + (verb.operands.empty() ? "" : " ") + join(verb.operands, " ");
}

std::string help_of(const Verb& verb, const CLI::App& app) {
  Grid grid;
  for (const CLI::Option* option : app.get_options()) {
    const bool repeats = option->get_items_expected_max() > 1;
    grid.push_back({"  " + option->get_name(false, true) + " " +
                        (option->get_items_expected_max() == 0 ? "" : option->get_type_name()),
                    option->get_description() + (repeats ? "; repeatable" : "")});
  }
  const bool takes_builds =
      std::count(verb.groups.begin(), verb.groups.end(), OptionGroup::build) > 0;
  return verb.summary + ".\n\nUsage: " + usage_of(verb) + " [OPTIONS]\n\n" +
         render_grid(grid, "ll") + "\n" + (takes_builds ? kBuildForms + std::string("\n") : "") +
         "Example: " + verb.example + "\n";
}

void check_operands(const Verb& verb, const CLI::App& app, std::vector<std::string>& operands) {
  std::erase(operands, "--");
  for (const std::string& operand : operands) {
    if (!operand.starts_with('-')) continue;
    std::vector<std::string> names;
    for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
    const std::string name = operand.substr(0, operand.find('='));
    throw InputError(verb.name + " has no option " + in_quotes(name) + "; " + suggest(name, names));
  }
  const auto required = std::count_if(verb.operands.begin(), verb.operands.end(),
                                      [](auto& name) { return !name.starts_with('['); });
  const bool repeats = !verb.operands.empty() && verb.operands.back().ends_with("...");
  if (operands.size() > verb.operands.size() && !repeats) {
    throw InputError(in_quotes(operands[verb.operands.size()]) + " is one word too many for '" +
                     usage_of(verb) +
                     "'; quote what holds spaces, and repeat an option for each value");
  }
  if (std::ssize(operands) < required) {
    throw InputError("usage: " + usage_of(verb) + ", as in: " + verb.example);
  }
}

}  // namespace

std::vector<std::string> option_names(const Verb& verb) {
  CLI::App app;
  Options unused;
  add_options(app, verb, unused);
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
  return names;
}

Command parse_arguments(const std::vector<std::string>& arguments) {
  Command command;
  if (arguments.empty()) throw InputError("no command given.\n\n" + std::string(trim(overview())));
  const std::string& first = arguments.front();
  if (first == "help" && arguments.size() > 1) return parse_arguments({arguments[1], "--help"});
  if (first == "--version" || first == "--help" || first == "-h" || first == "help") {
    print_result(first == "--version" ? "opdiff " OPDIFF_VERSION "\n" : overview());
    return command;
  }

  const Verb& verb = find_verb(first);
  CLI::App app;
  app.allow_extras();
  command.options.offered_formats = verb.formats.empty() ? format_names() : verb.formats;
  add_options(app, verb, command.options);
  try {
    std::vector<std::string> reversed(arguments.rbegin(), arguments.rend() - 1);
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    print_result(help_of(verb, app));
    return command;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see 'opdiff " + verb.name + " --help'");
  }
  command.options.operands = app.remaining();
  check_operands(verb, app, command.options.operands);
  command.verb = &verb;
  return command;
}

}  // namespace opdiff

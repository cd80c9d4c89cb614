#include "harness/suites/entry.hpp"

#include <algorithm>

#include "harness/suites/variables.hpp"
#include "operators/core/axes.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr double kMostCalls = 1e12;

// A sweep can be charted if its values are positive numbers, as a logarithmic axis needs.
bool is_chartable(const Axis& axis) {
  return axis.values.size() > 1 && std::ranges::all_of(axis.values, [](const std::string& value) {
           return parse_real(value).value_or(0) > 0;
         });
}

// The chart's axis is the last chartable variable, or else the last chartable parameter.
const Axis* charted_axis(const Entry& entry, bool must_be_shared) {
  for (const auto* axes : {&entry.variables, &entry.params}) {
    const auto found = std::find_if(axes->rbegin(), axes->rend(), [&](const Axis& axis) {
      return is_chartable(axis) && (axis.is_shared || !must_be_shared);
    });
    if (found != axes->rend()) return &*found;
  }
  return nullptr;
}

// An entry with `calls` is a part of the suite's model: its own sweeps add rows to the model, and
// the shared sweeps give variants of the whole model. A chartable entry stands alone instead if it
// has a title, or if it has variables of its own and its `calls` use a variable.
bool is_part_of_model(const Entry& entry) {
  const bool has_own_variable =
      std::ranges::any_of(entry.variables, [](const Axis& axis) { return !axis.is_shared; });
  const bool is_job =
      !entry.title.empty() || (has_own_variable && entry.calls.find('$') != std::string::npos);
  return !entry.calls.empty() && (!is_job || charted_axis(entry, false) == nullptr);
}

double parse_calls(const std::string& text) {
  const double calls = parse_real(text).value_or(0);
  if (calls > 0 && calls <= kMostCalls) return calls;
  throw InputError("calls: " + in_quotes(text) + " is not a number above 0, and of 1e12 at most");
}

std::string title_of(const Entry& entry) {
  if (!entry.title.empty()) return entry.title;
  CaseRequest fixed{entry.first.request.op, {}};
  for (const Axis& param : entry.params) {
    if (param.values.size() == 1) fixed.params.emplace_back(param.name, param.values.front());
  }
  return format_case(fixed);
}

bool names_axis_mode(const Axis& axis) {
  const ParamSpec& mode = *std::ranges::find(common_params(), "mode", &ParamSpec::name);
  return std::ranges::all_of(axis.values, [&](const std::string& value) {
    return std::ranges::count(mode.choices, lower_case(value)) > 0;
  });
}

// Some ATen operators have an argument called mode, as in aten.pad's mode=reflect.
bool has_own_mode(const Entry& entry) {
  return std::ranges::any_of(entry.params, [](const Axis& each) {
    return equal_ignoring_case(each.name, "mode") && !names_axis_mode(each);
  });
}

}  // namespace

Entry entry_of_case(const std::string& text, const std::string& place) {
  try {
    refuse_thousands(text);
    const CaseRequest request = parse_case(text);
    Entry entry{{{request.op, {}}, place}};
    for (const auto& [name, value] : request.params) entry.params.push_back({name, {value}});
    return entry;
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

void refuse_thousands(const std::string& text) {
  constexpr std::string_view kDigits = "0123456789";
  for (auto at = text.find(",0", 1); at != std::string::npos; at = text.find(",0", at + 1)) {
    const std::size_t start = text.find_last_not_of(kDigits, at - 1) + 1;
    if (start == at || std::min(text.find_first_not_of(kDigits, at + 1), text.size()) != at + 4)
      continue;
    const std::string left = text.substr(start, at - start);
    const std::string right = text.substr(at + 1, 3);
    throw InputError(in_quotes(left + "," + right) + " may be " + left + right + ", or " + left +
                     " and " + std::to_string(parse_integer(right).value_or(0)) +
                     "; write it without the comma, or without the zero");
  }
}

Axis parse_setting(const std::string& text) {
  const auto equals = text.find('=');
  Axis setting{std::string(trim(text.substr(0, equals))), {}, true};
  if (equals != std::string::npos) {
    refuse_thousands(text);
    for (const std::string& value : split_outside_brackets(text.substr(equals + 1)))
      setting.values.emplace_back(trim(value));
  }
  std::erase(setting.values, "");
  if (setting.name.empty() || setting.values.empty())
    throw InputError(in_quotes(text) + " is not NAME=VALUES; write one such as batch=1,8,64");
  return setting;
}

void apply_settings(const std::vector<Axis>& settings, Entry& entry) {
  const Operator* op = find_operator(entry.first.request.op);
  for (const Axis& setting : settings) {
    const auto is_set = [&](const auto& each) {
      return equal_ignoring_case(each.name, setting.name);
    };
    const auto variable = std::ranges::find_if(entry.variables, is_set);
    if (variable != entry.variables.end()) {
      variable->values = setting.values;
    } else if (op == nullptr && equal_ignoring_case(setting.name, "mode") &&
               names_axis_mode(setting) && has_own_mode(entry)) {
      continue;
    } else if (std::any_of(common_params().begin(), common_params().end(), is_set) ||
               (op != nullptr && find_attribute(setting.name, op) != nullptr)) {
      std::erase_if(entry.params, is_set);
      entry.params.push_back(setting);
      entry.first.param_places.emplace_back(setting.name, "--set");
    }
  }
}

std::size_t case_count(const Entry& entry) {
  std::size_t count = 1;
  for (const auto* axes : {&entry.variables, &entry.params}) {
    for (const Axis& axis : *axes) count = std::min(count * axis.values.size(), kMostCases + 1);
  }
  return count;
}

void expand(const Entry& entry, const std::string& suite_name, std::vector<PlacedCase>& cases) {
  const bool is_model = is_part_of_model(entry);
  const Axis* charted = charted_axis(entry, is_model);
  const std::size_t count = case_count(entry);
  for (std::size_t index = 0; index < count; ++index) {
    PlacedCase placed = entry.first;
    std::vector<std::string> choices;
    std::vector<std::string> uncharted;
    double charted_value = 0;
    std::size_t period = count;
    const auto choose = [&](const Axis& axis) {
      period /= axis.values.size();
      const std::string& value = axis.values[index / period % axis.values.size()];
      if (axis.values.size() > 1) choices.push_back(axis.name + "=" + value);
      if (axis.values.size() > 1 && &axis != charted && (axis.is_shared || !is_model))
        uncharted.push_back(choices.back());
      if (&axis == charted) charted_value = parse_real(value).value_or(0);
      return std::pair(axis.name, value);
    };
    NamedTexts variables;
    for (const Axis& axis : entry.variables) variables.push_back(choose(axis));
    for (const Axis& axis : entry.params) placed.request.params.push_back(choose(axis));
    placed.choice = join(choices, ", ");
    try {
      for (auto& param : placed.request.params) param.second = substitute(param.second, variables);
      if (!entry.calls.empty()) placed.calls = parse_calls(substitute(entry.calls, variables));
    } catch (const InputError& error) {
      throw InputError(placed_message(placed, placed.place, error.what()));
    }
    if (charted != nullptr) {
      uncharted.insert(uncharted.begin(), is_model ? suite_name : title_of(entry));
      placed.sweep = {join(uncharted, ", "), charted->name, charted_value, placed.calls};
    } else if (is_model && !uncharted.empty()) {
      placed.sweep = {join(uncharted, ", "), "", 0, placed.calls};
    }
    cases.push_back(std::move(placed));
  }
}

}  // namespace opdiff

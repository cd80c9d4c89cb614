#pragma once

// A verb is one of opdiff's commands, such as `compare`. It has a struct for its arguments, whose
// flags() say where each option's text goes, and whose run() makes a call into harness/ and
// delivers the result. The Verb entry drives dispatch, help, completion and the suggestions for
// typos.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace opdiff {

using Texts = std::vector<std::string>;
using MaybeText = std::optional<std::string>;

// A flag whose target is Texts may be repeated, and one whose target is a bool takes no value.
struct Flag {
  std::string names;
  std::string placeholder;
  std::variant<bool*, std::string*, MaybeText*, Texts*> target;
  std::string help;
};
using Flags = std::vector<Flag>;

Flags operator+(Flags left, const Flags& right);

// reworded gives some flags another help, by their names. One whose help is then empty is dropped.
Flags reworded(Flags flags, const std::map<std::string, std::string>& helps);

// An Invocation is one use of a verb. Parsing fills its flags' targets, and then `run` is called.
struct Invocation {
  Flags flags;
  std::function<int(const Texts& operands)> run;
};

template <typename Arguments>
Invocation invocation() {
  const auto arguments = std::make_shared<Arguments>();
  return {arguments->flags(),
          [arguments](const Texts& operands) { return arguments->run(operands); }};
}

struct Verb {
  std::string name;
  std::string summary;
  Texts operands;  // an optional one is in brackets; the last may repeat...
  std::string example;
  Invocation (*start)();
  bool takes_builds = false;
};

extern const Verb kCompare, kGate, kNightly, kHistory, kBisect, kHunt, kExplain, kRepro, kTrain,
    kMeasure, kImport, kMerge, kCheck, kReport, kList, kSelftest, kPrune, kCache, kCompletion,
    kDoctor;

// The verbs, in the order of the help.
inline const std::vector<const Verb*> kVerbs = {
    &kCompare, &kGate,     &kNightly, &kHistory, &kBisect,     &kHunt,  &kExplain,
    &kRepro,   &kTrain,    &kMeasure, &kImport,  &kMerge,      &kCheck, &kReport,
    &kList,    &kSelftest, &kPrune,   &kCache,   &kCompletion, &kDoctor};

}  // namespace opdiff

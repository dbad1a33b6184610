#include "harness/build_systems/automake_tests.h"

namespace archmatrix {
namespace {

constexpr const char* kSubMake = "$(MAKE) $(AM_MAKEFLAGS)";

// make exits with 0 whatever the test did. The driver leaves its results in a file of their own.
Verdict verdict_in_results(const fs::path& log, ProcessResult& ran) {
  static const Pattern failed("^[ \t]*:test-result:[ \t]*(FAIL|XPASS|ERROR)");
  static const Pattern passed("^[ \t]*:test-result:[ \t]*(PASS|XFAIL)");
  const fs::path file = fs::path(log).replace_extension(".trs");
  if (!ran.succeeded() && shows_compile_error(ran.output)) {
    return Verdict::kUnbuilt;
  }
  ran.output += read_file_or_empty(log);
  const std::string results = read_file_or_empty(file);
  if (!ran.succeeded() || !fs::exists(file) || failed.found_in(results)) {
    return Verdict::kFailed;
  }
  return passed.found_in(results) ? Verdict::kPassed : Verdict::kSkipped;
}

Verdict verdict_of_serial_harness(const std::string& entry, const ProcessResult& ran) {
  if (!ran.succeeded()) {
    return Verdict::kFailed;
  }
  const Strings told = lines(without_colours(ran.output));
  return contains(told, "SKIP: " + entry) ? Verdict::kSkipped : Verdict::kPassed;
}

// One folder of the project, and those that its `make check` goes down into.
class AutomakeFolder {
 public:
  AutomakeFolder(const Workspace& workspace, const fs::path& folder, MakeCall make, Build& built)
      : workspace_(workspace),
        folder_(folder),
        make_(std::move(make)),
        built_(built),
        rules_(read_make_rules(workspace, folder, make_)) {}

  void add_tests() {
    if (!is_standard()) {
      // A folder such as gettext's po/ has a `check` that only builds, and so has no test.
      const MakeRule& check = rules_["check"];
      if (!check.recipe.empty() || check.prerequisites != Strings{"all"}) {
        add_target("make check", "check");
      }
      return;
    }
    make_ = sub_make_of(workspace_, folder_, make_);
    const std::vector<Strings> values =
        expand({"$(SUBDIRS)", "$(TESTS)", "$(TEST_LOGS)", "$(BUILT_SOURCES)",
                goals_in(rules_["check-am"].recipe)});
    subfolders_ = values[0];
    entries_ = values[1];
    logs_ = values[2];
    goals_ = values[4];
    for (const Strings& made_by_the_build : {entries_, values[3], Strings{"all", "all-am"}}) {
      reached_.insert(made_by_the_build.begin(), made_by_the_build.end());
    }
    reach("check");
  }

 private:
  // The goals of a recipe that does nothing but call make.
  static std::string goals_in(const std::string& recipe) {
    return replace_all(join(words(recipe, " \t\n\\"), " "), kSubMake, "");
  }

  bool only_calls_make(const std::string& target) {
    const Strings commands = lines(replace_all(rules_[target].recipe, "\\\n", " "));
    return std::all_of(commands.begin(), commands.end(), [](const std::string& command) {
      return trim(command).starts_with(kSubMake) &&
             command.find_first_of(";&|<>`=") == std::string::npos;
    });
  }

  bool is_standard() {
    const auto sets_variables = [&](const char* target) { return rules_[target].sets_variables; };
    const auto targets = {"check", "check-am", "check-recursive", "check-TESTS"};
    const std::string& harness = rules_["check-TESTS"].recipe;
    return !rules_["check-am"].prerequisites.empty() && only_calls_make("check") &&
           only_calls_make("check-am") &&
           contains({"", "check-am", "check-recursive"}, trim(goals_in(rules_["check"].recipe))) &&
           std::none_of(targets.begin(), targets.end(), sets_variables) &&
           (harness.empty() || mentions(harness, "$(TEST_SUITE_LOG)") ||
            mentions(harness, "xfail=0"));
  }

  // The words of each expression, as make expands it here.
  std::vector<Strings> expand(const Strings& expressions) const {
    const std::string rule = "archmatrix-show: ; $(info archmatrix|" + join(expressions, "|") + ")";
    const ProcessResult ran = workspace_.step(
        workspace_.command(make_.with({"--silent", "--eval=" + rule, "archmatrix-show"}), folder_));
    const std::optional<Strings> line = Pattern("^archmatrix\\|(.*)$").match(ran.output);
    if (!line) {
      throw Error("cannot read the makefile in {}: {}", folder_.string(),
                  last_lines(ran.output, 3));
    }
    std::vector<Strings> values;
    for (const std::string& value : fields((*line)[1], "|")) {
      values.push_back(words(value));
    }
    values.resize(expressions.size());
    return values;
  }

  // Goes through the target as make would: its prerequisites in order, then its recipe.
  void reach(const std::string& target) {
    if (!reached_.insert(target).second) {
      return;
    }
    if (!contains({"check", "check-am", "check-recursive", "check-TESTS"}, target)) {
      if (!fs::is_regular_file(folder_ / target) || is_phony(target)) {
        add_target(target, target);
      }
      return;
    }
    const size_t earlier = built_.tests.size();
    for (const std::string& prerequisite : rules_[target].prerequisites) {
      reach(prerequisite);
    }
    if (target == "check-am" || target == "check-TESTS") {
      make_fixtures_from(earlier);
    }
    if (target == "check") {
      reach(trim(goals_in(rules_[target].recipe) + (rules_[target].recipe.empty() ? "check" : "")));
    } else if (target == "check-recursive") {
      go_down();
    } else if (target == "check-am") {
      reach_own_goals();
    } else {
      add_entries();
    }
  }

  bool is_phony(const std::string& target) {
    return contains(rules_[".PHONY"].prerequisites, target);
  }

  void go_down() {
    for (const std::string& subfolder : subfolders_) {
      if (subfolder == ".") {
        reach("check-am");
      } else if (fs::is_directory(folder_ / subfolder)) {
        AutomakeFolder(workspace_, folder_ / subfolder, make_, built_).add_tests();
      }
    }
    reach("check-am");
  }

  void reach_own_goals() {
    const auto is_test = [](const std::string& goal) {
      return contains({"check-TESTS", "check-local", "check-DEJAGNU"}, goal);
    };
    Strings products = goals_;
    std::erase_if(products, is_test);
    if (!products.empty()) {
      make_in_parallel(workspace_, folder_, make_.with(products), built_);
    }
    reached_.insert(products.begin(), products.end());
    for (const std::string& goal : goals_) {
      reach(goal);
    }
  }

  // make stops if a prerequisite fails, so its tests become fixtures of the later ones.
  void make_fixtures_from(size_t first) {
    for (size_t index = first; index < built_.tests.size(); ++index) {
      built_.tests[index].properties["FIXTURES_SETUP"] = {built_.tests[index].name};
      fixtures_.push_back(built_.tests[index].name);
    }
  }

  std::string name_of(const std::string& entry) const {
    return (folder_ / entry).lexically_normal().lexically_relative(workspace_.source);
  }

  void add(TestCase test) {
    if (!fixtures_.empty()) {
      test.properties["FIXTURES_REQUIRED"] = fixtures_;
    }
    built_.tests.push_back(std::move(test));
  }

  void add_target(const std::string& name, const std::string& target) {
    add(opaque_test(name_of(name), make_.with({"--keep-going", target}), folder_, built_));
  }

  void add_entries() {
    for (size_t index = 0; index < entries_.size(); ++index) {
      const std::string& entry = entries_[index];
      TestCase test{.name = name_of(entry), .folder = folder_};
      if (logs_.size() == entries_.size()) {
        run_through_driver(logs_[index], test);
      } else {
        test.command = make_.with({"--silent", "check-TESTS", "TESTS=" + entry});
        test.read_verdict = std::bind_front(verdict_of_serial_harness, entry);
      }
      if (!fs::exists(folder_ / entry)) {
        test.unbuilt =
            failure_of(workspace_.step(workspace_.command(make_.with({entry}), folder_)));
      }
      add(test);
    }
  }

  void run_through_driver(const std::string& log, TestCase& test) {
    test.command = {"sh", "-c", R"(rm -f "$0" "${0%.log}.trs" && exec "$@")", log};
    append(test.command, make_.with({"--silent", log}));
    test.read_verdict = std::bind_front(verdict_in_results, folder_ / log);
    // This is how a makefile says that one test needs another to have run.
    for (const std::string& prerequisite : rules_[log].prerequisites) {
      if (const auto other = std::find(logs_.begin(), logs_.end(), prerequisite);
          other != logs_.end()) {
        test.properties["DEPENDS"].push_back(
            name_of(entries_.at(static_cast<size_t>(other - logs_.begin()))));
      }
    }
  }

  const Workspace& workspace_;
  fs::path folder_;
  MakeCall make_;
  Build& built_;
  MakeRules rules_;
  Strings subfolders_;
  Strings entries_;
  Strings logs_;
  Strings goals_;  // of check-am's recipe
  Strings fixtures_;
  std::set<std::string> reached_;
};

}  // namespace

void add_automake_tests(const Workspace& workspace, Build& built) {
  AutomakeFolder(workspace, workspace.source, {}, built).add_tests();
  built.hint = "no Makefile.am lists any TESTS";
}

void make_in_parallel(const Workspace& workspace, const fs::path& folder, const Strings& command,
                      Build& built) {
  std::optional<BuildFailure> failure;
  for (const int jobs : std::set<int, std::greater<>>{workspace.cores, 1}) {
    Strings make = command;
    append(make, {"--keep-going", fmt::format("--jobs={}", jobs)});
    failure = failure_of(workspace.step(workspace.command(make, folder)));
    if (!failure) {
      return;
    }
  }
  if (!built.failure) {
    built.failure = failure;
  }
}

}  // namespace archmatrix

// After each of many random edits, three must agree: a run that keeps what it can, a run with
// --clean, and the build system's own commands on a fresh copy. They are compared on the values
// that the tests print as well as on the verdicts, which alone would often agree by chance.
#include <random>

#include "harness/support/pattern.h"
#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

struct System {
  std::string name;
  Strings build_files;
  std::string option;  // the start of the argument that sets it
  // Shell commands. The second prints "verdict TEST pass" or "verdict TEST fail", and the logs.
  std::string build;
  std::string test;
};

const System kSystems[] = {
    {"cmake",
     {"CMakeLists.txt"},
     "-DOPTION=",
     R"(cmake -GNinja -B ../own-build "$@" && ninja -C ../own-build)",
     R"(ctest --test-dir ../own-build -V |
        sed -e 's/.*Test *#[0-9]*: \([a-z]*\) .*Passed.*/verdict \1 pass/' \
            -e 's/.*Test *#[0-9]*: \([a-z]*\) .*Failed.*/verdict \1 fail/')"},
    {"meson",
     {"meson.build", "meson_options.txt"},
     "-Doption=",
     R"(meson setup ../own-build "$@" && ninja -C ../own-build)",
     R"(meson test -C ../own-build |
        sed -n -e 's/^[0-9/]*.*[ :]\([a-z][a-z]*\)  *OK .*/verdict \1 pass/p' \
               -e 's/^[0-9/]*.*[ :]\([a-z][a-z]*\)  *FAIL .*/verdict \1 fail/p'
        cat ../own-build/meson-logs/testlog.txt)"},
    {"autotools",
     {"configure.ac", "Makefile.am"},
     "OPTION=",
     R"({ test -e configure || autoreconf -if; } && ./configure "$@" && make &&
        make compiled running configured)",
     R"(make check | sed -e 's/^PASS: \(.*\)/verdict \1 pass/' -e 's/^FAIL: \(.*\)/verdict \1 fail/'
        cat test-suite.log compiled.log running.log configured.log)"},
    {"make",
     {"Makefile"},
     "OPTION=",
     R"(make "$@")",
     R"(if make check; then echo verdict make check pass; else echo verdict make check fail; fi)"},
    {"commands",
     {"Makefile"},
     "OPTION=",
     R"(make "$@")",
     R"(if make check; then echo verdict test pass; else echo verdict test fail; fi)"}};

using Findings = std::set<std::string>;
const Findings kUnbuilt{"it does not build"};

void add_findings(const std::string& text, Findings& findings) {
  static const Pattern finding("(value [a-z]+=[0-9-]+|^verdict [a-z ]+)$");
  for (const std::string& line : lines(text)) {
    if (const std::optional<Strings> match = finding.match(line)) {
      findings.insert(match->front());
    }
  }
}

class Differential : public Sandbox, public testing::WithParamInterface<std::tuple<System, int>> {
 protected:
  Differential()
      : system_(std::get<0>(GetParam())), random_(static_cast<unsigned>(std::get<1>(GetParam()))) {
    // Autotools refuse a folder with a space in its path.
    project = scratch.path() / "project";
    use_sample("differential");
    write("../outside/outside.h", "enum { kOutside = 1 };\n");
    environment["OUTSIDE"] = scratch.path() / "outside";
    environment["VARIABLE"] = "1";
    write("archmatrix.toml", system_.name == "commands"
                                 ? "build = 'make \"$@\"'\ntest = 'make check'\n"
                                 : "build_system = '" + system_.name + "'\n");
    shell("ln -s common/one.h linked.h");
    if (system_.build_files.front() == "Makefile") {
      shell("mv plain.mk Makefile");
    }
    // Most are as from a tarball, which saves most of the time.
    if (system_.name == "autotools" && std::get<1>(GetParam()) % 5 != 0) {
      shell("autoreconf -i 2>&1");
    }
  }

  void take_steps(int count) {
    std::string history;
    for (int step = 0; step < count; ++step) {
      for (size_t edits = step == 0 ? 0 : 1 + pick(2); edits > 0; --edits) {
        history += edit_something() + "; ";
      }
      history += "\n";
      shell("rm -rf ../twin ../own ../own-build; cp -a . ../twin; cp -a . ../own");
      const Findings own = own_findings();
      const auto [clean, clean_cells] = findings_of({"../twin", "--clean"});
      const auto [warm, warm_cells] = findings_of({});
      ASSERT_TRUE(own == kUnbuilt || own.size() > 10) << history;
      ASSERT_EQ(clean, own) << history;
      ASSERT_EQ(warm, own) << history;
      ASSERT_EQ(warm_cells, clean_cells) << history;
    }
  }

 private:
  size_t pick(size_t count) { return random_() % count; }

  template <typename List>
  auto one_of(const List& list) {
    return list[pick(std::size(list))];
  }

  // The file keeps its size, and may keep its time or get an older one.
  std::string change_digit(const std::string& file) {
    std::string text = read_file(project / file);
    std::vector<size_t> places;
    static const Pattern value("(^|(FLAG|DEFAULT|TESTED)=|k[A-Za-z]+ = )[0-9]$");
    for (size_t end = 1; end <= text.size(); ++end) {
      const size_t start = text.rfind('\n', end - 1) + 1;
      if (start < end && value.found_in(text.substr(start, end - start))) {
        places.push_back(end - 1);
      }
    }
    text[one_of(places)] = static_cast<char>('0' + pick(4));
    const fs::file_time_type before = fs::last_write_time(project / file);
    write(file, text);
    const size_t time = pick(3);
    if (time != 0) {
      fs::last_write_time(project / file, before - std::chrono::hours(time - 1));
    }
    return file + Strings{"", " (same time)", " (older)"}[time];
  }

  std::string toggle_file(const std::string& file, const std::string& text) {
    if (fs::remove(project / file)) {
      return "remove " + file;
    }
    write(file, text);
    return "add " + file;
  }

  std::string run_in_shell(const std::string& script) {
    shell(script);
    return script;
  }

  std::string edit_something() {
    // A broken build hides every other value, so it is soon mended.
    if (fs::exists(project / "local/stdio.h") && pick(3) != 0) {
      return toggle_file("local/stdio.h", "");
    }
    switch (pick(16)) {
      case 0:
      case 1:
        return change_digit(one_of(system_.build_files));
      case 2:
        return toggle_file("local/shadowed.h", "enum { kShadowed = 5 };\n");
      case 3:
        return toggle_file("local/optional.h", "");
      case 4:
        return toggle_file("plugins/second.c", read_file(project / "plugins/first.c"));
      case 5:
        return toggle_file("local/stdio.h", "#error\n");
      case 6:
        return "VARIABLE=" + (environment["VARIABLE"] = std::to_string(pick(3)));
      case 7:
        arguments_ = pick(2) == 0 ? Strings{} : Strings{system_.option + std::to_string(pick(2))};
        return "arguments " + join(arguments_, " ");
      case 8:
        return run_in_shell("chmod " + one_of(Strings{"600", "444", "664"}) + " data/plain");
      case 9:
        return run_in_shell("touch -d '" + std::to_string(pick(4)) + " hours ago' data/" +
                            one_of(Strings{"plain", "blob"}));
      case 10:
        return run_in_shell("ln -sf common/" + one_of(Strings{"one.h", "other.h"}) + " linked.h");
      default:
        return change_digit(
            one_of(Strings{"compiled.c", "common/library.h", "common/one.h", "vendor/shadowed.h",
                           "../outside/outside.h", "data/blob", "data/plain", "data/copied",
                           "data/read", "data/seed", "data/seed"}));
    }
  }

  Findings own_findings() const {
    const auto in_copy = [&](const std::string& script) {
      Command command{{"sh", "-c", script, "sh"}, scratch.path() / "own", environment};
      append(command.arguments, arguments_);
      // Meson takes up ccache unasked, and ccache misses a new header that shadows an old one.
      command.environment["CCACHE_DISABLE"] = "1";
      return archmatrix::run(command);
    };
    if (!in_copy(system_.build).succeeded()) {
      return kUnbuilt;
    }
    Findings findings;
    add_findings(in_copy(system_.test).output, findings);
    return findings;
  }

  std::pair<Findings, Cells> findings_of(Strings arguments) const {
    append(arguments, {"-t", "host", "-j1", "--diagnose", "0", "--"});
    append(arguments, arguments_);
    const Invocation result = run(arguments);
    const Cells cells = result.column("host");
    Findings findings;
    for (const auto& [test, status] : cells) {
      if (status == "build-error") {
        return {kUnbuilt, cells};
      }
      findings.insert(join({"verdict", test, status}, " "));
      add_findings(result.log(test, "host"), findings);
    }
    return {findings, cells};
  }

  const System system_;
  std::mt19937 random_;
  Strings arguments_;
};
class SlowDifferential : public Differential {};

std::string name_of_case(const testing::TestParamInfo<std::tuple<System, int>>& tried) {
  return std::get<0>(tried.param).name + "_" + std::to_string(std::get<1>(tried.param));
}

void PrintTo(const System& system, std::ostream* stream) {
  *stream << system.name;
}

TEST_P(Differential, WarmCleanAndOwnRunnerAgree) {
  take_steps(5);
}

TEST_P(SlowDifferential, WarmCleanAndOwnRunnerAgree) {
  // The first step has no edit.
  take_steps(31);
}

INSTANTIATE_TEST_SUITE_P(, Differential,
                         testing::Combine(testing::ValuesIn(kSystems), testing::Values(101, 102)),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(, SlowDifferential,
                         testing::Combine(testing::ValuesIn(kSystems), testing::Range(0, 10)),
                         name_of_case);

}  // namespace
}  // namespace archmatrix

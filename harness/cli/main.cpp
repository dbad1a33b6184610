// The command line: what each subcommand takes, its help, and shell completion.
#include <malloc.h>
#include <CLI/CLI.hpp>

#include "harness/cli/commands.h"
#include "harness/debian/bundles.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace archmatrix {
namespace {

constexpr const char* kExamples = R"(Examples:
  archmatrix setup                          install what the core targets need
  archmatrix run                            the project in this folder, on the core targets
  archmatrix run -t bigendian -R ring       some tests, on the big-endian targets
  archmatrix run bug.c -t all -- -DFIXED    one file, with a compiler flag
  archmatrix check --base main              what did my change break?
  archmatrix run --suites                   the bundled suites
  archmatrix exec ppc64 -- sh -c 'cc a.c && ./a.out'

Exit status: 0 nothing wrong; 1 a test or a build failed; 2 bad usage, something could not be run,
or no test ran.)";

using Handler = int (*)(const Options&);

class CommandLine {
 public:
  CommandLine() {
    program_.set_version_flag("--version", "archmatrix " ARCHMATRIX_VERSION);
    program_.footer(kExamples);
    program_.require_subcommand(0, 1);
    CLI::App& run =
        add("run", "Build a project for each target, run its tests, print the matrix", run_command);
    define_run(run);
    run.add_option("--shard", options_.shard, "Only the I-th of N parts, for `report` to merge")
        ->type_name("I/N");
    run.add_option("--run-id", options_.run_id, "Names the run that this shard is a part of")
        ->type_name("ID");
    add_history(run);

    define_check(add("check", "Find out what a change breaks", check_command));
    define_baseline(add("baseline", "Accept today's failures, so that only others fail a run",
                        baseline_command));
    define_exchange(add("exchange", "Write files on each target, and read them on every other",
                        exchange_command));
    define_bench(
        add("bench", "Run a project's Google Benchmark programs on each target", bench_command));
    define_debug(add("debug", "Open one test in gdb", debug_command));

    define_report(add("report", "Render, merge or compare stored matrices", report_command));

    CLI::App& exec = add(
        "exec", "Run a command in which a target's compilers and programs just work", exec_command);
    exec.add_option("TARGET", options_.target, "The target")->required();
    exec.footer("The command follows `--`:\n  archmatrix exec mips -- make check");

    CLI::App& targets = add("targets", "List the targets", targets_command);
    add_project(targets);
    add_targets(targets);
    targets.add_flag("--plain", options_.plain, "Only the name and labels of each target of a run");

    CLI::App& setup =
        add("setup", "Fetch the compilers, emulators and tools that targets need", setup_command);
    add_target_words(setup);
    setup
        .add_option("--download-to", options_.download_to,
                    "Only fill this folder, as a mirror for machines with no network")
        ->excludes(
            setup.add_flag("--dry-run", options_.dry_run, "Only say what would be installed"));

    CLI::App& doctor =
        add("doctor", "Check that targets are what they claim, and show what each catches",
            doctor_command);
    add_target_words(doctor);
    add_jobs(doctor);
  }

  int dispatch(Strings arguments) {
    if (!arguments.empty() && arguments.front() == "--complete") {
      fmt::print("{}\n", join(completions({arguments.begin() + 1, arguments.end()}), "\n"));
      return 0;
    }
    const auto divider = std::find(arguments.begin(), arguments.end(), "--");
    if (divider != arguments.end()) {
      options_.project.build_arguments.assign(divider + 1, arguments.end());
    }
    if (!arguments.empty() && !arguments[0].starts_with('-') &&
        !contains(command_names(), arguments[0])) {
      throw Error("unknown command '{}'{}", arguments[0],
                  suggestion(arguments[0], command_names()));
    }
    try {
      program_.parse(Strings(std::make_reverse_iterator(divider), arguments.rend()));
    } catch (const CLI::Success& request) {
      return program_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw Error("{}; see --help", error.what());
    }
    if (program_.get_subcommands().empty()) {
      fmt::print(stderr, "{}", program_.help());
      return 2;
    }
    options_.project.suites |= options_.default_suites && options_.project.paths.empty();
    if (options_.out.empty()) {
      options_.out = options_.default_out;
    }
    return handlers_.at(program_.get_subcommands().front()->get_name())(options_);
  }

 private:
  CLI::App& add(const std::string& name, const std::string& description, Handler handler) {
    handlers_[name] = handler;
    CLI::App& command = *program_.add_subcommand(name, description);
    command.footer("");
    command
        .add_option("--config", options_.project.settings_file,
                    "Read this in place of archmatrix.toml")
        ->type_name("FILE");
    return command;
  }

  void add_project(CLI::App& command) {
    command.add_option("PATH", options_.project.paths,
                       "A project's folder, or .c and .cpp files (default: here)");
    command.add_flag("--suites", options_.project.suites, "The bundled suites");
  }

  void add_targets(CLI::App& command) {
    command
        .add_option("-t,--targets", options_.targets,
                    "Names, sets and labels, comma-separated (default: core)")
        ->allow_extra_args(false);
  }

  void add_target_words(CLI::App& command) {
    command.add_option_function<Strings>(
        "TARGETS", [this](const Strings& more) { append(options_.targets, more); },
        "As for --targets");
    command.add_option_function<Strings>(
        "-t,--targets", [this](const Strings& more) { append(options_.targets, more); },
        "Names, sets and labels, comma-separated (default: core)");
  }

  void add_jobs(CLI::App& command) {
    command
        .add_option("-j,--jobs", options_.jobs, "Compilers and tests at once (default: the cores)")
        ->check(CLI::Range(1, 4096));
  }

  void add_out(CLI::App& command) {
    command.add_option("--out", options_.out, "The folder for reports (default: in the cache)")
        ->type_name("DIR");
  }

  void add_clean(CLI::App& command) {
    command.add_flag("--clean", options_.project.is_clean,
                     "Use no build tree, object or result of an earlier run");
  }

  // For commands that build a project, and run something other than its tests.
  void add_work(CLI::App& command, const std::string& timeout_help) {
    add_project(command);
    add_targets(command);
    add_jobs(command);
    command.add_option("--timeout", options_.timeout, timeout_help)->check(CLI::Range(0.001, 1e7));
    add_clean(command);
    add_out(command);
  }

  void define_exchange(CLI::App& command) {
    add_work(command, "Seconds for each command");
    command
        .add_option("--write", options_.write, "A shell command that writes {file}, or in {dir}")
        ->required();
    command.add_option("--read", options_.read, "One that fails unless it reads the right values")
        ->required();
    command.footer(
        "Arguments after `--` go to the build:\n"
        "  archmatrix exchange codec.c --write 'codec save {file}' --read 'codec check {file}'");
  }

  void define_bench(CLI::App& command) {
    add_work(command, "Seconds for each benchmark");
    command.add_option("-R,--tests", options_.include, "Only benchmarks whose name matches");
    command.add_option("-E,--exclude", options_.exclude, "No benchmarks whose name matches");
    command.footer("Arguments after `--` go to the build. Emulated time is not hardware time.");
  }

  void define_run(CLI::App& command) {
    add_project(command);
    add_targets(command);
    command
        .add_option("-L,--label", options_.labels,
                    "Only tests with a matching label, or targets with this trait")
        ->allow_extra_args(false);
    command.add_option("-R,--tests", options_.include, "Only tests whose name matches");
    command.add_option("-E,--exclude", options_.exclude, "No tests whose name matches");
    add_jobs(command);
    command.add_option("--timeout", options_.timeout, "Seconds for a test that states no limit")
        ->check(CLI::Range(0.001, 1e7));
    command.add_option("--repeat", options_.repeat, "Run each test this many times")
        ->check(CLI::Range(1, 1000000));
    command.add_option("--seed", options_.seed, "The first seed for host-weak and host-tsan")
        ->check(CLI::Range(1, 1000000000));
    command
        .add_option("--diagnose", options_.diagnose_seconds,
                    "Seconds for the experiments that find causes (default: 60)")
        ->check(CLI::Range(0.0, 1e6));
    command.add_flag("--no-cache", options_.no_cache, "Leave no test out of a `check`");
    add_clean(command);
    command
        .add_option("--options-from", options_.options_from, "Take the options of this CMake build")
        ->type_name("DIR");
    add_out(command);
    command
        .add_option("--skip-code", options_.skip_code,
                    "Exit with this, not 2, if every test is skipped")
        ->check(CLI::Range(3, 255));
    command.add_flag("--setup", options_.setup, "First install what the targets need");
    // For ci/matrix, which cannot tell a path from an option's value without parsing as we do.
    command.add_flag("--default-suites", options_.default_suites)->group("");
    command.add_option("--default-out", options_.default_out)->group("");
    command.footer(
        "Arguments after `--` go to the build:\n  archmatrix run -t bigpage -- -DBUILD_TESTS=ON");
  }

  void define_check(CLI::App& command) {
    command.add_option("--base", options_.base, "The branch or commit to compare with")
        ->required()
        ->type_name("REV");
    command
        .add_option("--patch", options_.patch, "Check this patch on the base, not the work tree")
        ->type_name("FILE");
    command.add_flag("--fixed", options_.finds_fixes, "Run all of the base, to find every fix");
    command.add_flag("--exact-base", options_.takes_exact_base,
                     "Compare with REV itself, not its merge base with HEAD");
    command.add_flag("--fail-on-lost-coverage", options_.guards_coverage,
                     "Exit 1 if a test or case is newly skipped or removed");
    command.add_flag("--bisect", options_.bisects, "Name the first bad commit of each regression");
    define_run(command);
    command.footer(
        "Exits 1 only for what the change broke:\n  archmatrix check --base origin/main");
  }

  void define_baseline(CLI::App& command) {
    command.add_flag("--prune", options_.prunes,
                     "Only drop what is mended, and accept nothing new");
    define_run(command);
    command.footer(
        "Writes archmatrix-baseline.toml beside archmatrix.toml. Commit it with your sources.");
  }

  CLI::Option* add_history(CLI::App& command) {
    return command
        .add_option("--history", options_.history, "Compare with the runs here, and add this one")
        ->type_name("DIR");
  }

  void define_report(CLI::App& command) {
    command.add_option(
        "MATRIX", options_.matrices,
        "A matrix.json or its folder, or all shards of a run (default: the history's newest)");
    command.add_option("--base", options_.base, "Compare with this matrix")
        ->type_name("MATRIX")
        ->excludes(add_history(command));
    command.add_option("--out", options_.out, "The folder for reports (default: only print)")
        ->type_name("DIR");
    command.footer("Exits as the run would have:\n  archmatrix report shard-* --out merged");
  }

  void define_debug(CLI::App& command) {
    command.add_option("TARGET", options_.target, "The target")->required();
    command.add_option("TEST", options_.test, "The test's name")->required();
    add_project(command);
    add_jobs(command);
    command.add_option("--rank", options_.rank, "Debug this rank, while the others run")
        ->check(CLI::NonNegativeNumber);
    command.add_option("--program", options_.program,
                       "Debug this program, of several that the test starts");
    command.add_option("-x,--ex", options_.gdb_commands, "A command for gdb")
        ->allow_extra_args(false);
    command.add_flag("--batch", options_.batch, "Leave gdb after the commands");
    command.add_flag("--unoptimised", options_.unoptimised,
                     "Build with -O0, which keeps every variable but may hide the bug");
    command.footer(
        "The program waits at its first instruction:\n  archmatrix debug ppc64 ring --rank 1 "
        "--batch -x continue -x backtrace");
  }

  Strings command_names() const {
    Strings names;
    for (const auto& [name, handler] : handlers_) {
      names.push_back(name);
    }
    return names;
  }

  // The words that could stand in place of the last one typed; none to offer files.
  Strings completions(const Strings& typed) {
    if (typed.size() <= 1 || !handlers_.contains(typed.front())) {
      Strings words = command_names();
      append(words, {"--help", "--version"});
      return words;
    }
    const std::string& previous = typed[typed.size() - 2];
    const std::string& word = typed.back();
    Strings words;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : program_.get_subcommand(typed.front())->get_options()) {
        if (!option->get_group().empty() && !option->get_lnames().empty()) {
          words.push_back("--" + option->get_lnames().front());
        }
      }
    } else if (contains({"-t", "--targets", "exec", "debug", "setup", "doctor"}, previous)) {
      for (const std::string& name : settings_for({}).table.vocabulary()) {
        words.push_back(word.substr(0, word.rfind(',') + 1) + name);
      }
    }
    return words;
  }

  CLI::App program_{"Finds out on which machines C and C++ code breaks, and why.", "archmatrix"};
  Options options_;
  std::map<std::string, Handler> handlers_;
};

}  // namespace
}  // namespace archmatrix

int main(int count, char** arguments) {
  try {
    // malloc would give each short-lived thread an arena, and keep the memory that each once used.
    mallopt(M_ARENA_MAX, 1);
    archmatrix::catch_interrupts();
    archmatrix::extend_search_path();
    return archmatrix::CommandLine().dispatch({arguments + 1, arguments + count});
  } catch (const archmatrix::Interrupted&) {
    fmt::print(stderr, "archmatrix: interrupted\n");
  } catch (const std::exception& error) {
    std::fflush(stdout);
    fmt::print(stderr, "archmatrix: {}\n", archmatrix::printable(error.what()));
  }
  return 2;
}

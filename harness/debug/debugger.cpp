#include "harness/debug/debugger.h"

#include <csignal>

#include "harness/execute/local_executor.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/process_tree.h"
#include "runtime/protocol/journal.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

constexpr std::chrono::milliseconds kDebuggerPause{10};
constexpr std::chrono::seconds kTimeToFinish{1};

struct Debuggee {
  pid_t process;
  pid_t supervisor;
  fs::path program;
};

std::atomic<pid_t> interrupt_receiver;

// While gdb has the terminal, Ctrl-C is meant for the program. gdb passes it on to a native one,
// but QEMU's stub does not listen while its guest runs.
class InterruptRelay {
 public:
  explicit InterruptRelay(pid_t emulator) {
    interrupt_receiver = emulator;
    earlier_ = std::signal(SIGINT, [](int number) {
      if (const pid_t receiver = interrupt_receiver; receiver > 0) {
        kill(receiver, number);
      }
    });
  }
  InterruptRelay(const InterruptRelay&) = delete;
  InterruptRelay& operator=(const InterruptRelay&) = delete;
  ~InterruptRelay() { std::signal(SIGINT, earlier_); }

 private:
  sighandler_t earlier_;
};

// The child of ours that this process descends from, or 0.
pid_t supervisor_of(pid_t process) {
  while (process > 1) {
    const auto parent =
        static_cast<pid_t>(std::strtol(status_field(process, "PPid").c_str(), nullptr, 10));
    if (parent == getpid()) {
      return process;
    }
    process = parent;
  }
  return 0;
}

// Wraps the local executor, and lets each command be changed just before it starts.
class EditingExecutor : public Executor {
 public:
  using Editor = std::function<void(const TestCase&, Command&)>;

  EditingExecutor(const ExecutorSetup& setup, Editor edit)
      : local_(setup), edit_(std::move(edit)) {}

  RunRecord run(const TestCommand& command) override {
    return local_.run_with(command, [&](Command whole) {
      edit_(command.test, whole);
      return RunRecord{archmatrix::run(whole)};
    });
  }

 private:
  LocalExecutor local_;
  Editor edit_;
};

class DebugSession {
 public:
  DebugSession(Session& session, const BuiltProject& built, const DebugRequest& request)
      : session_(session),
        built_(built),
        request_(request),
        is_emulated_(built.workspace().toolchain.target.executor.is_emulated()) {}

  int run() {
    Observer nobody;
    std::future<Debuggee> chosen = chosen_.get_future();
    std::future<RoundResults> test = std::async(std::launch::async, [&] {
      return run_round(session_, built_, {.selection = {.names = {{request_.test}}}}, {}, nobody,
                       [this](const ExecutorSetup& setup) {
                         return std::make_unique<EditingExecutor>(
                             setup, std::bind_front(&DebugSession::prepare, this));
                       });
    });
    const auto has_ended = [&](auto patience) {
      return test.wait_for(patience) == std::future_status::ready;
    };
    while (chosen.wait_for(kDebuggerPause) != std::future_status::ready) {
      if (has_ended(kDebuggerPause) && !is_taken_) {
        explain_absence(test.get().tests);
      }
    }
    const Debuggee debuggee = chosen.get();
    while (is_emulated_ && !fs::exists(stub_) && !has_ended(kDebuggerPause)) {
    }
    const auto finish = [&] {
      is_over_ = true;
      while (!has_ended(kTimeToFinish)) {
        end_test(debuggee.supervisor);
      }
    };
    try {
      const int status = run_gdb(debuggee);
      finish();
      return status;
    } catch (...) {
      finish();
      throw;
    }
  }

 private:
  // The test's fixtures run as they always do.
  void prepare(const TestCase& test, Command& command) {
    if (test.name != request_.test) {
      return;
    }
    command.timeout.reset();
    command.on_line = [this](const std::string& line) {
      fmt::print("{}\n", built_.paths().translate(line));
      std::fflush(stdout);
    };
    if (request_.rank) {
      command.environment[protocol::kDebugRankVariable] = std::to_string(*request_.rank);
    }
    const std::string journal = command.environment.at(protocol::kJournalVariable);
    stub_ = journal + protocol::kStubSuffix;
    offers_.emplace(journal + protocol::kDebuggerSuffix,
                    [this](int connection) { consider_offer(connection); });
  }

  bool is_wanted(const std::string& rank, const fs::path& program) const {
    if (request_.program.empty() ? !is_inside(program, built_.workspace().folder)
                                 : program.filename() != request_.program) {
      return false;
    }
    return !request_.rank || rank == std::to_string(*request_.rank) ||
           (rank.empty() && mentions(read_file_or_empty(program), protocol::kDebugRankVariable));
  }

  void consider_offer(int connection) {
    const Strings offer = fields(read_all(connection), "\t");
    if (offer.size() != 3 || !is_wanted(offer[1], offer[2]) || is_taken_.exchange(true)) {
      return;
    }
    const pid_t process = std::stoi(offer[0]);
    chosen_.set_value({process, supervisor_of(process), offer[2]});
    while (!is_emulated_ && !is_over_ && status_field(process, "TracerPid") == "0") {
      std::this_thread::sleep_for(kDebuggerPause);
    }
    write_all(connection, {&protocol::kDebugThis, 1});
  }

  [[noreturn]] void explain_absence(const JudgedTests& tests) const {
    throw_if_interrupted();
    std::string ending;
    for (const auto& [index, judged] : tests) {
      if (judged.name == request_.test) {
        ending = trim(fmt::format("{} {}", info(judged.result.status).name, judged.result.reason));
      }
    }
    throw Error("{} ended ({}) without starting {}{}", request_.test, ending,
                request_.program.empty() ? "a program of the project's" : request_.program,
                request_.rank ? fmt::format(" as rank {}", *request_.rank) : "");
  }

  Strings setup_commands(const Debuggee& debuggee) const {
    const Workspace& workspace = built_.workspace();
    Strings commands{"set breakpoint pending on", "set filename-display absolute"};
    if (!workspace.project.sources.root.empty()) {
      commands.push_back(fmt::format("set substitute-path \"{}\" \"{}\"",
                                     built_.paths().copy.string(),
                                     workspace.project.sources.root.string()));
    }
    if (!is_emulated_) {
      append(commands, {fmt::format("attach {}", debuggee.process), "tcatch exec", "continue"});
      return commands;
    }
    // As QEMU does: first under the root, then as it is.
    append(
        commands,
        {"set sysroot " + (workspace.toolchain.folder / "root").string(), "set solib-search-path /",
         fmt::format("file \"{}\"", debuggee.program.string()), "target remote " + stub_.string()});
    return commands;
  }

  int run_gdb(const Debuggee& debuggee) const {
    Strings arguments{required_program("gdb-multiarch"), "-quiet", "-iex",
                      "set debuginfod enabled off"};
    Strings commands = setup_commands(debuggee);
    if (request_.is_batch) {
      arguments.emplace_back("-batch");
    } else {
      commands.emplace_back("echo The program is at its first instruction: type `continue`.\\n");
    }
    append(commands, request_.commands);
    for (const std::string& command : commands) {
      append(arguments, {"-ex", command});
    }
    const InterruptRelay relay(is_emulated_ ? debuggee.process : 0);
    return run_attached(arguments);
  }

  // Ranks may be waiting for the one that gdb had. Cleaning fixtures still run afterwards.
  static void end_test(pid_t supervisor) {
    if (supervisor_of(supervisor) == supervisor && supervisor > 0) {
      for (const pid_t process : descendants_of(supervisor)) {
        kill(process, SIGKILL);
      }
    }
  }

  Session& session_;
  const BuiltProject& built_;
  const DebugRequest& request_;
  const bool is_emulated_;
  fs::path stub_;
  std::promise<Debuggee> chosen_;
  std::atomic<bool> is_taken_;
  std::atomic<bool> is_over_;
  std::optional<Listener> offers_;
};

}  // namespace

int debug_test(Session& session, const BuiltProject& built, const DebugRequest& request) {
  Strings names;
  for (const TestCase& test : built.build().tests) {
    names.push_back(test.name);
  }
  if (!contains(names, request.test)) {
    if (const std::optional<BuildFailure>& failure = built.build().failure) {
      throw Error("the build failed: {}", built.paths().translate(failure->diagnostic));
    }
    throw Error("{} has no test '{}'{}", built.workspace().project.folder.string(), request.test,
                suggestion(request.test, names));
  }
  required_program("gdb-multiarch");
  return DebugSession(session, built, request).run();
}

}  // namespace archmatrix

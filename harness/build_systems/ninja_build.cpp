#include "harness/build_systems/ninja_build.h"

#include "harness/support/error.h"
#include "harness/toolchain/tools.h"

namespace archmatrix {
namespace {

struct FailedEdge {
  std::string outputs;  // each with a space on either side
  std::string log;
};

constexpr const char* kStatusMark = "[ninja] ";

std::vector<FailedEdge> failed_edges(const std::string& log) {
  std::vector<FailedEdge> edges;
  bool inside = false;
  for (const std::string& line : fields(log, "\n")) {
    if (line.starts_with("FAILED: ")) {
      edges.push_back({line.substr(line.find(' ')) + " ", ""});
      inside = true;
    }
    inside = inside && !line.starts_with(kStatusMark) && !line.starts_with("ninja: ");
    if (inside) {
      edges.back().log += line + "\n";
    }
  }
  return edges;
}

struct Graph {
  std::map<std::string, std::string> files;  // by vertex; the other vertices are commands
  std::multimap<std::string, std::string> users;
};

Graph parse_graph(const std::string& dot) {
  const Pattern file(R"re(^"(0x[0-9a-f]+)" \[label="(.*)"\]$)re");
  Graph graph;
  for (const std::string& line : lines(dot)) {
    const Strings parts = words(line, "\" ");
    if (parts.size() >= 3 && parts[1] == "->") {
      graph.users.emplace(parts[0], parts[2]);
    } else if (const std::optional<Strings> match = file.match(line)) {
      graph.files[(*match)[1]] = (*match)[2];
    }
  }
  return graph;
}

bool links_program(const std::string& rule, const fs::path& output) {
  return mentions(rule, "_LINKER") && !mentions(rule, "STATIC_") && !mentions(rule, "_LIBRARY_") &&
         !mentions(output.filename().native(), ".so");
}

}  // namespace

std::string NinjaBuild::tool(const Strings& arguments) const {
  Command command{.arguments = {"ninja", "-t"}, .folder = workspace_.build, .with_errors = false};
  append(command.arguments, arguments);
  return run_checked(command, "inspect the build");
}

fs::path NinjaBuild::absolute(const std::string& node) const {
  return (workspace_.build / node).lexically_normal();
}

bool NinjaBuild::make(const Strings& goals, Build& build, const Environment& extra) {
  Command command = workspace_.command(
      {required_program("ninja"), "-k0", fmt::format("-j{}", workspace_.cores)}, workspace_.build);
  append(command.arguments, goals);
  command.environment["NINJA_STATUS"] = kStatusMark;
  for (const auto& [name, value] : extra) {
    command.environment[name] = value;
  }
  const ProcessResult ran = workspace_.step(command, Division::kNinjaEdges);
  const std::optional<BuildFailure> failure = failure_of(ran);
  if (!build.failure) {
    build.failure = failure;
  }
  if (failure && (failed_edges(failure->log).empty() ||
                  Pattern("^ninja: error: rebuilding").found_in(failure->log))) {
    return false;
  }
  list_products();
  if (failure) {
    mark_broken(goals, failure->log, build);
    remove_stale(build);
  }
  return true;
}

void NinjaBuild::list_products() {
  std::string listing = tool({"targets", "all"});
  for (const std::string& line : lines(listing)) {
    const size_t colon = line.rfind(": ");
    const std::string node = line.substr(0, colon);
    const std::string rule = line.substr(colon + 2);
    if (rule != "phony") {
      products_.insert(absolute(node));
    }
    if (links_program(rule, node)) {
      programs_[absolute(node)] = node;
    }
  }
}

void NinjaBuild::mark_broken(const Strings& goals, const std::string& log, Build& build) const {
  Strings arguments{"graph"};
  append(arguments, goals);
  const Graph graph = parse_graph(tool(arguments));
  std::set<std::string> reached;
  for (const FailedEdge& edge : failed_edges(log)) {
    const BuildFailure failure = failure_in(edge.log);
    Strings pending;
    for (const auto& [vertex, file] : graph.files) {
      if (mentions(edge.outputs, " " + file + " ")) {
        pending.push_back(vertex);
      }
    }
    while (!pending.empty()) {
      const std::string vertex = pending.back();
      pending.pop_back();
      if (!reached.insert(vertex).second) {
        continue;
      }
      const auto file = graph.files.find(vertex);
      if (file != graph.files.end() && products_.contains(absolute(file->second))) {
        build.broken.try_emplace(absolute(file->second), failure);
      }
      for (auto [user, end] = graph.users.equal_range(vertex); user != end; ++user) {
        pending.push_back(user->second);
      }
    }
  }
}

void NinjaBuild::remove_stale(const Build& build) const {
  Strings names;
  for (const auto& [product, failure] : build.broken) {
    if (!fs::is_directory(product) && product.extension() != ".cmake") {
      names.push_back(product.lexically_relative(workspace_.folder));
    }
  }
  workspace_.steps->discard(names);
  // A script that runs the program then shows up in the journal, whatever it does with the failure.
  for (const auto& [product, failure] : build.broken) {
    if (programs_.contains(product) && is_inside(product, workspace_.folder)) {
      fs::create_directories(product.parent_path());
      fs::copy_file(required_program("false"), product, fs::copy_options::skip_existing);
      // An old time makes Ninja replace the file in the next build.
      fs::last_write_time(product, fs::last_write_time(product) - std::chrono::years(30));
      workspace_.steps->note_own_file(product.lexically_relative(workspace_.folder));
    }
  }
}

void NinjaBuild::attribute(Build& build) const {
  build.shared_libraries.clear();
  std::copy_if(products_.begin(), products_.end(), std::back_inserter(build.shared_libraries),
               [](const fs::path& product) { return product.extension() == ".so"; });
  for (TestCase& test : build.tests) {
    for (const std::string& word : test.command) {
      for (const std::string& part : {word, word.substr(word.find('=') + 1)}) {
        const fs::path named = (test.folder / part).lexically_normal();
        if (const auto program = programs_.find(named); program != programs_.end()) {
          add_once(test.programs, program->second);
        }
        if (const auto broken = build.broken.find(named); broken != build.broken.end()) {
          test.unbuilt = broken->second;
        }
      }
    }
  }
}

Strings NinjaBuild::missing_programs(const Build& build) const {
  std::set<std::string> defaults;
  for (const auto& [vertex, file] : parse_graph(tool({"graph"})).files) {
    defaults.insert(file);
  }
  Strings missing;
  for (const TestCase& test : build.tests) {
    // A test that runs the build itself may expect it to fail.
    if (test.command.empty() || contains(test.command, "--build")) {
      continue;
    }
    for (const std::string& program : test.programs) {
      if (!defaults.contains(program)) {
        add_once(missing, program);
      }
    }
  }
  return missing;
}

std::optional<std::string> NinjaBuild::program_named(const std::string& name) const {
  for (const auto& [path, node] : programs_) {
    if (path.filename() == name) {
      return node;
    }
  }
  return std::nullopt;
}

}  // namespace archmatrix

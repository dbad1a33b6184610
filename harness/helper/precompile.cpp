#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "harness/helper/roles.h"

namespace archmatrix::helper {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInclude = "#include <gtest/gtest.h>\n";

bool opens_with_googletest(const char* source) {
  std::string text;
  read_some(Descriptor(open(source, O_RDONLY | O_CLOEXEC)).get(), text);
  std::string_view rest = text;
  while (true) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    const std::string_view end = rest.starts_with("//") ? "\n" : "*/";
    if (!(rest.starts_with("//") || rest.starts_with("/*")) || rest.find(end) == rest.npos) {
      return rest.starts_with("#include <gtest/gtest.h>") ||
             rest.starts_with("#include \"gtest/gtest.h\"");
    }
    rest.remove_prefix(rest.find(end) + end.size());
  }
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// The folders that the caller has searched before the system's.
std::vector<fs::path> include_folders(char** arguments) {
  std::vector<fs::path> folders;
  for (; *arguments != nullptr; ++arguments) {
    for (const std::string_view option : {"-I", "-isystem"}) {
      if (const std::string_view word = *arguments; word == option && arguments[1] != nullptr) {
        folders.emplace_back(arguments[1]);
      } else if (word.starts_with(option)) {
        folders.emplace_back(word.substr(option.size()));
      }
    }
  }
  return folders;
}

// Whether one of the caller's folders may hold a header that the precompiled one took elsewhere.
bool is_shadowed(const fs::path& folder, char** arguments) {
  const std::string headers =
      read_all(Descriptor(open((folder / "headers").c_str(), O_RDONLY)).get());
  for (const fs::path& searched : include_folders(arguments)) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(searched, absent)) {
      const std::string name = "/" + entry.path().filename().native();
      if (headers.find(name + " ") != headers.npos || headers.find(name + "\n") != headers.npos ||
          (starts_with_any(name, {"/sys", "/bits", "/linux", "/asm", "/ext", "/debug"}) &&
           headers.find(name + "/") != headers.npos)) {
        return true;
      }
    }
  }
  return false;
}

// The caller's flags that shape the header. Nothing if this compilation is not a plain one of a
// file that opens with our GoogleTest.
std::optional<std::vector<char*>> shaping_flags(char** arguments) {
  std::vector<char*> flags;
  bool is_suitable = false;
  for (; *arguments != nullptr; ++arguments) {
    const std::string_view word = *arguments;
    if (starts_with_any(
            word, {"-include", "-imacros", "-Winvalid-pch", "-x", "-E", "-nostd", "@", "-fmod"})) {
      return std::nullopt;
    }
    const fs::path named = word.starts_with("-I") ? word.substr(2) : word;
    if (access((named / "gtest/gtest.h").c_str(), F_OK) == 0) {
      return std::nullopt;
    }
    if (starts_with_any(
            word, {"-std", "-O", "-g", "-f", "-m", "-pthread", "-DNDEBUG", "-D_", "-DGTEST_"})) {
      flags.push_back(*arguments);
    } else if (word.ends_with(".cpp") || word.ends_with(".cc") || word.ends_with(".cxx")) {
      is_suitable = opens_with_googletest(*arguments);
    }
  }
  return is_suitable ? std::optional(flags) : std::nullopt;
}

void write_text(const fs::path& file, std::string_view text) {
  write_all(Descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)).get(),
            text);
}

void precompile(std::vector<char*> command, const fs::path& folder) {
  const Descriptor core = wait_for_core();
  write_text(folder / "opening.h", kInclude);
  std::string words[] = {"-xc++-header", "-w",  folder / "opening.h", "-o", folder / "draft",
                         "-MD",          "-MF", folder / "headers"};
  for (std::string& word : words) {
    command.push_back(word.data());
  }
  command.push_back(nullptr);
  pid_t compiler = 0;
  int status = -1;
  if (posix_spawn(&compiler, command[0], nullptr, nullptr, command.data(), environ) == 0 &&
      waitpid(compiler, &status, 0) == compiler && status == 0) {
    rename((folder / "draft").c_str(), (folder / "gtest/gtest.h.gch").c_str());
  }
  // GCC uses this plain header on a second inclusion, or if it rejects the precompiled one.
  write_text(folder / "next", "#include_next <gtest/gtest.h>\n");
  rename((folder / "next").c_str(), (folder / "gtest/gtest.h").c_str());
}

}  // namespace

std::string precompiled_folder(const char* store, std::vector<char*> compiler, char** arguments) {
  const std::optional<std::vector<char*>> flags = shaping_flags(arguments);
  if (!flags) {
    return "";
  }
  compiler.insert(compiler.end(), flags->begin(), flags->end());
  std::string identity;
  for (const char* word : compiler) {
    identity += std::string(word) + '\0';
  }
  const fs::path folder = fs::path(store) / std::to_string(std::hash<std::string>{}(identity));
  std::error_code problem;
  fs::create_directories(folder / "gtest", problem);
  const Descriptor lock(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock.get(), LOCK_EX) != 0) {
    return "";
  }
  // The plain header is written last, so a newer precompiled one has been damaged.
  if (!fs::exists(folder / "gtest/gtest.h", problem) || !fs::exists(folder / "headers", problem) ||
      fs::last_write_time(folder / "gtest/gtest.h.gch", problem) >
          fs::last_write_time(folder / "gtest/gtest.h", problem)) {
    precompile(compiler, folder);
  }
  return is_shadowed(folder, arguments) ? "" : folder;
}

}  // namespace archmatrix::helper

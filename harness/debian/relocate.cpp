#include "harness/debian/relocate.h"

#include <fcntl.h>
#include <gelf.h>

#include "harness/debian/host.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

struct HostCode {
  bool has_loader = false;
  std::optional<std::string> run_path = {};
};

std::optional<std::string> run_path_in(Elf* elf, Elf_Scn* section) {
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) {
    return std::nullopt;
  }
  GElf_Dyn entry;
  for (int at = 0; gelf_getdyn(elf_getdata(section, nullptr), at, &entry) != nullptr; ++at) {
    if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
      return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
    }
  }
  return std::nullopt;
}

HostCode inspect(const fs::path& file) {
  elf_version(EV_CURRENT);
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_begin(descriptor.get(), ELF_C_READ, nullptr), elf_end);
  HostCode code;
  if (GElf_Ehdr header; !elf || gelf_getehdr(elf.get(), &header) == nullptr ||
                        header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return code;
  }
  GElf_Phdr segment;
  for (int at = 0; gelf_getphdr(elf.get(), at, &segment) != nullptr; ++at) {
    // Some libraries can be started too.
    code.has_loader |= segment.p_type == PT_INTERP && !mentions(file.filename().native(), ".so");
  }
  for (Elf_Scn* section = nullptr; !code.run_path && (section = elf_nextscn(elf.get(), section));) {
    code.run_path = run_path_in(elf.get(), section);
  }
  return code;
}

// An old-style run path also serves the libraries of libraries, unless one has a run path itself.
void patch(const fs::path& file, const HostCode& code, const fs::path& root) {
  Strings folders{root / kHostLibraries, root / "usr/lib"};
  for (const std::string& own : words(code.run_path.value_or(""), ":")) {
    folders.push_back(own.starts_with('/') ? root.native() + own : own);
  }
  const fs::path patchelf = fetching_tool("patchelf");
  const std::string purpose = "relocate " + file.string();
  // In one call, or in the other order, patchelf 0.19 leaves a GCC that crashes.
  run_checked({{patchelf, "--force-rpath", "--set-rpath", join(folders, ":"), file}}, purpose);
  if (code.has_loader) {
    run_checked({{patchelf, "--set-interpreter", root / kHostLoader, file}}, purpose);
  }
}

void rewrite(const fs::path& file, const std::function<std::string(const std::string&)>& edit) {
  const fs::perms permissions = fs::status(file).permissions();
  update_file(file, edit(read_file(file)));
  fs::permissions(file, permissions);
}

// A cross compiler's libc.so names its parts by absolute paths.
std::string with_rooted_inputs(const std::string& script, const fs::path& root) {
  Strings parts = fields(script, " ");
  for (std::string& part : parts) {
    if (part.starts_with("/usr/")) {
      const size_t end = std::min(part.find_first_of(")\n"), part.size());
      part = fmt::format("\"{}{}\"{}", root.string(), part.substr(0, end), part.substr(end));
    }
  }
  return join(parts, " ");
}

std::string with_rooted_data(std::string text, const Bundle& bundle, const fs::path& root) {
  for (const std::string& folder : bundle.data) {
    text = replace_all(text, folder, root / fs::path(folder).relative_path());
  }
  for (const auto& [old, edited] : bundle.edits) {
    text = replace_all(text, old, edited);
  }
  // By their bare names, since scripts paste these into commands without quotes.
  for (const std::string& program : bundle.programs) {
    text = replace_all(text, fs::path("/usr/bin") / program, program);
  }
  return text;
}

// Debian picks among versions, such as automake-1.16, with links that it makes when installing.
Strings versions_of(const std::string& program, const fs::path& folder) {
  Strings names;
  for (const fs::path& file : entries_of(folder)) {
    const std::string name = file.filename();
    if (name == program ||
        (name.starts_with(program + "-") &&
         name.find_first_not_of("0123456789.", program.size() + 1) == name.npos)) {
      names.push_back(name);
    }
  }
  return names;
}

// A "#!" line can hold neither a space nor a long path, so a script is started through another.
std::string starter_for(const std::string& name, const Bundle& bundle, const fs::path& draft,
                        const fs::path& root) {
  const fs::path program = fs::path("usr/bin") / name;
  Strings command{root / program};
  const std::string content = read_file(draft / program);
  if (content.starts_with("#!")) {
    const fs::path interpreter = words(content.substr(2, content.find('\n') - 2)).at(0);
    if (fs::exists(draft / interpreter.relative_path())) {
      command.insert(command.begin(), root / interpreter.relative_path());
    }
  }
  std::string text = "#!/bin/sh\n";
  for (const auto& [variable, value] : bundle.environment) {
    text +=
        fmt::format("export {}={}\n", variable, shell_quote(replace_all(value, "{root}", root)));
  }
  return text + fmt::format("exec {} \"$@\"\n", shell_line(command));
}

void add_programs(const Bundle& bundle, const fs::path& draft, const fs::path& root) {
  for (const std::string& program : bundle.programs) {
    const Strings versions = versions_of(program, draft / "usr/bin");
    if (versions.empty()) {
      throw Error("Debian's {} holds no {}", join(bundle.packages, ", "), program);
    }
    for (const std::string& name : {program, versions.front()}) {
      write_file(draft / kProgramsFolder / name,
                 starter_for(versions.front(), bundle, draft, root));
      fs::permissions(draft / kProgramsFolder / name, fs::perms(0755));
    }
  }
}

}  // namespace

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory()) {
      files.push_back(entry.path());
    }
  }
  return files;
}

void settle_layout(const fs::path& root) {
  for (const std::string folder : {"bin", "lib", "lib64"}) {
    fs::create_directories(root / "usr" / folder);
    fs::create_directories(root / folder);
    for (const fs::path& file : files_under(root / folder)) {
      const fs::path merged = root / "usr" / file.lexically_relative(root);
      fs::create_directories(merged.parent_path());
      fs::rename(file, merged);
    }
    remove_tree(root / folder);
    fs::create_directory_symlink("usr/" + folder, root / folder);
  }
  // Left absolute, a link leads to the host's file or to none, and -lz silently links statically.
  for (const fs::path& file : files_under(root)) {
    if (const fs::path destination = fs::is_symlink(file) ? fs::read_symlink(file) : "";
        destination.is_absolute()) {
      fs::remove(file);
      fs::create_symlink(
          (root / destination.relative_path()).lexically_relative(file.parent_path()), file);
    }
  }
}

void relocate(const Bundle& bundle, const fs::path& draft, const fs::path& root) {
  constexpr uintmax_t kLargestLinkerScript = 1024;
  settle_layout(draft);
  for (const fs::path& file : files_under(draft)) {
    if (fs::is_symlink(file)) {
      continue;
    }
    const std::string name = "/" + file.lexically_relative(draft).native();
    const bool names_data =
        !bundle.data.empty() &&
        (name.starts_with("/usr/bin/") ||
         std::any_of(bundle.data.begin(), bundle.data.end(),
                     [&](const std::string& folder) { return name.starts_with(folder); }));
    if (const HostCode code = inspect(file); code.has_loader || code.run_path) {
      patch(file, code, root);
    } else if (!name.starts_with("/usr/lib") && file.extension() == ".so" &&
               fs::file_size(file) < kLargestLinkerScript) {
      rewrite(file, [&](const std::string& text) { return with_rooted_inputs(text, root); });
    } else if (names_data) {
      rewrite(file, [&](const std::string& text) { return with_rooted_data(text, bundle, root); });
    }
  }
  add_programs(bundle, draft, root);
}

}  // namespace archmatrix

#include "harness/toolchain/mpi.h"

#include <fmt/core.h>

#include "harness/support/places.h"
#include "runtime/protocol/variables.h"

namespace archmatrix {
namespace {

// The launchers of both listen on every interface, and have no setting against it.
const Environment kCommonSettings{{protocol::kLoopbackVariable, "1"},
                                  // hwloc's plug-ins look for GPUs, and connect to X displays.
                                  {"HWLOC_PLUGINS_PATH", "/nonexistent"},
                                  {"UCX_NET_DEVICES", "lo"},
                                  // QEMU lacks process_vm_readv, which UCX would prefer.
                                  {"UCX_TLS", "self,sysv"}};

fs::path library_folder(const fs::path& sysroot) {
  for (const fs::path& folder : entries_of(sysroot / "usr/lib")) {
    if (mentions(folder.filename().native(), "-linux-")) {
      return folder;
    }
  }
  return sysroot / "usr/lib";
}

Environment mpich_settings(const fs::path& /*sysroot*/) {
  return {{"MPICH_CC", "cc"},
          {"MPICH_CXX", "c++"},
          // Inside a batch job, Hydra would otherwise spread the ranks over the job's nodes.
          {"HYDRA_RMK", "user"},
          {"HYDRA_LAUNCHER", "fork"},
          {"HYDRA_IFACE", "lo"},
          {"MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE", "lo"},
          {"FI_PROVIDER", "sockets"},
          {"FI_SOCKETS_IFACE", "lo"}};
}

Environment open_mpi_settings(const fs::path& sysroot) {
  return {{"OPAL_DESTDIR", sysroot},
          {"PMIX_DESTDIR", sysroot},
          {"PMIX_MCA_mca_base_component_path", library_folder(sysroot) / "pmix2/lib/pmix"},
          {"OMPI_CC", "cc"},
          {"OMPI_CXX", "c++"},
          {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
          {"OMPI_MCA_plm", "isolated"},
          {"OMPI_MCA_ras", "^slurm,gridengine"},
          {"OMPI_MCA_schizo", "^slurm"},
          {"OMPI_MCA_ess_singleton_isolated", "1"},
          {"OMPI_MCA_oob_tcp_if_include", "lo"},
          {"OMPI_MCA_pml", "ob1"},
          {"OMPI_MCA_btl", "self,vader"},
          {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
          // Tests run side by side, often with more ranks than there are cores.
          {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
          {"OMPI_MCA_hwloc_base_binding_policy", "none"},
          {"OMPI_MCA_mpi_yield_when_idle", "1"}};
}

struct Stack {
  std::string suffix;  // of its commands, as in mpicc.mpich
  Strings packages;    // any of which asks for it
  Strings launcher_packages;
  Strings own_commands;  // that need no suffix
  Environment (*settings)(const fs::path& sysroot);

  bool is_in(const fs::path& sysroot) const {
    return fs::exists(sysroot / "usr/bin" / ("mpiexec" + suffix));
  }
};

// As in Debian's alternatives, the first has the plain names where both are present.
const Stack kStacks[] = {
    {".openmpi",
     {"libopenmpi-dev", "mpi-default-dev"},
     {"openmpi-bin", "openmpi-common"},
     {"ompi_info", "orterun"},
     open_mpi_settings},
    {".mpich", {"libmpich-dev"}, {"mpich"}, {"mpichversion", "mpiexec.hydra"}, mpich_settings}};

Environment settings_of(const Stack& stack, const fs::path& sysroot) {
  Environment settings = stack.settings(sysroot);
  settings.insert(kCommonSettings.begin(), kCommonSettings.end());
  return settings;
}

std::string script_for(const Stack& stack, const fs::path& sysroot, const std::string& command) {
  const fs::path program = sysroot / "usr/bin" / command;
  const std::string text = read_file(program);
  if (text.starts_with("#!")) {
    // MPICH's compiler wrappers, which name their folders at the top.
    return replace_all(text, "=/usr", "=" + shell_quote(sysroot) + "/usr");
  }
  Strings settings;
  for (const auto& [name, value] : settings_of(stack, sysroot)) {
    settings.push_back(fmt::format("{}={}", name, value));
  }
  return join({"#!/bin/sh", "mpi_program=" + shell_quote(program),
               "mpi_libraries=" + shell_quote(library_folder(sysroot)),
               "mpi_settings=" + shell_quote(join(settings, "\n")),
               read_file(home_folder() / "toolchains/mpi-command")},
              "\n");
}

}  // namespace

Strings with_mpi_launchers(Strings packages) {
  for (const Stack& stack : kStacks) {
    if (std::find_first_of(packages.begin(), packages.end(), stack.packages.begin(),
                           stack.packages.end()) != packages.end()) {
      append(packages, stack.launcher_packages);
    }
  }
  return packages;
}

GeneratedFiles mpi_commands(const fs::path& sysroot) {
  GeneratedFiles files;
  for (const Stack& stack : kStacks) {
    if (!stack.is_in(sysroot)) {
      continue;
    }
    for (const std::string name : {"mpicc", "mpicxx", "mpic++", "mpiexec", "mpirun"}) {
      const std::string script =
          script_for(stack, sysroot, replace_all(name, "++", "xx") + stack.suffix);
      files.emplace("bin/" + name, script);
      files.emplace("bin/" + name + stack.suffix, script);
    }
    for (const std::string& name : stack.own_commands) {
      files.emplace("bin/" + name, script_for(stack, sysroot, name));
    }
  }
  return files;
}

void add_mpi_environment(const fs::path& sysroot, Environment& environment) {
  // Open MPI's libraries have run paths of their own, so the loader ignores the program's for them.
  if (fs::exists(library_folder(sysroot) / "libopen-pal.so")) {
    Strings folders = words(environment["LD_LIBRARY_PATH"], ":");
    add_once(folders, library_folder(sysroot));
    environment["LD_LIBRARY_PATH"] = join(folders, ":");
  }
  for (const Stack& stack : kStacks) {
    if (stack.is_in(sysroot)) {
      for (const auto& [name, value] : settings_of(stack, sysroot)) {
        environment[name] = value;
      }
    }
  }
}

}  // namespace archmatrix

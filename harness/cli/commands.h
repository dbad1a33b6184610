// The subcommands. Each takes what the command line said and gives the exit status.
#pragma once

#include "harness/project/project.h"

namespace archmatrix {

struct Options {
  ProjectChoice project;
  Strings targets;
  Strings labels;
  std::string include;
  std::string exclude;
  int jobs = 0;
  double timeout = 0;
  int repeat = 1;
  std::optional<int> seed;
  double diagnose_seconds = 60;
  bool no_cache = false;
  int skip_code = 0;
  fs::path out;
  bool setup = false;
  bool default_suites = false;
  fs::path default_out;

  fs::path options_from;

  std::string shard = "1/1";
  std::string run_id;
  fs::path history;
  std::vector<fs::path> matrices;

  std::string base;
  fs::path patch;
  bool finds_fixes = false;
  bool bisects = false;
  bool takes_exact_base = false;
  bool guards_coverage = false;

  bool prunes = false;

  std::string write;
  std::string read;

  std::string target;  // for commands that take one
  bool plain = false;
  bool dry_run = false;
  fs::path download_to;

  std::string test;  // this and the next five are for `debug`
  std::optional<int> rank;
  std::string program;
  Strings gdb_commands;
  bool batch = false;
  bool unoptimised = false;

  int cores() const;
  // Those chosen with -t, or else the settings' own.
  std::vector<Target> chosen_targets(const Settings& settings) const;
};

int run_command(const Options& options);
int check_command(const Options& options);
int baseline_command(const Options& options);
int exchange_command(const Options& options);
int bench_command(const Options& options);
int report_command(const Options& options);
int exec_command(const Options& options);
int debug_command(const Options& options);
int targets_command(const Options& options);
int setup_command(const Options& options);
int doctor_command(const Options& options);

// For a later `debug` that names no project.
void remember_project(const ProjectChoice& choice);

}  // namespace archmatrix

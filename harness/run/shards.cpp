#include "harness/run/shards.h"

#include "harness/project/baseline_file.h"
#include "harness/run/assemble.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

// The same for two checkouts of one commit with the same edits, wherever they are and whatever
// logs and reports lie about in them.
std::string sources_digest(const Project& project) {
  static const Pattern is_source(
      R"(\.([ch](c|h|pp|xx|\+\+)?|[CSs]|inc|cmake|mk|am|ac|build)$|(^|/)(CMakeLists\.txt|[Mm]akefile)$)");
  Strings parts;
  for (const fs::path& file : project.loose_files) {
    append(parts, {file.filename(), file_digest(file)});
  }
  for (const SourceFile& file : project.sources.files) {
    if (file.type == fs::file_type::regular && is_source.found_in(file.path)) {
      append(parts, {file.path, file_digest(project.sources.root / file.path)});
    }
  }
  if (!project.sources.commit.empty()) {
    // Not `git diff`, whose output depends on the user's configuration.
    parts.push_back(ask_git(project.sources.root, {"diff-index", "--patch", "--full-index", "HEAD"})
                        .value_or(""));
  }
  return digest(parts);
}

MergeNotes::Project describe(const Project& project) {
  const ProjectChoice& choice = project.choice;
  MergeNotes::Project described{.paths = {choice.paths.begin(), choice.paths.end()},
                                .folder = project.folder,
                                .settings_file = choice.settings_file,
                                .suites = choice.suites,
                                .is_loose = !project.loose_files.empty(),
                                .build_arguments = choice.build_arguments,
                                .baseline = project.settings.baseline};
  for (const KnownFailure& known : project.settings.known_failures) {
    described.known_failures.push_back({known.test.expression(), known.targets, known.reason});
  }
  return described;
}

// As much of the project as assembling a matrix takes.
Project restore(const MergeNotes::Project& described) {
  Project project;
  project.choice = {{described.paths.begin(), described.paths.end()},
                    described.suites,
                    described.settings_file,
                    described.build_arguments};
  project.folder = described.folder;
  project.settings.baseline = described.baseline;
  if (described.is_loose) {
    project.loose_files = project.choice.paths;
  }
  for (const auto& [test, targets, reason] : described.known_failures) {
    project.settings.known_failures.push_back({Pattern(test), targets, reason});
  }
  return project;
}

using RowIndex = std::map<std::string, TestRow*>;

// Which tests the target answered for. Their results are put in once the rows are settled.
TargetResults restore(const std::string& target, const MergeNotes& notes, const RowIndex& rows) {
  const MergeNotes::Column& column = notes.columns.at(target);
  TargetResults results{.target = {},
                        .obstacle = column.obstacle,
                        .listed_programs = column.listed_programs,
                        .broken_programs = column.broken_programs};
  results.target.name = target;
  if (column.has_stray_failure) {
    results.stray_failure = Result{};
  }
  for (const std::string& test : column.tests) {
    const auto row = rows.find(test);
    const auto programs = notes.programs.find(test);
    results.tests.push_back({test, row == rows.end() ? Strings{} : row->second->labels,
                             programs == notes.programs.end() ? Strings{} : programs->second,
                             contains(column.placeholders, test)});
  }
  return results;
}

std::map<std::string, std::string> terms_of(const Matrix& matrix) {
  std::map<std::string, std::string> terms = matrix.merge->terms;
  terms["number of shards"] = std::to_string(Shard::parse(matrix.shard).count);
  terms["commit"] = matrix.commit;
  terms["selection of tests"] = matrix.selection;
  terms["targets"] = join(matrix.merge->targets, ",");
  return terms;
}

void require_same_run(const StoredMatrix& first, const StoredMatrix& other) {
  auto expected = terms_of(first.matrix);
  auto found = terms_of(other.matrix);
  // Compare the commits first, since a different commit also explains different sources.
  Strings names{"commit"};
  for (const auto& terms : {expected, found}) {
    for (const auto& [name, value] : terms) {
      names.push_back(name);
    }
  }
  for (const std::string& name : names) {
    if (expected[name] != found[name]) {
      throw Error("{} and {} are not of one run: they differ in their {} ('{}' and '{}')",
                  first.file.string(), other.file.string(), name, expected[name], found[name]);
    }
  }
}

// Shards that name their run may wait in a queue for as long as it takes.
void require_same_time(const std::vector<StoredMatrix>& shards) {
  constexpr std::chrono::hours kLongestGap(6);
  const auto [oldest, newest] = std::minmax_element(
      shards.begin(), shards.end(),
      [](const auto& one, const auto& other) { return one.matrix.time < other.matrix.time; });
  if (terms_of(oldest->matrix)[kRunIdTerm].empty() &&
      parse_time(newest->matrix.time) - parse_time(oldest->matrix.time) > kLongestGap) {
    throw Error(
        "{} and {} are not of one run: they were made at {} and {}, more than {} hours apart. If "
        "they are, give each the same --run-id",
        oldest->file.string(), newest->file.string(), oldest->matrix.time, newest->matrix.time,
        kLongestGap.count());
  }
}

void require_own_targets(const StoredMatrix& stored, Shard shard) {
  const MergeNotes& notes = *stored.matrix.merge;
  const Strings expected = shard.share_of(notes.targets);
  Strings found;
  for (const TargetColumn& target : stored.matrix.targets) {
    if (notes.columns.contains(target.name)) {
      found.push_back(target.name);
    }
  }
  if (found != expected || found.size() != stored.matrix.targets.size()) {
    throw Error("{} should hold the targets '{}' as shard {}, but holds '{}'", stored.file.string(),
                join(expected, ","), shard.name(), join(found, ","));
  }
}

// Every shard once, by its place from 0.
std::vector<Matrix*> in_order(std::vector<StoredMatrix>& shards) {
  std::map<size_t, StoredMatrix*> by_index;
  for (StoredMatrix& stored : shards) {
    const std::string file = stored.file;
    if (!stored.matrix.merge) {
      throw Error(
          "{} is not a shard as `run --shard` writes it; to compare runs, use --base or "
          "--history",
          file);
    }
    const Shard shard = Shard::parse(stored.matrix.shard);
    require_same_run(shards.front(), stored);
    if (stored.matrix.partial) {
      throw Error("shard {} ({}) is partial: it was interrupted; run it again", shard.name(), file);
    }
    require_own_targets(stored, shard);
    if (const auto [place, is_new] = by_index.try_emplace(shard.index, &stored); !is_new) {
      throw Error("shard {} is there twice: {} and {}", shard.name(), place->second->file.string(),
                  file);
    }
  }
  require_same_time(shards);
  std::vector<Matrix*> ordered;
  Strings missing;
  for (Shard shard{1, Shard::parse(shards.front().matrix.shard).count}; shard.index <= shard.count;
       ++shard.index) {
    if (by_index.contains(shard.index)) {
      ordered.push_back(&by_index[shard.index]->matrix);
    } else {
      missing.push_back(shard.name());
    }
  }
  if (!missing.empty()) {
    throw Error("missing shard {}; a matrix without it would say too little",
                abridge(join(missing, ", "), 200));
  }
  return ordered;
}

// Moves the shard's own cells into the merged column. A cell that only the merge could derive, a
// test of a program that did not build, takes the cause that the shard found for that failure.
void fill_column(Matrix& merged, const std::string& target, const RowIndex& rows) {
  std::map<std::string, Cause> causes;
  for (const auto& [name, row] : rows) {
    const Result& result = row->results.at(target);
    if (result.status == Status::kBuildError && result.cause) {
      causes.try_emplace(result.reason, *result.cause);
    }
  }
  for (TestRow& test : merged.tests) {
    Result& result = test.results.at(target);
    if (const auto row = rows.find(test.name); row != rows.end()) {
      result = std::move(row->second->results.extract(target).mapped());
    } else if (result.status == Status::kBuildError && causes.contains(result.reason)) {
      result.cause = causes[result.reason];
    }
  }
}

}  // namespace

Shard Shard::parse(const std::string& text) {
  static const Pattern form("^([0-9]{1,4})/([0-9]{1,4})$");
  const Strings parts = form.match(text).value_or(Strings{text, "0", "0"});
  const Shard shard{std::stoul(parts[1]), std::stoul(parts[2])};
  if (parts[0] != text || shard.index < 1 || shard.index > shard.count) {
    throw Error("'{}' is not a shard; write I/N, where 1 <= I <= N <= 9999", text);
  }
  return shard;
}

std::string Shard::name() const {
  return fmt::format("{}/{}", index, count);
}

std::string run_id_of_job() {
  Environment environment = current_environment();
  for (const std::string name : {"SLURM_ARRAY_JOB_ID", "GITHUB_RUN_ID", "CI_PIPELINE_ID"}) {
    if (!environment[name].empty()) {
      return name + "=" + environment[name];
    }
  }
  return "";
}

MergeNotes notes_before_run(const Project& project, const std::vector<Target>& whole_run) {
  MergeNotes notes{{{"sources", sources_digest(project)},
                    {"settings", digest({read_file_or_empty(project.choice.settings_file)})},
                    {"build arguments", shell_line(project.build_arguments())},
                    {"project's folder", project.folder.lexically_relative(project.sources.root)}},
                   describe(project)};
  if (!project.settings.baseline.empty()) {
    notes.terms["baseline"] = digest({baseline_text(project.settings.baseline)});
  }
  Environment environment = current_environment();
  for (const char* name : {"CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS"}) {
    if (!environment[name].empty()) {
      notes.terms[name] = environment[name];
    }
  }
  for (const Target& target : whole_run) {
    notes.targets.push_back(target.name);
  }
  return notes;
}

void add_results(MergeNotes& notes, const std::vector<TargetResults>& results) {
  for (const TargetResults& own : results) {
    MergeNotes::Column& column = notes.columns[own.target.name];
    column = {.listed_programs = own.listed_programs,
              .broken_programs = own.broken_programs,
              .obstacle = own.obstacle,
              .has_stray_failure = own.stray_failure.has_value()};
    for (const JudgedTest& judged : own.tests) {
      column.tests.push_back(judged.name);
      notes.programs.try_emplace(judged.name, judged.programs);
      if (judged.is_placeholder) {
        column.placeholders.push_back(judged.name);
      }
    }
  }
}

Matrix merge_shards(std::vector<StoredMatrix> shards) {
  if (shards.size() == 1 && !shards[0].matrix.is_shard()) {
    return std::move(shards[0].matrix);
  }
  const std::vector<Matrix*> ordered = in_order(shards);
  std::vector<RowIndex> rows(ordered.size());
  for (size_t shard = 0; shard < ordered.size(); ++shard) {
    for (TestRow& test : ordered[shard]->tests) {
      if (!rows[shard].try_emplace(test.name, &test).second) {
        throw Error("shard {} has two tests named '{}'", ordered[shard]->shard, test.name);
      }
    }
  }
  const Matrix& first = *ordered.front();
  const Strings& targets = first.merge->targets;
  std::vector<TargetResults> results;
  for (size_t place = 0; place < targets.size(); ++place) {
    const size_t shard = place % ordered.size();
    results.push_back(restore(targets[place], *ordered[shard]->merge, rows[shard]));
  }
  Matrix merged = assemble_matrix(restore(first.merge->project), results);
  merged.commit = first.commit;
  merged.selection = first.selection;
  merged.time = first.time;
  for (size_t place = 0; place < targets.size(); ++place) {
    const size_t shard = place % ordered.size();
    merged.targets[place] = ordered[shard]->targets[place / ordered.size()];
    merged.time = std::max(merged.time, ordered[shard]->time);
    fill_column(merged, targets[place], rows[shard]);
  }
  return merged;
}

}  // namespace archmatrix

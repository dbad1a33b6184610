#include "harness/explain/ordering.h"

#include <fmt/core.h>

#include "harness/support/file_state.h"
#include "harness/support/pattern.h"
#include "harness/unwind/code_file.h"

namespace archmatrix {
namespace {

constexpr size_t kMostBehaviours = 3;
constexpr size_t kMostReportLines = 40;

// The operation is often in a small wrapper, so two of the user's lines are given where there are.
std::string line_of(const UserPaths& paths, CodeFiles& files, const AccessSite& site) {
  constexpr size_t kMostLines = 2;
  Strings lines;
  for (const auto& [path, address] : site.places) {
    CodeFile* file = lines.empty() ? files.open(path) : nullptr;
    if (file == nullptr) {
      continue;
    }
    for (const SourcePlace& place : file->places_at(address)) {
      const bool is_systems = is_system_path(place.file.lexically_normal().native());
      if (place.line != 0 && !is_systems && lines.size() < kMostLines) {
        lines.push_back(
            fmt::format("{} {}:{}", place.function, paths.short_name(place.file), place.line));
      }
    }
  }
  const auto& [path, address] = site.places[0];
  return lines.empty() ? fmt::format("{}+{:#x}", path.filename().string(), address)
                       : join(lines, ", from ");
}

}  // namespace

std::vector<Detail> describe_weak_behaviours(const OrderingEvidence& evidence,
                                             const UserPaths& paths) {
  // The likeliest first, and of those the nearest to the failure.
  std::vector<StaleLoad> stale(evidence.stale_loads.rbegin(), evidence.stale_loads.rend());
  std::stable_sort(stale.begin(), stale.end(), [](const StaleLoad& one, const StaleLoad& other) {
    return one.suspicion > other.suspicion;
  });
  CodeFiles files;
  std::vector<Detail> details;
  for (const auto& [suspicion, load, store] : stale) {
    if (details.size() == kMostBehaviours || (suspicion == 0 && stale.front().suspicion != 0)) {
      break;
    }
    details.push_back(
        {"stale", fmt::format("thread {} loaded {} in {}\nand missed thread {}'s store of {} in {}",
                              load.thread, load.value, line_of(paths, files, load.site),
                              store.thread, store.value, line_of(paths, files, store.site))});
  }
  if (evidence.spurious_failure) {
    details.push_back({"spurious", "a weak compare-exchange failed, as it may, in " +
                                       line_of(paths, files, *evidence.spurious_failure)});
  }
  return details;
}

std::string race_report(const OrderingEvidence& evidence) {
  static const Pattern noise(
      R"(^=*$|^WARNING: |^#[1-9].* /usr/include/|\((libtsan|libarchmatrix|libstdc\+\+|libc\.so)[^ ]*\)$)");
  static const Pattern module(R"(^(.*:[0-9]+) \([^ ]*\+0x[0-9a-f]+\)$)");
  Strings kept;
  for (const std::string& printed : evidence.race_report) {
    const std::string line = trim(printed);
    if (line.starts_with("SUMMARY:") || line.starts_with("Thread T") ||
        kept.size() == kMostReportLines) {
      break;
    }
    if (!line.empty() && !noise.found_in(line)) {
      const std::optional<Strings> frame = module.match(line);
      kept.push_back((line.starts_with('#') ? "  " : "") + (frame ? (*frame)[1] : line));
    }
  }
  return join(kept, "\n");
}

std::string race_summary(const OrderingEvidence& evidence) {
  static const Pattern summary("SUMMARY: ThreadSanitizer: (.*)");
  const std::optional<Strings> match = summary.match(join(evidence.race_report, "\n"));
  const std::string text = match ? trim((*match)[1]) : "data race";
  // Its place is no help if that is the sanitizer's own free() or memcpy().
  return text.substr(0, text.find(" ../"));
}

}  // namespace archmatrix

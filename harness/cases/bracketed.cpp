// "[ RUN      ] name" and "[       OK ] name", as GoogleTest and cmocka print them. The ranks of an
// MPI job print side by side, so several cases may be open at once.
#include "harness/cases/report.h"

namespace archmatrix {
namespace {

Strings googletest_names(const Strings& lines) {
  Strings names;
  std::string suite;
  for (const std::string& line : lines) {
    const Strings parts = words(line);
    if (!parts.empty() && !line.starts_with(' ')) {
      suite = parts[0].ends_with('.') ? parts[0] : "";
    } else if (!parts.empty() && !suite.empty() && !mentions(suite + parts[0], "DISABLED_")) {
      names.push_back(suite + parts[0]);
    }
  }
  return names;
}

const Lister kGoogleTestLister{"GTEST_", {{"--gtest_list_tests"}}, googletest_names};

// A case may print without ending its line, so a tag need not open one.
std::optional<std::string> text_after(const std::string& line, std::string_view tag) {
  const size_t at = line.find(tag);
  return at == line.npos ? std::nullopt : std::optional(trim(line.substr(at + tag.size())));
}

class BracketedReader {
 public:
  explicit BracketedReader(const Output& output) : output_(output) {}

  CaseReports read() {
    for (size_t at = 0; at < output_.lines.size(); ++at) {
      if (mentions(output_.lines[at], "] ") || mentions(output_.lines[at], ": ")) {
        read_line(at);
      }
    }
    if (programs_started_ + programs_ended_ == 0) {
      return {};
    }
    report_.is_cut_short = programs_started_ > programs_ended_ || !open_.empty() ||
                           report_.cases.size() < report_.planned.value_or(0);
    // Only --gtest_brief leaves cases unnamed, and it announces none.
    if (programs_started_ > 0 && report_.cases.size() - open_.size() < report_.ran) {
      report_.flaw = "its totals count more cases than it names";
    }
    report_.ran = std::max(report_.ran, report_.cases.size());
    return {std::move(report_)};
  }

 private:
  void read_line(size_t at) {
    static const std::pair<const char*, Status> endings[] = {{"[       OK ] ", Status::kPass},
                                                             {"[  SKIPPED ] ", Status::kSkip},
                                                             {"[  FAILED  ] ", Status::kFail},
                                                             {"[  ERROR   ] ", Status::kFail}};
    const std::string& line = output_.lines[at];
    if (const std::optional<std::string> totals = text_after(line, "[==========] ")) {
      return take_totals(*totals);
    }
    if (const std::optional<std::string> name = text_after(line, "[ RUN      ] ")) {
      open_.emplace(*name, report_.cases.size());
      report_.cases.push_back({*name, is_failure(output_.ending) ? output_.ending : Status::kFail,
                               "its program ended during this case"});
      first_complaint_.reset();
      return;
    }
    for (const auto& [tag, status] : endings) {
      if (const std::optional<std::string> text = text_after(line, tag);
          text && !text->starts_with("---")) {
        return take_ending(*text, status);
      }
    }
    if (!first_complaint_ &&
        (line.ends_with(": Failure") || line.ends_with(": Skipped") || mentions(line, "] --- "))) {
      first_complaint_ = line.ends_with(": Skipped") ? at + 1 : at;
    }
  }

  void take_totals(const std::string& text) {
    if (mentions(text, "Running ")) {
      ++programs_started_;
      report_.planned = report_.planned.value_or(0) + number_before(text, " test");
    } else if (mentions(text, " ran.") || mentions(text, " run.")) {
      ++programs_ended_;
      report_.ran += number_before(text, " test");
    }
    report_.lister = mentions(text, " from ") ? &kGoogleTestLister : report_.lister;
  }

  void take_ending(const std::string& text, Status status) {
    const std::string first_word = text.substr(0, text.find_first_of(" ,"));
    auto open = open_.find(text);
    open = open == open_.end() ? open_.find(first_word) : open;
    CaseResult* result = nullptr;
    if (open != open_.end()) {
      result = &report_.cases[open->second];
      open_.erase(open);
    } else if (programs_started_ == 0 && text.ends_with(" ms)")) {
      result = &report_.cases.emplace_back(CaseResult{first_word});
    } else {
      // The closing list names the failures again.
      return;
    }
    // cmocka catches the signal, and goes on.
    const bool has_crashed =
        first_complaint_ && mentions(output_.lines[*first_complaint_], "failed with exception");
    result->status = has_crashed ? Status::kCrash : status;
    result->reason = status != Status::kPass && first_complaint_
                         ? lines_from(output_.lines, *first_complaint_)
                         : "";
    first_complaint_.reset();
  }

  const Output& output_;
  CaseReport report_;
  std::multimap<std::string, size_t> open_;
  std::optional<size_t> first_complaint_;
  size_t programs_started_ = 0;
  size_t programs_ended_ = 0;
};

}  // namespace

CaseReports read_bracketed(const Output& output) {
  return BracketedReader(output).read();
}

}  // namespace archmatrix

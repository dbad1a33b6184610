#include <pugixml.hpp>

#include "harness/testing/sandbox.h"

namespace archmatrix {
namespace {

constexpr const char* kStored = R"({"format": 1, "partial": false, "targets": [{"name": "mips"}],
"tests": [{"name": "a", "results": {"mips": {"status": "pass", "log": "logs/a.log"}}}]})";

class Report : public Sandbox {
 protected:
  Invocation report_on(const std::string& text) const {
    write("in/matrix.json", text);
    return with_report("report", {"in"});
  }

  Invocation edited(const std::string& from, const std::string& to) const {
    return report_on(replace_all(kStored, from, to));
  }

  void expect_unreadable(const std::string& text, const std::string& cause) const {
    write("in/matrix.json", text);
    for (const std::string& part : {cause, std::string("matrix.json")}) {
      expect_refusal({"report", "in", "--out", "out"}, part);
    }
    EXPECT_THAT(entries_of(project / "out"), IsEmpty());
  }

  // The published schema admits further fields; ours must all be in it.
  void expect_valid(const Strings& folders) const {
    const std::string schema = read_file(repository() / "docs/matrix.schema.json");
    write_file(scratch.path() / "schema", replace_all(schema, R"("additionalProperties": true)",
                                                      R"("additionalProperties": false)"));
    Strings words{"/usr/bin/python3", "-m", "jsonschema", scratch.path() / "schema"};
    for (const std::string& folder : folders) {
      append(words, {"--instance", project / folder / "matrix.json"});
    }
    const ProcessResult check = archmatrix::run({words});
    EXPECT_TRUE(check.succeeded()) << check.output;
  }
};

TEST_F(Report, RendersAStoredMatrixHoweverItWasSaved) {
  write("in/logs/a.log", "said");
  EXPECT_EQ(report_on(kStored).log("a", "mips"), "said");
  EXPECT_EQ(report_on("\xEF\xBB\xBF" + replace_all(kStored, "\n", "\r\n")).exit_code, 0);
  EXPECT_EQ(edited("a.log", "gone.log").cell("a", "mips").log, "");
  EXPECT_EQ(edited("pass", "crash").exit_code, 1);
  EXPECT_EQ(edited("false", "true").exit_code, 1);
  EXPECT_EQ(edited("pass", "skip").exit_code, 2);
}

TEST_F(Report, RefusesADamagedMatrixAndSaysWhy) {
  expect_unreadable("", "line 1");
  expect_unreadable("[]", "no format number");
  expect_unreadable(std::string(kStored, 90), "line 2");
  expect_unreadable(std::string(1'000'000, '['), "nested more than");
  expect_unreadable(R"({"tests": [{"new": 1}], "format": 2})", "format is 2");
  expect_unreadable(replace_all(kStored, "false", "0.5"), "in 'partial'");
  expect_unreadable(replace_all(kStored, "pass", "passed"),
                    "test number 1: 'passed' is not a status");
  expect_unreadable(replace_all(kStored, R"("tests": [)", R"("tests": [3, )"),
                    "not a list of objects");
  expect_unreadable(replace_all(kStored, "}],", R"(}, {"name": "ppc64"}],)"),
                    "'a' has no result for the target");
  expect_unreadable(replace_all(kStored, "}],", R"(}, {"name": "mips"}],)"), "listed twice");
  expect_unreadable(replace_all(kStored, R"({"mips")", R"({"x": {"status": "fail"}, "mips")"),
                    "not listed");
}

TEST_F(Report, TakesNoLogFromOutsideTheMatrixsFolder) {
  write("private", "not for the report");
  expect_unreadable(replace_all(kStored, "logs/a.log", "logs/../../private"),
                    "outside the report's folder");
  expect_unreadable(replace_all(kStored, "logs/a.log", project / "private"),
                    "outside the report's folder");
  fs::create_directory_symlink(project, project / "in/logs");
  expect_unreadable(replace_all(kStored, "a.log", "private"), "outside the report's folder");
}

TEST_F(Report, NamesAndLogsComeOutAsTextInEveryForm) {
  const std::string name = "<img src=x>]]>|\033[2J\xff";
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nenable_testing()\n"
        "add_executable(a a.c)\nadd_test(NAME [=[" +
            name + "]=] COMMAND a)\n");
  write("a.c", R"(#include <stdio.h>
    int main(void) {
      const char text[] = "</script><b>bold]]>|\033[31m\0\xfe\xc3\r```\n# heading\nend";
      fwrite(text, 1, sizeof text - 1, stdout);
      return 1;
    })");
  const Invocation result = run({"-t", "host", "--diagnose", "0"});
  ASSERT_EQ(result.status(valid_utf8(name), "host"), "fail");
  EXPECT_THAT(result.cell(valid_utf8(name), "host").excerpt,
              HasSubstr(std::string("]]>|\033[31m\0", 10)));

  const std::string name_as_text = "<img src=x>]]>|\\x1b[2J\uFFFD";
  const std::string log_as_text = "</script><b>bold]]>|\\x1b[31m\\x00\uFFFD";
  const auto form = [&](const char* file) { return read_file(result.reports / file); };
  for (const std::string& text : {result.output, form("summary.md"), form("junit.xml"),
                                  form("index.html"), form("matrix.json")}) {
    EXPECT_EQ(text, valid_utf8(text));
    EXPECT_EQ(text.find_first_of({"\033\r\0", 3}), std::string::npos) << text;
  }
  EXPECT_THAT(result.output, HasSubstr(name_as_text + " fails"));
  EXPECT_THAT(result.output, HasSubstr(log_as_text));

  EXPECT_THAT(form("summary.md"), HasSubstr("| &#60;img src=x&#62;&#93;&#93;&#62;&#124;"));
  EXPECT_THAT(form("summary.md"), HasSubstr("    " + log_as_text));
  EXPECT_THAT(form("summary.md"), HasSubstr("    # heading"));

  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_string(form("junit.xml").c_str()));
  const pugi::xml_node test = junit.select_node("//testcase").node();
  EXPECT_EQ(test.attribute("name").value(), name_as_text);
  EXPECT_THAT(test.child_value("failure"), HasSubstr(log_as_text));
  EXPECT_THAT(form("junit.xml"), Not(HasSubstr("]]>|\\x1b[31m")));

  for (const std::string& text : {name_as_text, log_as_text}) {
    const std::string quoted = replace_all(replace_all(text, "\\", "\\\\"), "<", "\\u003c");
    EXPECT_THAT(form("index.html"), HasSubstr(quoted));
    EXPECT_THAT(form("index.html"), Not(HasSubstr(text.substr(0, 11))));
  }
}

TEST_F(Report, WhatWeWriteFitsThePublishedSchema) {
  write("a.c", "int main(void) { return 0; }\n");
  write("b.c", "int main(void) { return 0; }\n");
  shell("archmatrix run a.c b.c -t host,host-uchar --history history --out green");
  write("a.c", "int main(void) { return (char)-1 > 0 ? *(volatile int*)0 : 0; }\n");
  write("b.c", "_Static_assert((char)-1 < 0, \"\");\nint main(void) { return 0; }\n");
  write("archmatrix.toml", "[target.host-64k]\ncc = \"absent-gcc\"");
  shell(R"(for shard in 1 2; do
             archmatrix run a.c b.c -t host,host-uchar,host-64k -R . --shard $shard/2 --out $shard || true
           done
           archmatrix report 1 2 --history history --out merged || true
           archmatrix exchange b.c -t host --write b --read b --out exchange || true)");
  Matrix measured = read_matrix(project / "green/matrix.json");
  measured.benchmarks = {{.name = "a", .target = "host", .counters = {{"calls", 2}}}};
  write("measured/matrix.json", render_json(measured));
  expect_valid({"green", "1", "2", "merged", "exchange", "measured"});
}

}  // namespace
}  // namespace archmatrix

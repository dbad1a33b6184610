// exchange and bench: the commands that build a project, and run something other than its tests.
#include "harness/bench/bench.h"
#include "harness/cli/progress.h"
#include "harness/cli/request.h"
#include "harness/exchange/exchange.h"
#include "harness/support/cache.h"
#include "harness/support/error.h"

namespace archmatrix {
namespace {

using MatrixMaker = std::function<Matrix(Session&, const Request&, Observer&)>;

Matrix report_on(const Options& options, const std::string& command, const MatrixMaker& make) {
  Request request = request_from(options);
  // A folder of its own, so that the last report of the project's tests is not replaced.
  if (options.out.empty()) {
    request.out = CacheEntry("reports/" + request.project.identity + "-" + command).folder();
  }
  Session session(options.cores());
  Matrix matrix;
  {
    Progress progress(request.targets.size());
    matrix = make(session, request, progress);
  }
  show_report(matrix, request.out);
  return matrix;
}

int conclusion(const Matrix& matrix) {
  if (const std::string problem = emptiness(matrix); !problem.empty()) {
    throw Error("{}", problem);
  }
  return exit_code(matrix);
}

}  // namespace

int exchange_command(const Options& options) {
  const auto exchange = [&](Session& session, const Request& request, Observer& observer) {
    return exchange_files(session, request.project, request.targets,
                          {options.write, options.read, request.tests.timeout}, observer);
  };
  return conclusion(report_on(options, "exchange", exchange));
}

int bench_command(const Options& options) {
  Options extended = options;
  extended.project = with_benchmarks(options.project);
  const auto bench = [](Session& session, const Request& request, Observer& observer) {
    return run_benchmarks(session, request.project, request.targets, request.tests, observer);
  };
  const Matrix matrix = report_on(extended, "bench", bench);
  if (matrix.tests.empty()) {
    throw Error(
        "no benchmark ran: {}the default build must make a program that links Google Benchmark; "
        "options that turn it on go after `--`",
        options.include.empty() && options.exclude.empty()
            ? ""
            : "a name must match -R and not -E, and ");
  }
  return conclusion(matrix);
}

}  // namespace archmatrix

// Runs a write command on each target, and a read command on every target against a copy of each
// writer's files. A cell passes only if programs of both targets ran, something was written, and
// the read command is able to fail.
#pragma once

#include "harness/matrix/matrix.h"
#include "harness/project/project.h"
#include "harness/run/session.h"

namespace archmatrix {

struct ExchangeOptions {
  std::string write;
  std::string read;
  std::optional<Seconds> timeout = {};
};

// A matrix of kExchangeKind.
Matrix exchange_files(Session& session, const Project& project, const std::vector<Target>& targets,
                      const ExchangeOptions& options, Observer& observer);

}  // namespace archmatrix

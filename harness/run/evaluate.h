// The operation at the centre: build a project for a target and run some of its tests. It may be
// called from many threads at once, and reports every failure as a result, never by throwing.
#pragma once

#include "harness/run/round.h"

namespace archmatrix {

TargetResults evaluate(Session& session, const Project& project, const Target& target,
                       const TestOptions& options, Observer& observer);

// As evaluate(), with other work in place of the project's tests. Any failure of the build is an
// obstacle here, and the work is then not done.
using Work = std::function<std::vector<JudgedTest>(const BuiltProject&)>;
TargetResults evaluate_work(Session& session, const Project& project, const Target& target,
                            Observer& observer, const Work& work);

// Evaluates every target at once. Tests that failed while another target held a port, segment or
// file of the same name are then run again by themselves.
std::vector<TargetResults> evaluate_all(Session& session, const Project& project,
                                        const std::vector<Target>& targets,
                                        const TestOptions& options, Observer& observer);

}  // namespace archmatrix

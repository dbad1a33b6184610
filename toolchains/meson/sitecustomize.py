"""Loaded into Meson, through PYTHONPATH, for two things that it has no option for.

A native build takes its byte order from Python, which is the host's; and `meson test` can neither
list its tests with their time limits nor pick one whose name holds ':' or '*'.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys
from types import ModuleType
from typing import Any, Callable, Sequence


def use_target_byte_order(envconfig: ModuleType) -> None:
    initialise = envconfig.MachineInfo.__init__

    def initialise_as_target(machine: Any, *arguments: Any, **named: Any) -> None:
        initialise(machine, *arguments, **named)
        # Any other caller is reading the user's own machine file.
        if sys._getframe(1).f_code.co_name == "detect_machine_info":
            machine.endian = os.environ.get("ARCHMATRIX_BYTE_ORDER", machine.endian)

    envconfig.MachineInfo.__init__ = initialise_as_target


def as_text(word: object) -> str:
    return str(word).encode(errors="replace").decode()


def describe(harness: Any, test: Any) -> dict[str, object]:
    multiplier = harness.get_test_setup(test).timeout_multiplier if harness.options.setup else 1
    return {
        "name": as_text(test.name),
        "suites": [as_text(suite) for suite in test.suite],
        "command": [as_text(word) for word in test.fname + test.cmd_args],
        "timeout": max(test.timeout or 0, 0) * max(multiplier, 0),
        "is_parallel": test.is_parallel,
        "is_tap": str(test.protocol) == "tap",
    }


def choose_tests(mtest: ModuleType) -> None:
    get_tests = mtest.TestHarness.get_tests
    choice = os.environ.pop("ARCHMATRIX_MESON_TEST", None)

    def get_chosen_tests(harness: Any, *arguments: Any, **named: Any) -> list[Any]:
        tests = get_tests(harness, *arguments, **named)
        if choice == "list":
            print("\narchmatrix tests:", json.dumps([describe(harness, test) for test in tests]))
            sys.exit(0)
        return list(tests) if choice is None else [tests[int(choice)]]

    mtest.TestHarness.get_tests = get_chosen_tests


PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "mesonbuild.envconfig": use_target_byte_order,
    "mesonbuild.mtest": choose_tests,
}


class PatchingFinder:
    """Finds those modules as Python would, and patches each once it has been run."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in PATCHES else None
        if spec is not None:
            spec.loader = PatchingLoader(spec.loader, PATCHES[name])  # type: ignore[assignment]
        return spec


class PatchingLoader:
    def __init__(self, loader: Any, patch: Callable[[ModuleType], None]) -> None:
        self.loader = loader
        self.patch = patch

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        self.patch(module)


def run_hidden_module() -> None:
    """Runs the installation's own sitecustomize, which this one stands in front of."""
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, PatchingFinder())
run_hidden_module()

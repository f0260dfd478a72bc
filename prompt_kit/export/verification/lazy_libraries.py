"""Finds the libraries that an export needs though only another library imports them, as pandas does tabulate.

Many are merely used if they are there. One is needed if the export, with that one hidden, no longer answers the same.
"""

import sys
from functools import cache

from ...notebook.tracking.modules import package_of
from ..writing.layout import Layout
from ..writing.libraries import Installed, brought_by
from ..writing.requirements import Requirements
from .comparing import Comparer, Comparison


def with_lazy_libraries(layout: Layout, comparison: Comparison, comparer: Comparer) -> Requirements:
    requirements, loaded = layout.requirements, comparison.files.modules
    if not requirements.libraries:
        return requirements
    installed, listed = Installed(), brought_by(requirements.named).keys()
    never_hidden = {*layout.selection.imports.local, *sys.stdlib_module_names, "prompt_kit"}
    holders = {
        module: names
        for module in [*installed.providers, *loaded]
        if package_of(module) not in never_hidden and (names := installed.holders(module)) and not names & listed
    }
    innermost = set(loaded) - {module.rpartition(".")[0] for module in loaded}  # Many may share the outer package.
    found = {name for module in innermost for name in holders.get(module, ())}
    brings = {name: brought_by([name]).keys() for name in found}

    @cache
    def works_with(visible: frozenset[str]) -> bool:
        hidden = [module for module, names in holders.items() if not names & visible]
        return found <= visible or comparer.works_without(layout, comparison.transcript, hidden)

    needed = set(found)

    def drop_unneeded(names: list[str]) -> None:
        """By halves, since each trial repeats the requests, which may be paid for."""
        if works_with(frozenset(each for other in needed.difference(names) for each in brings[other])):
            needed.difference_update(names)
        elif half := len(names) // 2:
            drop_unneeded(names[:half])
            drop_unneeded(names[half:])

    drop_unneeded(sorted(found, key=lambda name: (-len(brings[name]), name)))  # Each before those that it brings.
    return requirements.adding(needed) if needed else requirements

"""Refuses a value that a prompt can show and that comes out differently at each start, unless that is meant."""

from typing import Any

from ...notebook.selection.selection import Selection
from ...notebook.selection.statements import Code
from ...notebook.tracking.classes import has, is_a
from ..obstacles import frozen_note
from ..refusal import ExportRefused, listed
from .comparing import Comparison, makes_a_set


def refuse_unmeant_variation(found: Comparison, selection: Selection, namespace: dict[str, Any]) -> None:
    kept = selection.kept
    seen = {each.about for each in found.unsettled}
    # Verification cannot see the date change, nor a draw that happened to fall the same way.
    drawing = {code: places for code in selection.code if (places := _drawing_lines(code, selection))}
    makers = (
        [each for each in selection.givers(name) if name not in kept[each].touched] for name in found.differing_names
    )
    differing = [each[-1] for each in makers if each]
    varying = selection.made_from({*drawing, *differing})
    # An answer may vary though no data was seen to: by a set's order, a cache, or what could not be compared.
    suspects = {each.about for each in found.unproven}
    suspects.update(name for name in selection.variables if _may_settle(namespace.get(name)))
    suspects.update(name for each in selection.code if makes_a_set(each) for name in kept[each].gives)
    meant = {name for each in selection.code if each.whole for name in kept[each].gives}
    lines: list[str] = []
    for name in sorted(seen | (varying & (selection.variables | selection.defined))):
        if type(namespace.get(name)).__module__.startswith(("random", "numpy.random")):
            continue  # A generator, from which requests draw.
        behind = selection.behind([name])
        # One suspect that is marked `#| keep` does not answer for the others.
        causes = (behind & varying) or ((behind & suspects) - meant) or (behind & suspects)
        if not causes:  # The request itself looks at something of its process, such as its id.
            found.varying += [each for each in found.unsettled if each.about == name]
            continue
        code = [each for each in selection.code if causes & kept[each].gives]
        code = [each for each in code if not each.steps[0].is_import] or code
        if drawn := [line for each in code if not each.whole for line in drawing.get(each, ())]:
            lines += drawn
        elif not any(each.whole for each in code):
            lines += selection.unseeded_draws([name]) or _first_lines(code, causes, selection) or [name]
    if lines:
        raise ExportRefused(
            "Nothing was written: these come out differently at each start, as by chance, the clock or the order of "
            f"a set, so the server would not answer as the notebook does.{listed(lines)}\n"
            "To ship the value that you previewed, make `#| freeze` the first line of the cell. If it is meant to "
            "vary, make that line `#| keep`. Or settle it with a seed or sorted(). Then run the cells again."
        )


def _may_settle(value: object) -> bool:
    return is_a(value, set, frozenset) or has(type(value), "cache_info")


def _drawing_lines(code: Code, selection: Selection) -> list[str]:
    return [code.where_is(step.node) + frozen_note(code) for step in selection.kept[code].steps if step.varies_by_start]


def _first_lines(code: list[Code], causes: set[str], selection: Selection) -> list[str]:
    """Those that take no value from another of them."""
    made = {name for each in code for name in selection.kept[each].gives} & causes
    first = [each for each in code if made.isdisjoint(selection.kept[each].needs - selection.kept[each].gives)]
    return [each.where + frozen_note(each) for each in first]

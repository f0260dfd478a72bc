"""The statements that a collection needs, and what is known of those that were left out."""

import ast
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..session.journal import definition_key
from ..session.session import Session
from ..tracking.modules import module_key
from ..tracking.process import ANY_VARIABLE, IMPORT_PATH, WORKING_FOLDER, variable_key, variable_of
from .analysis import ALWAYS, analyse, closure
from .freezing import with_frozen_values
from .imports import Imports, imports_of
from .slicing import Doubt, Kept, dropped_nodes, walk_back
from .statements import CellDefinition, Code, Frozen, Statement
from .steps import Step, awaits, without
from .values import package_behind

_NAMED_LIKE_A_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)[_\d]*$")
_READING_THE_ENVIRONMENT = {"environ", "getenv", "expandvars"}
_PASSING_ON_THE_ENVIRONMENT = {"subprocess", "time", "datetime", "locale", "tempfile", "urllib"}


@dataclass
class Selection:
    kept: dict[Statement, Kept]
    doubts: list[Doubt]
    unbound: set[str]
    """Needed, and given by no statement."""
    variables: set[str]
    """The notebook's names that requests can look up."""
    namespace: dict[str, Any]

    @cached_property
    def imports(self) -> Imports:
        headers = [part.node for each in self.kept if isinstance(each, CellDefinition) for part in each.expressions]
        pickled = {name for each in self.frozen for name in each.value.modules}
        return imports_of([*map(self.node_of, self.code), *headers], pickled)

    @cached_property
    def values(self) -> list[Any]:
        """Of the variables that the kept statements bind or change."""
        return [self.namespace[name] for kept in self.kept.values() for name in kept.gives if name in self.namespace]

    @cached_property
    def packages_in_use(self) -> set[str]:
        return self.imports.packages | set(map(package_behind, self.values))

    @cached_property
    def code(self) -> list[Code]:
        return [each for each in self.kept if isinstance(each, Code)]

    @cached_property
    def steps(self) -> set[Step]:
        return {step for kept in self.kept.values() for step in kept.steps}

    @property
    def defined(self) -> set[str]:
        """The keys of what its code defines or removes."""
        return {key for step in self.steps for key in step.definitions}

    @cached_property
    def frozen(self) -> list[Frozen]:
        return [each for each in self.kept if isinstance(each, Frozen)]

    @cached_property
    def _sources(self) -> dict[str, set[str]]:
        sources: dict[str, set[str]] = defaultdict(set)
        for statement, kept in self.kept.items():
            later = [statement.looks_up] if isinstance(statement, CellDefinition) else []
            for name in kept.gives:
                sources[name].update(kept.needs, *later, *(step.names.reads_later for step in kept.steps))
        return sources

    def node_of(self, code: Code) -> ast.stmt:
        """Less the steps that are left out."""
        return without(code.node, dropped_nodes(code, self.kept[code].steps))

    def givers(self, name: str) -> list[Statement]:
        """The kept statements that bind or change it."""
        return [statement for statement, kept in self.kept.items() if name in kept.gives]

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and those that their values were made from or can look up."""
        found = set(names)
        return found | closure(found, self._sources)

    def harmful(self) -> Iterator[tuple[Code, Step]]:
        """The steps that the server needs, and that may not run again unasked."""
        for code in (each for each in self.code if not each.whole):
            kept = self.kept[code]
            yield from ((code, step) for step in kept.steps if step.harm and step not in kept.unopened)

    def kept_on_a_chance(self, sources: Container[Statement]) -> set[Code]:
        """Those of these statements, and of the ones that use their values, that only touch what is needed."""
        return {each for each in self._following(sources)[1] if isinstance(each, Code) and self.kept[each].touched}

    def made_from(self, sources: Container[Statement]) -> set[str]:
        """The names whose values, once the server has started, go back to these statements."""
        return self._following(sources)[0]

    def _following(self, sources: Container[Statement]) -> tuple[set[str], list[Statement]]:
        names, statements = set[str](), []
        for statement, kept in self.kept.items():
            if statement in sources or names & kept.needs:
                statements.append(statement)
                names |= kept.gives - kept.touched
            else:
                names.difference_update(*(step.replaces for step in kept.steps))
        return names, statements

    def unseeded_draws(self, names: Iterable[str]) -> list[str]:
        """Where chance went into these."""
        behind = self.behind(names)
        code = (each for each in self.code if not behind.isdisjoint(self.kept[each].gives))
        return [each.where_is(step.node) for each in code for step in self.kept[each].steps if step.draws_unseeded]


def _is_unfit(code: Code, kept: Kept) -> bool:
    is_unsteady = not code.whole and any(step.varies_by_start or step.is_trial for step in kept.steps)
    return is_unsteady or code.failed or bool(code.magic) or any(awaits(step.own) for step in kept.steps)


class Selector:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._record = analyse(session)
        self._record.statements = with_frozen_values(self._record.statements)

    def select(self, barred: Iterable[Code] = (), *, widely: bool = False) -> Selection:
        """A statement that only touches what is needed is left out if it is `barred`, or needs code that is unfit."""
        barred = set(barred)
        while True:
            selection = self._select(barred, widely)
            unfit = {code for code, _ in selection.harmful()}
            unfit.update(code for code in selection.code if _is_unfit(code, selection.kept[code]))
            if (more := selection.kept_on_a_chance(unfit)) <= barred:
                return selection
            barred |= more

    def _select(self, barred: set[Code], widely: bool) -> Selection:
        registry = self._session.registry
        definitions = {definition_key(*key) for key in registry.defined()}
        looked_up = closure([*definitions, ALWAYS], self._record.looks_up)
        wanted, variables = definitions | looked_up, set(filter(str.isidentifier, looked_up))
        ambient: set[str] = set()
        while True:  # What the process must be like depends on the code that is kept, and keeps more.
            found = walk_back(self._record, wanted, ambient, barred, widely=widely)
            selection = Selection(*found, variables, self._session.namespace)
            # A loop that is kept for one prompt may define others, and their removal must follow.
            if (wider := self._ambient(selection)) <= ambient and selection.defined <= wanted:
                return selection
            ambient |= wider
            wanted |= selection.defined

    def _ambient(self, selection: Selection) -> set[str]:
        """The state of the process that the kept code can depend on without naming it."""
        imports = selection.imports
        packages = selection.packages_in_use | ({"numpy"} if "pandas" in selection.packages_in_use else set())
        found = set(map(module_key, packages - {"prompt_kit", "os"}))
        runs_code = any(step.runs_code for each in selection.code for step in each.steps)
        if runs_code or imports.packages - {"prompt_kit"} or "open" in imports.words:
            found |= {WORKING_FOLDER, *map(module_key, ("builtins", "locale", "sys"))}
        if imports.local:
            found.add(IMPORT_PATH)
        shown = {name for each in self._session.registry.prompts.values() for name in getattr(each, "globals", ())}
        reads_it = "os" in shown or (imports.words | shown) & _READING_THE_ENVIRONMENT
        if imports.libraries or reads_it or packages & _PASSING_ON_THE_ENVIRONMENT:
            found |= {ANY_VARIABLE, *self._variables_set(imports)}
        return found

    def _variables_set(self, imports: Imports) -> Iterator[str]:
        """A secret that is typed in for some other use does not travel on the chance that a library reads it."""
        for step in (step for each in self._record.statements if isinstance(each, Code) for step in each.steps):
            for name in filter(None, map(variable_of, step.changes)):
                is_typed_in = _NAMED_LIKE_A_SECRET.search(name) and name in ast.dump(step.own)
                is_its_library = name.partition("_")[0].lower() in " ".join(imports.libraries).lower()
                if not is_typed_in or is_its_library or name in imports.environment.read:
                    yield variable_key(name)

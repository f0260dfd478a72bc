"""What a step's source says that it does, with the author's functions that it calls.

Watching tells whether a statement changed something. This tells which step of a block did, and what no watching sees.
"""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType

from ...runtime import api
from ..syntax.python_names import chain_of, names_in, root_name
from ..tracking.modules import is_local, is_text, module_key, package_of
from ..tracking.process import ANY_VARIABLE, IMPORT_PATH, NUMPY_RANDOM, RANDOM, WORKING_FOLDER, variable_key
from . import vocabulary as words
from .magics import magic_of, parse_quietly
from .steps import last_name, steps_of
from .strings import SUBCLASSES, star_names
from .values import KernelValues, package_behind

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_RUNNING_CODE = (
    *(ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare, ast.FormattedValue, ast.Starred),
    *(ast.AugAssign, ast.For, ast.With, ast.If, ast.While, ast.comprehension, ast.ClassDef),
)
_ASKING = {"get", "call", "complete"}
_SETTINGS = {"os.environ": ANY_VARIABLE, "sys.path": IMPORT_PATH, "os.chdir": WORKING_FOLDER}
_SETTINGS |= dict.fromkeys(["os.putenv", "os.unsetenv", "dotenv.load_dotenv"], ANY_VARIABLE)


@dataclass
class Effects:
    targets: set[str] = field(default_factory=set)
    """What it changes in so many words, as in `rows.sort()`. That counts even if it was seen to change nothing."""
    likely: set[str] = field(default_factory=set)
    """What its functions change in so many words, and what it passes to one that changes an argument."""
    receivers: set[str] = field(default_factory=set)
    """What it calls for an effect, not for a result, as in `index.add(rows)`."""
    replaces: set[str] = field(default_factory=set)
    seeds: set[str] = field(default_factory=set)
    draws: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)
    """The names that it and its functions read."""
    called: set[str] = field(default_factory=set)
    """The full names of the imported things among them, and the last names of other calls."""
    texts: set[str] = field(default_factory=set)
    runs_code: bool = False
    is_for_effect: bool = False
    changes_arguments: bool = False
    asks_kit: bool = False
    plots: bool = False
    reads_date: bool = False

    def add_call(self, function: "Effects") -> None:
        for name in ("likely", "seeds", "draws", "uses", "called", "texts", "asks_kit", "plots"):
            setattr(self, name, getattr(self, name) | getattr(function, name))


class EffectReader:
    """Give it the steps in the order in which they ran."""

    def __init__(self, values: KernelValues) -> None:
        self._values = values
        self.imported: dict[str, str] = {}
        """The full name of what an import bound each name to."""
        self._functions: dict[str, list[Function]] = {}
        """A class has its constructor, and methods are under their names with a dot before them."""
        self._summaries: dict[Function, Effects] = {}

    def read(self, node: ast.stmt, *, is_displayed: bool = False) -> Effects:
        effects = self._read(node, is_displayed)
        for name in names_in(node).binds:
            self.imported.pop(name, None)
            self._functions.pop(name, None)
        self.imported |= _imports(node)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._functions[node.name] = [node]
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                self._functions[name] = [function]
            case ast.ClassDef():
                for each in (each for each in node.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)):
                    is_constructor = each.name in ("__init__", "__post_init__")
                    self._functions.setdefault(node.name if is_constructor else f".{each.name}", []).append(each)
        return effects

    def _read(self, node: ast.stmt, is_displayed: bool = False) -> Effects:
        effects = Effects(uses=names_in(node).reads)
        bare = node.value if isinstance(node, ast.Expr) and not is_displayed else None
        nodes = list(self._running_now(node))
        defining = {part for each in nodes if self._only_defines(each) for part in chain_of(each)}
        for each in (each for each in nodes if each not in defining):
            effects.runs_code |= isinstance(each, (*_RUNNING_CODE, ast.Call))
            match each:
                case ast.Call():
                    self._note_call(each, each is bare or not hasattr(each, "lineno"), effects)
                case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                    self._note_store(each, effects)
                case ast.AugAssign(target=ast.Name(id=name)):
                    effects.likely.add(name)
                case ast.ClassDef(bases=[_, *_]):
                    effects.targets.add(SUBCLASSES)
                case ast.alias(name=name) if name.startswith("enable_"):  # As scikit-learn's, which work so.
                    effects.targets.add(module_key(package_of(getattr(node, "module", name))))
                case ast.Constant(str(text)):
                    effects.texts.add(text)
                case ast.Name(name) if is_text(value := self._values.namespace.get(name)):
                    effects.texts.add(str(value))
        return effects

    def _running_now(self, node: ast.AST) -> Iterator[ast.AST]:
        pending = [(node, False)]
        while pending:
            node, is_passed = pending.pop()
            if magic_of(node) or (isinstance(node, ast.Lambda) and not is_passed):
                continue
            yield node
            children = list(ast.iter_child_nodes(node))
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                children = [ast.Call(each, [], []) for each in node.decorator_list]  # These calls have no line.
                children += node.bases if isinstance(node, ast.ClassDef) else [node.args]
            passes = is_passed or (isinstance(node, ast.Call) and not self._only_defines(node))
            pending += [(each, passes) for each in children]

    def _only_defines(self, node: ast.AST) -> bool:
        """As `kit.prompt` and `one_of` do, which call nothing that they are given."""
        if not isinstance(node, ast.Call) or {*map(last_name, chain_of(node))} & {"refresh", *_ASKING}:
            return False
        value = self._values.namespace.get(root := root_name(node) or "")
        return self._values.is_kit(root) or any(value is getattr(api, name) for name in api.__all__)

    def _full_name(self, node: ast.AST) -> str:
        """For `np.random.seed`, it is `numpy.random.seed`. It is empty for what no import gave."""
        match node:
            case ast.Name(name):
                return self.imported.get(name, "")
            case ast.Attribute(holder, name) if start := self._full_name(holder):
                return f"{start}.{name}"
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
                return module
        return ""

    def _note_store(self, target: ast.Attribute | ast.Subscript, effects: Effects) -> None:
        match target:
            case ast.Subscript(holder, ast.Constant(str(name))) if self._full_name(holder) == "os.environ":
                effects.targets.add(variable_key(name))
                effects.replaces.add(variable_key(name))
            case _:
                effects.targets |= self._holders(target.value)

    def _holders(self, node: ast.AST) -> set[str]:
        """What changes when the value of this expression is changed in place."""
        root = root_name(node) or ""
        if setting := _SETTINGS.get(self._full_name(node)):
            return {setting}
        if root in self.imported and not self._values.is_kit(root):
            return {root, module_key(package_of(self.imported[root]))}
        return {root} - {""}

    def _note_call(self, call: ast.Call, is_bare: bool, effects: Effects) -> None:
        name, full, root = last_name(call.func), self._full_name(call.func), root_name(call) or ""
        if self._values.is_collection(root) or self._values.is_kit(root):
            effects.asks_kit |= name in _ASKING
            effects.targets |= set() if name in _ASKING or self._values.is_kit(root) else {root}
            return
        effects.called |= {full or name, self.imported.get(root, name)}
        self._note_chance(call, name, full, effects)
        functions = self._authors(call.func)
        for function in [*functions, *(each for given in call.args for each in self._authors(given))]:
            summary = self._summary(function)
            effects.add_call(summary)
            effects.reads_date |= summary.reads_date and function in functions
            if summary.changes_arguments:
                effects.likely |= names_in(*call.args, *call.keywords).reads - self.imported.keys()
            if full and functions and summary.likely:
                effects.likely.add(module_key(package_of(full)))
        is_for_effect = is_bare or bool(words.ADDING.fullmatch(name))
        effects.is_for_effect |= is_for_effect
        if functions:
            effects.receivers |= {root} if is_for_effect and isinstance(call.func, ast.Attribute) else set()
        elif self._is_plot(call):
            effects.plots = True
            effects.targets |= {module_key("matplotlib")} if full and words.STYLING.fullmatch(name) else set()
        elif full in _SETTINGS:
            effects.targets.add(_SETTINGS[full])
        elif isinstance(call.func, ast.Attribute) and self._full_name(call.func.value) not in sys.modules:
            self._note_method(call, call.func.value, is_bare, effects)
        elif is_for_effect:
            self._note_function(call, full, is_bare, effects)

    def _note_method(self, call: ast.Call, receiver: ast.expr, is_bare: bool, effects: Effects) -> None:
        name, root = last_name(call.func), root_name(receiver) or ""
        is_in_place = any(each.arg == "inplace" and ast.unparse(each.value) != "False" for each in call.keywords)
        is_changing = name in words.CHANGING_DATA and (is_bare or not self._values.is_table(root))
        if root in self.imported:
            is_named = is_changing and bool(self._full_name(receiver)) and (is_bare or name in ("pop", "setdefault"))
        elif self._values.is_database(root):
            sql = [each.value for given in call.args[:1] for each in ast.walk(given) if isinstance(each, ast.Constant)]
            is_named = bool(words.CHANGING_A_CONNECTION.match(" ".join(map(str, [name, *sql]))))
        else:
            is_named = is_in_place or name in ("prepare", "reflect") or (is_changing and self._values.is_data(root))
        if is_named:
            effects.targets |= self._holders(receiver)
        elif (is_bare or words.ADDING.fullmatch(name)) and not (
            self._values.is_table(root) and self._values.is_data(root)
        ):
            effects.receivers |= {root} if root not in self.imported or self._values.hides_state(root) else set()

    def _note_function(self, call: ast.Call, full: str, is_bare: bool, effects: Effects) -> None:
        name, package = last_name(call.func), package_of(full)
        first = {root for each in call.args[:1] if (root := root_name(each)) and not self._values.is_table(root)}
        if name == "load" and any(map(self._values.is_database, first)):  # An extension, such as sqlite_vec.
            effects.targets |= first
        effects.receivers |= first | ({name} if not full else set())
        is_familiar = package in words.FAMILIAR_PACKAGES
        if full and is_bare and (words.CONFIGURING.fullmatch(name) or not is_familiar):
            effects.receivers.add(module_key(package))

    def _note_chance(self, call: ast.Call, name: str, full: str, effects: Effects) -> None:
        state = {"random": RANDOM, "numpy.random": NUMPY_RANDOM}.get(full.rpartition(".")[0])
        if state and name in ("seed", "setstate", "set_state"):
            effects.seeds.add(state)
        elif state and name.islower() and name not in ("default_rng", "get_state", "getstate"):
            effects.draws.add(state)
        elif name in ("seed_everything", "set_seed", "set_random_seed"):
            effects.seeds |= {RANDOM, NUMPY_RANDOM}
        given = ", ".join(repr(each.value) if isinstance(each, ast.Constant) else "_" for each in call.args)
        effects.reads_date |= bool(words.READING_THE_DATE.search(f"{full or name}({given})"))

    def _is_plot(self, call: ast.Call) -> bool:
        root = root_name(call) or ""
        package = package_of(self.imported.get(root) or package_behind(self._values.namespace.get(root)))
        is_named = any(words.PLOTTING.fullmatch(last_name(each)) for each in chain_of(call.func))
        return package in words.PLOTTING_PACKAGES or (is_named and last_name(call.func) not in words.CHANGING_DATA)

    def _authors(self, callee: ast.expr) -> list[Function]:
        """The author's functions that this may be."""
        module, _, name = (full := self._full_name(callee)).rpartition(".")
        if full not in self._functions and is_local(module):
            self._functions[full] = _source_of(vars(sys.modules[module]).get(name))
        if isinstance(callee, ast.Attribute) and not full:
            is_possible = self._values.has_authors_methods(root_name(callee) or "")
            return self._functions.get(f".{callee.attr}", []) if is_possible else []
        return self._functions.get(full or getattr(callee, "id", ""), [])

    def _summary(self, function: Function) -> Effects:
        if function in self._summaries:
            return self._summaries[function]
        summary = self._summaries[function] = Effects()  # At once, for a function that calls itself.
        body = [ast.Return(function.body)] if isinstance(function, ast.Lambda) else function.body
        # A decorator's work is done by the function inside it.
        body = [*body, *(each for node in body if isinstance(node, ast.FunctionDef) for each in node.body)]
        names, outer = names_in(function), self.imported
        passed = _parameters(function) - {"self"}
        self.imported = {name: full for name, full in outer.items() if name in names.reads_later}
        dated: set[str] = set()
        for step in (step for node in body for step in steps_of(node)):
            self.imported |= _imports(step.own)
            effects = self._read(step.own)
            summary.add_call(effects)
            changed = effects.targets | effects.likely | effects.receivers
            summary.likely |= effects.targets
            summary.changes_arguments |= bool(changed & passed) and not is_showing(step.own)
            if isinstance(step.own, ast.For) and passed & step.names.reads:
                passed |= step.names.binds
            elif not isinstance(step.own, ast.AugAssign):
                passed -= step.names.binds
            if effects.reads_date or dated & step.names.reads:  # A time that is only printed goes no further.
                dated |= step.names.binds
                summary.reads_date |= isinstance(step.own, ast.Return) or bool(effects.targets)
        self.imported = outer
        local = (names_in(*body).binds | _parameters(function)) - names.binds_later
        summary.likely = (summary.likely - local) | names.binds_later
        summary.uses -= local
        return summary


def is_showing(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in words.SHOWING
    return isinstance(node, ast.Assert)


def _parameters(function: Function) -> set[str]:
    return {each.arg for each in ast.iter_child_nodes(function.args) if isinstance(each, ast.arg)}


def _imports(node: ast.stmt) -> dict[str, str]:
    if isinstance(node, ast.Import):
        modules = {each: each.name if each.asname else package_of(each.name) for each in node.names}
        return {each.asname or module: module for each, module in modules.items()}
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        return {name: f"{node.module}.{name}" for name in star_names(node)}
    if isinstance(node, ast.ImportFrom):
        return {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    return {}


def _source_of(function: object) -> list[Function]:
    with suppress(OSError, SyntaxError, TypeError):  # Its file has gone or changed.
        if type(function) is FunctionType:
            body = parse_quietly(textwrap.dedent(inspect.getsource(function))).body
            return [each for each in body if isinstance(each, Function)]
    return []

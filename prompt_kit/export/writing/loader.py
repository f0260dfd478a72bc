"""The functions with which a single file loads the code that it holds as text. Their source is copied there."""

from typing import Any


def _load_runtime(sources: "dict[str, Any]") -> "Any":
    """Makes these files a package of this file's own, each compiled when first imported.

    A source comes from a function, which knows its line: so a traceback can show this file's own lines.
    """
    import gc
    import importlib
    import importlib.machinery
    import sys

    package, copies = "prompt_kit_runtime", 1
    while package in sys.modules:  # Another export's, perhaps of another version.
        copies += 1
        package = f"prompt_kit_runtime_{copies}"

    def file_of(name: str, ending: str) -> str:
        return (name.removeprefix(package).replace(".", "/") + ending).lstrip("/")

    class Importer:
        def find_spec(self, name: str, *_: object) -> "Any":
            is_package = file_of(name, "/__init__.py") in sources
            if name.partition(".")[0] != package or not (is_package or file_of(name, ".py") in sources):
                return None
            loader: Any = self
            return importlib.machinery.ModuleSpec(name, loader, is_package=is_package)

        def create_module(self, spec: object) -> None:
            return None

        def exec_module(self, module: "Any") -> None:
            source = sources.get(file_of(module.__name__, ".py")) or sources[file_of(module.__name__, "/__init__.py")]
            in_place = "\n" * source.__code__.co_firstlineno + source()
            exec(compile(in_place, source.__code__.co_filename, "exec", dont_inherit=True), vars(module))

    sys.meta_path.insert(0, Importer())
    if __name__ != "__main__":  # The process is someone else's to tune.
        return importlib.import_module(f"{package}.program")
    # What the SDK's import makes lives as long as the server, and searching it for garbage is a tenth of the start.
    gc.disable()
    program = importlib.import_module(f"{package}.program")
    gc.freeze()
    gc.enable()
    return program


def _load_notebook(name: str, prompt_kit: object, source: "Any") -> None:
    """Runs a notebook's code as a module, so that its names are its own."""
    import sys
    import types

    module = sys.modules[f"{__name__}.{name}"] = types.ModuleType(f"{__name__}.{name}")
    vars(module).update(__file__=__file__, prompt_kit=prompt_kit)
    in_place = "\n" * source.__code__.co_firstlineno + source()
    exec(compile(in_place, source.__code__.co_filename, "exec", dont_inherit=True), vars(module))

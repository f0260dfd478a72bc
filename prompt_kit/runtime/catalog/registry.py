"""What a collection holds, and who is told when that changes."""

import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import unquote

from ..content.files import FILES_URI, Folder, file_content, file_uri
from ..content.media import BINARY, mime_for
from ..content.parts import ResourceContents
from ..errors import DefinitionError, ErrorKind, Fault, InvalidArgument, unknown_name
from ..hints import hint, quoted
from ..limits import Limits
from ..templates.template import Template
from ..text import Json
from ..workers import Calls
from .prompts import Prompt, TemplatePrompt
from .resources import Resource
from .skill import offered_files
from .tools import Tool

Kind = Literal["prompt", "tool", "resource", "partial", "refresher"]
Key = tuple[Kind, str]
Cause = Literal["author", "refreshed", "let go"]
"""The last two are a refresh function's: it returned the definition, or no longer does."""
_versions = itertools.count()


@dataclass(frozen=True)
class Traits:
    has_magic: bool = False
    changes: str = ""
    """The list that clients are told has changed, when one is defined or removed."""
    lists: dict[str, str] = field(default_factory=dict)
    """Each method that lists them, and the key of its entries."""
    prefix: str = ""
    """What stands before the name in a heading."""


KINDS: dict[Kind, Traits] = {
    "prompt": Traits(True, "prompts", {"prompts/list": "prompts"}, prefix="/"),
    "tool": Traits(False, "tools", {"tools/list": "tools"}),
    "resource": Traits(
        True, "resources", {"resources/list": "resources", "resources/templates/list": "resourceTemplates"}
    ),
    "partial": Traits(True, "prompts"),  # It can bring arguments to the prompts that include it.
    "refresher": Traits(),
}
CELL_KINDS = [kind for kind, each in KINDS.items() if each.has_magic]
SERVED_KINDS = [kind for kind, each in KINDS.items() if each.changes]
LISTED_KINDS = [kind for kind, each in KINDS.items() if each.lists]


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str
    removed: bool = False
    cause: Cause = "author"


class RefreshJob(Protocol):
    def begin(self) -> None: ...
    async def keep_fresh(self) -> None: ...
    async def renew(self) -> None: ...
    def retire(self) -> None: ...


class Registry:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.limits = Limits()
        self.calls = Calls()
        self.prompts: dict[str, Prompt] = {}
        self.tools: dict[str, Tool] = {}
        self.resources: dict[str, Resource] = {}
        self.partials: dict[str, Template] = {}
        self.refreshers: dict[str, RefreshJob] = {}
        self.hidden: dict[Key, Any] = {}
        """The written definitions whose names a refresher has taken."""
        self.partials_version = next(_versions)
        self.attached_files: dict[str, str] = {}
        """The literal files that results have held. Those of a function are not known any sooner."""
        self.checks_at_once = True
        """An export was checked when it was written, and starts faster without."""
        self.watchers: list[Callable[[Change], None]] = []
        self.announcers: list[Callable[[str], None]] = []
        """Each is given the URI of a resource whose contents have changed."""

    def table(self, kind: Kind) -> dict[str, Any]:
        table: dict[str, Any] = getattr(self, f"{kind}s")
        return table

    def defined(self, kinds: Iterable[Kind] = KINDS) -> list[Key]:
        return [(kind, name) for kind in kinds for name in sorted(self.table(kind))]

    def offered(self) -> list[Key]:
        """What a client can ask for."""
        return [(kind, name) for kind in LISTED_KINDS for name, each in sorted(self.table(kind).items()) if each.public]

    def put(self, kind: Kind, name: str, definition: Any, cause: Cause = "author") -> None:
        self.table(kind)[name] = definition
        self._tell(Change(kind, name, cause=cause))

    def add_prompt(self, prompt: Prompt) -> None:
        if self.checks_at_once:
            prompt.check()
        self.put("prompt", prompt.name, prompt)

    def add_tool(self, tool: Tool) -> None:
        if self.checks_at_once:
            tool.check()
        self.put("tool", tool.name, tool)

    def add_resource(self, resource: Resource) -> None:
        if self.checks_at_once:
            resource.signature.check()
        self.put("resource", resource.uri, resource)

    def add_partial(self, name: str, template: Template) -> None:
        if self.checks_at_once:
            _ = template.compiled
        self.put("partial", name, template)

    def remove(self, name: str, kind: Kind | None = None, cause: Cause = "author") -> Kind:
        for each in [kind] if kind else KINDS:
            if definition := self.table(each).pop(name, None):
                if each == "refresher":
                    definition.retire()
                self._tell(Change(each, name, removed=True, cause=cause))
                return each
        known = [known for _, known in self.defined()]
        raise DefinitionError(
            f"There is no prompt, tool, resource or partial {name!r}. {hint(name, known, 'definitions')}"
        )

    def _tell(self, change: Change) -> None:
        if change.kind == "partial":
            self.partials_version = next(_versions)
        for watcher in list(self.watchers):
            watcher(change)

    def announce(self, uri: str) -> None:
        for announcer in list(self.announcers):
            announcer(uri)

    def tool(self, name: str) -> Tool:
        if tool := self.tools.get(name):
            return tool
        raise unknown_name("tool", name, sorted(self.tools))

    def prompt(self, name: str) -> Prompt:
        if prompt := self.prompts.get(name):
            return prompt
        raise unknown_name("prompt", name, sorted(self.prompts))

    def public_resources(self) -> list[Resource]:
        return [resource for _, resource in sorted(self.resources.items()) if resource.public]

    def templates(self) -> list[Template]:
        """Those of the prompts, then the partials, each by name. A refreshed prompt may bring its own partials."""
        prompts = [each for _, each in sorted(self.prompts.items()) if isinstance(each, TemplatePrompt)]
        homes = dict.fromkeys([self, *(each.home for each in prompts)])
        partials = {id(each): each for home in homes for _, each in sorted(home.partials.items())}
        return [*(each.template for each in prompts), *partials.values()]

    def template_files(self) -> dict[str, str]:
        """The files that tags name and those of skills, with their types."""
        return files_named(self.templates()) | self.skill_files()

    def skill_files(self, near: str = "") -> dict[str, str]:
        """With `near`, only the folders that could hold that file are searched."""
        homes = {(each.home.folder, each.skill.files): each.home for each in self.prompts.values() if each.skill}
        found = {
            file: home.attached_files.get(file) or _type_of(folder.here(file))
            for (folder, name), home in homes.items()
            if name and (not near or name == "." or near.startswith(f"{name}/"))
            for file in offered_files(folder, name)
        }
        return dict(sorted(found.items()))

    def type_of_file(self, name: str) -> str | None:
        """None for one that no client may read."""
        listed = self.skill_files(near=name) if name else {}
        return listed.get(name) or files_named(self.templates()).get(name) or self.attached_files.get(name)

    def read_file(self, name: str, mime: str) -> ResourceContents:
        data = self.folder.literal_bytes(name, self.limits.file_bytes)
        return ResourceContents(file_uri(name), mime, file_content(name, data, mime))

    def read(self, uri: str, *, embedding: bool = False) -> ResourceContents:
        found = self._locate(uri, embedding=embedding)
        return found.read(uri) if isinstance(found, Resource) else self.read_file(*found)

    def serves(self, uri: str) -> bool:
        try:
            self._locate(uri, embedding=False)
        except InvalidArgument:
            return False
        return True

    def describe(self, uri: str) -> Json:
        """A link to a resource that a client can read."""
        found = self._locate(uri, embedding=False)
        if not isinstance(found, Resource):
            return file_listing(*found)
        found.values(uri)
        return {name: value for name, value in found.listing().items() if name != "uriTemplate"} | {"uri": uri}

    def _locate(self, uri: str, *, embedding: bool) -> Resource | tuple[str, str]:
        resource = self.matching(uri)
        if resource and (resource.public or embedding):
            return resource
        if uri.startswith(FILES_URI):
            name = unquote(uri.removeprefix(FILES_URI))
            if mime := self.type_of_file(name):
                return name, mime
        fix = hint(uri, [each.uri for each in self.public_resources()], "resources")
        if embedding and ":" not in uri:
            fix += f" For a file, write file={quoted(uri)}."
        raise InvalidArgument(f"Unknown resource {quoted(uri)}. {fix}", {"uri": uri}).of_kind(ErrorKind.UNKNOWN_NAME)

    def matching(self, uri: str) -> Resource | None:
        """A fixed resource, else the template with the most literal text: never a matter of which came first."""
        if (fixed := self.resources.get(uri)) and not fixed.is_template:
            return fixed
        matches = [each for each in list(self.resources.values()) if each.match(uri) is not None]
        return max(matches, key=attrgetter("precedence"), default=None)


def files_named(templates: list[Template]) -> dict[str, str]:
    """The literal files that tags name, with their types."""
    files: dict[str, str] = {}
    for template in templates:
        with suppress(DefinitionError):
            files |= {name: mime for name, (mime, _) in template.files.items()}
    return dict(sorted(files.items()))


def _type_of(path: Path) -> str:
    """A skill's files are of any kind, and one that is no text must still be read."""
    try:
        status = path.stat()
        return _type_as_read(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return BINARY


@lru_cache(maxsize=10_000)
def _type_as_read(path: Path, *_version: int) -> str:
    try:
        file_content(path.name, path.read_bytes(), mime := mime_for(path.name))
    except Fault:
        return BINARY
    return mime


def file_listing(name: str, mime: str) -> Json:
    return {"uri": file_uri(name), "name": name, "mimeType": mime}

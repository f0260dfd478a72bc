"""MIME types by suffix. The standard library's table differs between machines, so the kit has its own."""

BINARY = "application/octet-stream"
PLAIN = "text/plain"

_TEXT_SUFFIXES = {
    "application/json": "json ipynb",
    "application/toml": "toml",
    "application/x-ndjson": "jsonl ndjson",
    "application/xml": "xml",
    "application/yaml": "yaml yml",
    "image/svg+xml": "svg",
    "text/css": "css",
    "text/csv": "csv",
    "text/html": "html htm",
    "text/javascript": "js mjs cjs jsx",
    "text/markdown": "md markdown mdx",
    "text/plain": "txt text log",
    "text/tab-separated-values": "tsv",
    "text/x-c": "c h",
    "text/x-c++": "cc cpp hpp",
    "text/x-diff": "diff patch",
    "text/x-go": "go",
    "text/x-java": "java",
    "text/x-python": "py pyi",
    "text/x-rst": "rst",
    "text/x-ruby": "rb",
    "text/x-rust": "rs",
    "text/x-shellscript": "sh bash",
    "text/x-sql": "sql",
    "text/x-tex": "tex",
    "text/x-typescript": "ts tsx",
}
_BINARY_SUFFIXES = {
    BINARY: "bin pkl npy",
    "application/gzip": "gz tgz",
    "application/msword": "doc",
    "application/pdf": "pdf",
    "application/vnd.apache.parquet": "parquet",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.sqlite3": "sqlite sqlite3 db",
    "application/wasm": "wasm",
    "application/x-tar": "tar",
    "application/zip": "zip",
    "audio/aac": "aac",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg oga opus",
    "audio/wav": "wav",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/gif": "gif",
    "image/jpeg": "jpg jpeg",
    "image/png": "png",
    "image/tiff": "tif tiff",
    "image/webp": "webp",
    "image/x-icon": "ico",
    "video/mp4": "mp4",
    "video/webm": "webm",
}
_BY_SUFFIX = {
    suffix: mime for mime, suffixes in (_TEXT_SUFFIXES | _BINARY_SUFFIXES).items() for suffix in suffixes.split()
}


def mime_for(path_or_uri: str, content: str | bytes = "") -> str:
    stem, _, suffix = path_or_uri.partition("?")[0].rstrip("/").rpartition("/")[2].rpartition(".")
    return (stem and _BY_SUFFIX.get(suffix.lower())) or (BINARY if isinstance(content, bytes) else PLAIN)


def is_binary(mime: str) -> bool:
    bare = mime.partition(";")[0].strip().lower()
    if bare.endswith(("+xml", "+json")):
        return False
    return bare in _BINARY_SUFFIXES or bare.startswith(("image/", "audio/", "video/", "font/", "application/vnd."))

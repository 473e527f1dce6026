"""MkDocs hooks that make a site of pages which are written to be read in the repository.

The README becomes the front page, its table of docs becomes the navigation, and source files that
pages link to are shown as pages.
"""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files, InclusionLevel

# A link from docs/ to a file of the repository. A folder has no page, so MkDocs reports it.
_OUTSIDE = re.compile(r"\]\(\.\./([^)#]+)")
# The theme keeps each table cell on one line, and ours hold sentences.
_STYLE = """
.wy-nav-content { max-width: 60em; }
.rst-content table.docutils td, .rst-content table.docutils th { white-space: normal; }
"""


def _root(config: Any) -> Path:
    return Path(config.config_file_path).parent


def _front_page(config: Any) -> str:
    readme = (_root(config) / "README.md").read_text()
    return re.sub(r"\]\((?!https?:|#)", "](../", readme).replace("](../docs/", "](")


def _page_of(source: str) -> str:
    return "index.md" if source == "README.md" else f"project/{source.removesuffix('.md')}.md"


def on_config(config: Any) -> None:
    table = _front_page(config).partition("\n## Docs\n")[2]
    config.nav = [{"Home": "index.md"}]
    for topic, row in re.findall(r"^\| ([^|]+) \| (.*\]\(.*) \|$", table, re.MULTILINE):
        links = re.findall(r"\]\(([^)#]+)\)", row)
        pages = [_page_of(link[3:]) if link.startswith("../") else link for link in links]
        config.nav.append({topic: pages})


def on_files(files: Files, config: Any) -> None:
    files.append(File.generated(config, "index.md", content=_front_page(config)))
    files.append(File.generated(config, "site.css", content=_STYLE))
    linked = {
        source
        for page in files.documentation_pages()
        for source in _OUTSIDE.findall(page.content_string)
    }
    for source in sorted(linked - {"README.md"}):
        path = _root(config) / source
        if not path.is_file():
            continue
        if path.suffix == ".md":
            text = path.read_text().replace("](docs/", "](../")
        else:
            text = f"# `{source}`\n\n````{path.suffix[1:]}\n{path.read_text()}````\n"
        hidden = InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, _page_of(source), content=text, inclusion=hidden))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri.startswith("project/"):
        return markdown
    return _OUTSIDE.sub(lambda link: f"]({_page_of(link[1])}", markdown)

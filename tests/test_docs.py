import re
import runpy

import pytest

from support.fences import PAGES, ROOT


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def links(page):
    """The file and the anchor of each link within the repository."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["settings", "api"])
def test_a_generated_page_is_current(name):
    page = runpy.run_path(str(ROOT / "docs" / f"{name}.py"))["page"]()
    assert (ROOT / "docs" / f"{name}.md").read_text() == page, "run `make docs`"


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name} -> {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_source_path_that_a_page_names_exists():
    folders = "|".join(path.parent.name for path in ROOT.glob("*/__init__.py"))
    pattern = (
        rf"`((?:{folders}|kubeflow|tests|benchmarks|examples|docs)/(?:[a-z_]+/)*(?:\w+\.\w+)?)`"
    )
    missing = [
        f"{page.name}: {path}"
        for page in PAGES
        if page.name != "CHANGELOG.md"
        for path in re.findall(pattern, prose(page))
        if not (ROOT / path).exists()
    ]
    assert missing == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} - linked == set()

"""The sources keep to their layers, and the manual's links lead somewhere."""

import re

from conftest import SOURCE

LAYERS = re.findall(
    r"^\| `(\w+)` \|",
    (SOURCE / "docs/architecture.md").read_text().split("## Layers")[1].split("## ")[0],
    re.M,
)


def includes(folder):
    for path in sorted((SOURCE / folder).rglob("*.[ch]pp")):
        for name in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
            yield path, name


def height(folder):
    return LAYERS.index("experiment" if folder == "report" else folder)


def test_a_layer_uses_none_that_comes_after_it():
    uses = {
        (path.parent.name, match[1], path.name)
        for path, name in includes("framework")
        if (match := re.match(rf"(?:baum/)?({'|'.join(LAYERS)}|report)/", name))
    }
    assert {user for user, _, _ in uses} == {*LAYERS, "report"}
    assert [use for use in uses if height(use[1]) > height(use[0])] == []


def test_public_headers_need_no_other_library():
    others = {
        (path.name, name)
        for path, name in includes("framework/include")
        if "." in name and not name.startswith("baum/")
    }
    assert others == {("simd-inl.hpp", "hwy/highway.h")}


def test_plugins_and_programs_use_public_headers_alone_and_plugins_no_experiment():
    for folder, top in (("plugins", "runtime"), ("apps", LAYERS[-1])):
        for path, name in includes(folder):
            assert not (SOURCE / "framework/src" / name).is_file() and ".." not in name, path
            assert not name.startswith("baum/") or height(name.split("/")[1]) <= height(top), path


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    for page in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, target)
    for config in SOURCE.glob("configs/**/*.yaml"):
        for name in re.findall(r"docs/\w+\.md", config.read_text()):
            assert (SOURCE / name).exists(), config


def test_the_readme_lists_every_page():
    readme = (SOURCE / "README.md").read_text()
    assert [page for page in SOURCE.glob("docs/*.md") if f"](docs/{page.name})" not in readme] == []

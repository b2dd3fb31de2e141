"""Imports in the workbench: a name that is taken, notices, and cancelling."""

import pytest
from full.browser import chromium, visiting
from playwright.sync_api import expect
from server.threaded import threaded


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    count = page.locator("#jobs article").count()
    expect(page.locator("#endings")).to_contain_text("Import")
    page.locator("#file").set_input_files(file)
    expect(page.locator("#jobs article")).to_have_count(count + 1)
    return page.locator("#jobs article").first


def files_view(browser, http):
    return visiting(browser, f"{http.base_url}/#files", refusals=[409])


def test_a_namesake_is_kept_or_replaced_as_the_user_chooses(browser, passages_of):
    memory = passages_of(["Other."])
    with threaded({None: [memory.path]}) as http, files_view(browser, http) as page:
        expect(upload(page, "README.md", "Cats.")).to_contain_text("Added 1 passage.")
        expect(upload(page, "README.md", "Cats.")).to_contain_text("1 (duplicate)")
        info = upload(page, "README.md", "Dogs.")
        info.get_by_role("button", name="Keep both").click()
        expect(info).to_contain_text("Its name in the memory is README (2).md.")
        info = upload(page, "README.md", "Wolves.")
        expect(info.get_by_role("button")).to_have_text(
            ["Keep both", "Replace README.md", "Replace README (2).md"]
        )
        info.get_by_role("button", name="Replace README (2).md").click()
        expect(info).to_contain_text("Removed 1")
    assert [each.text for each in memory] == ["Other.", "Cats.", "Wolves."]


def test_an_import_is_cancelled_and_the_next_tells_its_columns(browser, memory_of):
    memory = memory_of({"Save": "Sichern"})
    with threaded({None: [memory.path]}) as http, files_view(browser, http) as page:
        info = upload(page, "a.csv", "en,de\n" + "Lid,Deckel\n" * 2_000_000)
        expect(info).to_contain_text("Reading pairs")
        info.get_by_role("button", name="Cancel").click()
        expect(info.get_by_text("Cancelled. Nothing was changed.")).to_be_visible()
        expect(info.get_by_role("button")).to_have_text(["Import into memory"])
        assert len(memory) == 1
        info = upload(page, "b.csv", "Mug,Cup,Tasse\nTop,Lid,Deckel\n")
        expect(info.get_by_role("alert")).to_contain_text("columns")
        info.get_by_text("State the columns").click()
        info.get_by_label("Columns").fill("2,3")
        info.get_by_role("button", name="Import into memory").click()
        expect(info.locator(".notices")).to_contain_text("Tasse")
        expect(info.locator(".warnings")).to_have_count(0)

"""Makes approvals.png. From the repository's root: python -m docs.pictures.approvals"""

import base64
import tempfile
from pathlib import Path

from tests.access.office import running_office
from tests.support.browser import chromium

_SCREEN = {"width": 340, "height": 680}


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as place,
        running_office(Path(place)) as office,
        chromium() as browser,
    ):
        refund = office.ask("ann", order="SO-1041", amount=1280, note="包装破损")
        office.ask("bob", order="SO-1042", amount=35.5, note="Sent twice")
        change = office.call("ann", "change_customer", {"id": 7, "credit": 80000})["error"]
        page = browser.new_page(viewport=_SCREEN, locale="en-GB")
        office.open(page, "/approvals", "boss")
        screens = []
        for url in (page.url, change["approval_url"], f"{refund['approval_url']}?lang=zh"):
            page.goto(url)
            screens.append(base64.b64encode(page.screenshot()).decode())
        sheet = browser.new_page()
        images = "".join(f'<img src="data:image/png;base64,{each}">' for each in screens)
        style = "display: inline-flex; gap: 8px; padding: 8px; background: #8b949e"
        sheet.set_content(f'<div style="{style}">{images}</div>')
        sheet.locator("div").screenshot(path=Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    main()

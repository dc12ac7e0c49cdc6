"""axe-core's findings on a page in Chromium. The tests use this too."""

from typing import Any

from benchmarks.installation import CHECKOUT

AXE = CHECKOUT / "tests/vendor/axe-core/axe.min.js"


def serious_violations(page: Any) -> list[str]:
    """Each serious or critical violation on the page as it stands, with the element at fault."""
    page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text(encoding='utf-8')} }} }}")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((results) => results.violations)")
    return [
        f"{violation['id']}: {node['html']}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]

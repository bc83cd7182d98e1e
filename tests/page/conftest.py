import pytest

import neurosim
from experiments.browser import LAPTOP, browser_path, drawn, launched
from tests.page.driving import SCENE


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, or the browser that a module's tests are given."""
    name = getattr(request, "param", "chromium")
    if browser_path(name) is None:
        pytest.skip(f"no {name}")
    with launched(name) as program:
        yield program.new_context(viewport=LAPTOP)
        program.close()


@pytest.fixture
def record(tmp_path):
    opened = []

    def run(model, image=SCENE, script=None, **options):
        path = tmp_path / f"run{len(opened)}.h5"
        with neurosim.Simulation(model, image, path, **options) as sim:
            (script or neurosim.Simulation.run)(sim)
        opened.append(neurosim.open(path))
        return opened[-1]

    yield run
    for recording in opened:
        recording.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a page. No test may see it fail, open a dialog, or ask for anything but itself."""
    page, faults, paths = browser.new_page(), [], []
    page.set_default_timeout(15_000)
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda fault: faults.append(str(fault)))
    own = "data:", "blob:", tmp_path.as_uri()
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))

    def open_page(recording, other=None, **options):
        paths.append(tmp_path / f"page{len(paths)}.html")
        neurosim.viewer.write_page(recording, paths[-1], other, **options)
        page.goto(paths[-1].as_uri())
        drawn(page)
        return page

    open_page.page = page
    yield open_page
    page.close()
    assert faults == []

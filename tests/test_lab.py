"""JupyterLab in a real browser: a double click opens a notebook, which runs and leaves the results alone."""

import os
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture
def lab(study):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=test",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    private = {name: str(study / ".home" / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], env=os.environ | private) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/lab/tree/notebooks?token=test"
        finally:
            server.terminate()


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_a_notebook_opens_by_double_click_and_runs(lab, study):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page(viewport={"width": 1400, "height": 2400})
        page.set_default_timeout(90_000)
        page.goto(lab)
        page.locator(".jp-DirListing-itemText", has_text="10_persistence.py").dblclick()
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu-item[data-command='runmenu:run-all']").click()
        expect(page.locator(".jp-Notebook .jp-RenderedImage img")).to_have_count(2, timeout=90_000)
    assert (study / "scratch/simulated/forecasts/persistence.parquet").exists()
    assert not (study / "results").exists()

"""Opening a page, where there is a browser to open it in."""

import os
import sys
import threading
import webbrowser


def open_page(url: str) -> None:
    # With no desktop, webbrowser would start a text browser, which takes over the terminal.
    has_browser = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    if has_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

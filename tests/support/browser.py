"""Steps in a browser that lead to another page.

Playwright's ``click`` and ``press`` may return before the next page is there. A step that came
straight after would act on the old page, or on none.
"""


def follow(control):
    """Click a link or a form's button, and wait until the next page has loaded."""
    with control.page.expect_event("load"):
        control.click()


def press_enter(page):
    """Send a form or follow the link that has the focus, and wait for the next page."""
    with page.expect_event("load"):
        page.keyboard.press("Enter")

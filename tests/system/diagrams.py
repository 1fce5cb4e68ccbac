"""The time-node diagram in a Browser, as its viewer sees and works it."""

from clusters import wait_until

# Two frames on, so that what was done before has been painted.
STATE = """
return new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() =>
  done({ ...document.querySelector(".diagram").dataset }))));
"""

# The frame, its lines and its text are all but grey. The last rows are the strip of CPUs in use.
COLOURED_SHARE = """
const canvas = document.querySelector(".diagram canvas");
const height = canvas.height - 50 * devicePixelRatio;
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, height);
let coloured = 0;
for (let at = 0; at < data.length; at += 4) {
  const parts = [data[at], data[at + 1], data[at + 2]];
  if (Math.max(...parts) - Math.min(...parts) > 30) coloured++;
}
return coloured / (data.length / 4);
"""


class Diagram:
    def __init__(self, browser):
        self.browser = browser
        browser.find(".diagram[data-drawn]")

    def state(self):
        """
        Once the view is at rest: its `from`, `until` and `span` in milliseconds, its `top` and
        `rows`, how many jobs are `matching` the filters, and how many of those are `drawn`.
        """

        def at_rest():
            data = self.browser.script(STATE)
            return data.pop("gliding") == "false" and data

        state = {name: float(value) for name, value in wait_until(at_rest, "a still view").items()}
        return {**state, "span": state["until"] - state["from"]}

    def press(self, *keys):
        """Gives the state afterwards."""
        self.browser.script("document.querySelector('.diagram-plot').focus()")
        self.browser.press(*keys)
        return self.state()

    def spoken(self):
        """What a screen reader was last told."""
        return self.browser.script("return document.querySelector('.diagram-live').textContent")

    def coloured_share(self):
        """Of the pixels in the rows of nodes."""
        return self.browser.script(COLOURED_SHARE)

    def point(self, across, down):
        """The place in the window that is at these shares of the plot."""
        box = self.browser.script("const plot = document.querySelector('.diagram-plot');"
                                  "plot.scrollIntoView({ block: 'nearest' });"
                                  "return plot.getBoundingClientRect()")
        return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}

    def mouse(self, event, across, down, **details):
        """`event` is mouseMoved, mousePressed, mouseReleased or mouseWheel."""
        self.browser.devtools("Input.dispatchMouseEvent", type=event, **self.point(across, down),
                              **details)

    def touch(self, event, *fingers):
        """`event` is touchStart, touchMove or touchEnd. Each finger is (across, down)."""
        points = [{**self.point(*finger), "id": number} for number, finger in enumerate(fingers)]
        self.browser.devtools("Input.dispatchTouchEvent", type=event, touchPoints=points)

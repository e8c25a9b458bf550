// Starts the page. The data/ folder knows nothing of the screen; parts/ and views/ draw what it holds.

import { onRedraw, redraw } from "./data/redraw.js";
import { currentRoute } from "./data/route.js";
import { Session } from "./data/session.js";
import { keepPlaces } from "./parts/place.js";
import { html, render } from "./vendor/htm-preact.js";
import { App } from "./views/app.js";

// Relative, so that the page also works under a proxy's prefix.
const socketUrl = new URL("ws", location.href);
socketUrl.protocol = socketUrl.protocol.replace("http", "ws");

const session = new Session(socketUrl);

function draw() {
  const route = currentRoute();
  session.follow(route.workspaceId);
  render(html`<${App} session=${session} route=${route} />`, document.getElementById("app"));
}

keepPlaces(document.getElementById("app"));
onRedraw(draw);
addEventListener("hashchange", draw);
addEventListener("resize", redraw);
draw();

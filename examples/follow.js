/**
 * Follow a Thoughtbox workspace. `onEvent` gets every event after `since`, in order and once, across lost
 * connections and server restarts. Returns a function that stops it.
 *
 * To go on in a later run, keep the last event's `seq` and `mark`, and pass them as `since` and `mark`.
 * A server with a key needs a `token`. `onError` gets the refusal that ended the stream, such as history_changed.
 *
 * It needs a global WebSocket, which browsers and Node 22 or later have; on Node 20.10 or later, pass
 * --experimental-websocket. It is an ES module: on Node, save it as follow.mjs, or set "type": "module" in package.json.
 */
export function follow(url, workspaceId, { onEvent, onError = console.error, token, since = 0, mark }) {
  const TEMPORARY = ["unavailable", "rate_limited"];
  let socket, retry;
  let pauseMs = 250;

  function connect() {
    socket = new WebSocket(url, "thoughtbox.v1.json");
    socket.onopen = () => {
      // Requests take effect in the order sent, so there is no need to wait for the first reply.
      socket.send(JSON.stringify({ id: 1, operation: "hello", args: { token } }));
      socket.send(JSON.stringify({ id: 2, operation: "subscribe", args: { workspaceId, since, mark } }));
    };
    socket.onmessage = ({ data }) => receive(JSON.parse(data));
    socket.onclose = () => {
      retry = setTimeout(connect, pauseMs);
      pauseMs = Math.min(pauseMs * 2, 5000);
    };
  }

  function receive({ id, events = [], error }) {
    if (error && TEMPORARY.includes(error.code)) return socket.close();
    if (error) {
      stop();
      return onError(error);
    }
    if (id === 2) pauseMs = 250;
    for (const event of events) {
      if (socket.readyState !== WebSocket.OPEN) return;
      ({ seq: since, mark } = event);
      onEvent(event);
    }
  }

  function stop() {
    clearTimeout(retry);
    socket.onclose = null;
    socket.close();
  }

  connect();
  return stop;
}

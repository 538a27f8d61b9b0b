// The node that receives the event feed. It resumes after the last event that it has seen.

import { Link } from "./link.js";

/** @type {import("./tags.js").Start} */
export function startFeed(node, settings, gateway) {
  const wanted = (settings.types ?? "").toLowerCase().split(/[\s,;]+/).filter(Boolean);
  // Event numbers belong to one gateway.
  const key = `after_${gateway.address.href.replace(/\W/g, "_")}`;
  const address = () => {
    const after = node.context().get(key);
    return gateway.socketAddress(`api/v1/feed${after === undefined ? "" : `?after=${after}`}`);
  };
  node.status({ fill: "red", shape: "ring", text: "Connecting to the gateway" });
  const link = new Link(address, gateway.token, {
    opened: () => node.status({ fill: "green", shape: "dot", text: "connected" }),
    received(event) {
      if (Number.isInteger(event.number)) node.context().set(key, event.number);
      if (event.type === "gap") node.warn(`Events after number ${event.after} are lost (${event.reason}).`);
      if (wanted.length === 0 || wanted.includes(event.type)) node.send({ topic: event.type, payload: event });
    },
    lost: (text) => node.status({ fill: "red", shape: "ring", text }),
  });
  node.on("close", () => link.close());
}

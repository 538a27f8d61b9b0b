"""What the Sparkplug scripts share. Their arguments are the broker's port and password."""

import asyncio
import sys
import threading
from collections.abc import Callable

import paho.mqtt.client as mqtt


async def connect(
    client: mqtt.Client,
    topic: str,
    hear: Callable[[mqtt.MQTTMessage], None],
    subscribed: Callable[[], None] = lambda: None,
) -> None:
    """Returns once it is subscribed to `topic`. It comes back by itself after an outage."""
    ready = threading.Event()

    def on_subscribe(*_: object) -> None:
        subscribed()
        ready.set()

    client.username_pw_set("tagfrag", sys.argv[2])
    client.reconnect_delay_set(0.05, 0.2)
    client.on_connect = lambda *_: client.subscribe(topic, qos=1)
    client.on_subscribe = on_subscribe
    client.on_message = lambda _client, _data, message: hear(message)
    client.connect("127.0.0.1", int(sys.argv[1]))
    client.loop_start()
    if not await asyncio.to_thread(ready.wait, 60):
        raise TimeoutError("the broker did not confirm the subscription")

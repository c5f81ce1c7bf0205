import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

from safetensors.numpy import load_file

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "dilbert_hf" / "sample"
HOTELS = SAMPLE / "hotels.txt"
PHONES = ROOT / "tests" / "phones.jsonl"  # model-written and model-labelled
HOTEL_TEXTS = HOTELS.read_text().splitlines()
CATEGORIES = ["rooms", "Service", "food and drinks"]  # three, as many as there are tags


def adapt_command(model, output, *extra, recipe="paper"):
    return [
        *("adapt", "--recipe", recipe, "--model", model, "--output", output),
        *("--source", PHONES, "--target", HOTELS, "--categories", ",".join(CATEGORIES), *extra),
    ]


def as_flags(settings):
    return [f"--set={name}={value}" for name, value in settings.items()]


def python(*args, status=0, env=None, **options):
    """Runs Python in a new process, and checks its exit status."""
    done = subprocess.run(
        [sys.executable, *map(str, args)],
        env={**os.environ, **(env or {})},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        timeout=600,
    )
    assert done.returncode == status, done.stderr
    return done


def launch_two(*args):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return python(
        *("-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2),
        *("--num_machines", 1, "--main_process_ip", "127.0.0.1", "--main_process_port", port),
        *("-m", "dilbert_hf", *args),
        env={"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
    )


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def record(folder):
    return json.loads((folder / "dilbert.json").read_text())


def weights(folder):
    return load_file(folder / "model.safetensors")


@contextmanager
def loopback_server(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()

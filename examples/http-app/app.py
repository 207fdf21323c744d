"""A chat app on loopback. Its one argument is a port, or 0 for any free one."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

names: dict[str, str] = {}


class Chat(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["message"].startswith("I am "):
            names[request["session"]] = request["message"].removeprefix("I am ")
        body = json.dumps({"reply": {"text": f"Hello, {names.get(request['session'], 'stranger')}."}}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Chat)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()

"""An OTLP/HTTP receiver on loopback, which reads requests by OpenTelemetry's own schema."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.spans = b"", []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def having(self, name, value):
        return [span for span in self.spans if attributes(span).get(name) == value]


def attributes(span):
    return {each.key: each.value.string_value for each in span.attributes}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        is_traces = self.path == "/v1/traces"
        if is_traces:
            self.server.received += content
            for resource in ExportTraceServiceRequest.FromString(content).resource_spans:
                self.server.spans += [
                    span for scope in resource.scope_spans for span in scope.spans
                ]
        self.send_response(200 if is_traces else 404)
        self.send_header("Content-Type", "application/x-protobuf")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass

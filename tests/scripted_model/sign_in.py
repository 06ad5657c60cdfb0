"""A stand-in for the providers' OAuth token endpoints.

The CLIs have those addresses built in, so this is a proxy on loopback that answers for them itself, with a
certificate that only the CLI under test trusts. It forwards nothing.
"""

import ssl

import trustme

from tests.scripted_model.server import JsonHandler, LoopbackServer

_HOSTS = ("platform.claude.com", "auth.openai.com")


class TokenEndpoint(LoopbackServer):
    """Answers each refresh with `tokens`. `requests` keeps their bodies."""

    def __init__(self, tokens, folder):
        super().__init__(_Handler)
        self.tokens, self.requests = tokens, []
        authority, self.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*_HOSTS).configure_cert(self.tls)
        trusted = str(folder / "authority.pem")
        authority.cert_pem.write_to_path(trusted)
        self.environment = {"HTTPS_PROXY": self.url, "SSL_CERT_FILE": trusted, "NODE_EXTRA_CA_CERTS": trusted}


class _Handler(JsonHandler):
    def do_CONNECT(self):
        if self.path.partition(":")[0] not in _HOSTS:
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)
        return None

    def do_POST(self):
        body = self.body().decode()
        if not self.path.endswith("/oauth/token"):
            return self.send_error(404)
        self.server.requests.append(body)
        return self.send_json(200, self.server.tokens)

"""`rota web` behind a real nginx, set up as docs/web.md says."""

import os
import re
import shutil
import socket
import ssl
import urllib.request

import pytest

from clusters import PATIENCE, PROJECT, Shell, wait_until
from laptops import make_certificate
from webs import API, Web

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
SITE = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    server {{
        listen 127.0.0.1:{port} ssl reuseport;
        ssl_certificate localhost.pem; ssl_certificate_key localhost.key;
        {location}
    }}
}}"""


@pytest.mark.skipif(not NGINX, reason="needs nginx")
def test_a_laptop_and_the_event_stream_work_through_the_manuals_nginx(cluster, tmp_path_factory):
    rota = cluster()
    laptop = Shell(tmp_path_factory.mktemp("laptop"))
    folder = tmp_path_factory.mktemp("nginx")
    certificate, _ = make_certificate(folder, "localhost")
    location = re.search(r"```nginx\n(.*?)```", (PROJECT / "docs/web.md").read_text(), re.S)[1]
    holder = socket.socket()  # Keeps the port from other tests until nginx has it.
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    url = f"https://localhost:{port}"
    with holder, Web(rota, "--url", url) as web:
        location = location.replace(":7680", f":{web.port}")
        (folder / "nginx.conf").write_text(SITE.format(port=port, location=location))
        nginx = laptop.start(NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr", stderr=None)
        try:
            wait_until((folder / "nginx.pid").exists, "nginx to listen")
            laptop.rota("web", "connect", "--ca-file", certificate, web.link())
            assert laptop.rota("run", "tr", "a-z", "A-Z", input="to and fro").stdout == "TO AND FRO"
            text = "more than nginx takes by default\n" * 100_000
            laptop.rota("cp", laptop.write("sent", text), ":large")
            laptop.rota("cp", ":large", "fetched")
            assert laptop.read("fetched") == text

            request = urllib.request.Request(f"{url}{API}/events", headers=web.client().headers)
            trust = ssl.create_default_context(cafile=certificate)
            with urllib.request.urlopen(request, timeout=PATIENCE, context=trust) as events:
                assert b"event: plan\n" in events
        finally:
            nginx.terminate()
            nginx.communicate()

"""A real Apache Superset on loopback, from its own virtual environment."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager

# Superset's pages ask for a tracking pixel unless the policy allows only their own origin.
CONFIG = """
SECRET_KEY = {secret!r}
SQLALCHEMY_DATABASE_URI = {metadata!r}
TALISMAN_CONFIG = {{
    "force_https": False,
    "session_cookie_secure": False,
    "content_security_policy": {{
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "worker-src": ["'self'", "blob:"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "script-src": ["'self'", "'strict-dynamic'"],
    }},
    "content_security_policy_nonce_in": ["script-src"],
}}
"""

# One process, since each start of Superset takes several seconds.
SET_UP = """
import os
from flask_migrate import upgrade
from superset.app import create_app

with create_app().app_context():
    from superset import appbuilder, security_manager as manager

    upgrade()
    appbuilder.add_permissions(update_perms=True)
    manager.sync_role_definitions()
    password, role = os.environ["ADMIN_PASSWORD"], manager.find_role("Admin")
    manager.add_user("admin", "Test", "Admin", "admin@example.org", role, password)
    manager.session.commit()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def superset(environment, home):
    """Yields the site's address, and the password of its user admin."""
    password, port = secrets.token_hex(16), free_port()
    config = home / "superset_config.py"
    config.write_text(CONFIG.format(secret=secrets.token_hex(32), metadata=f"sqlite:///{home}/db"))
    variables = os.environ | {
        "SUPERSET_CONFIG_PATH": str(config),
        "SUPERSET_HOME": str(home),
        "ADMIN_PASSWORD": password,
        "no_proxy": "127.0.0.1,localhost",
    }
    set_up = [environment / "bin" / "python", "-c", SET_UP]
    done = subprocess.run(set_up, env=variables, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    serve = [environment / "bin" / "gunicorn", f"--bind=127.0.0.1:{port}", "--threads=4"]
    serve += ["--timeout=300", "--graceful-timeout=2", "superset.app:create_app()"]
    with (
        (home / "server.log").open("w") as log,
        subprocess.Popen(serve, env=variables, cwd=home, stdout=log, stderr=log) as server,
    ):
        try:
            while not _listening(port):
                assert server.poll() is None, (home / "server.log").read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}", password
        finally:
            server.terminate()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

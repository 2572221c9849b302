import os
import shutil
import socket
import subprocess

import pytest

from tests.installation import ROOT


class OwnNeo4j:
    """A Neo4j server that a test may stop."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.folder, self.port = folder, str(free.getsockname()[1])
        uri = f"bolt://127.0.0.1:{self.port}"
        self.settings = {"neo4j_uri": uri, "neo4j_password": "own-secret"}

    def start(self):
        self.run("start")

    def stop(self):
        self.run("stop")

    def run(self, action):
        env = os.environ | {"TOPOLENS_NEO4J_PASSWORD": self.settings["neo4j_password"]}
        command = [ROOT / "scripts/neo4j.sh", action, self.folder, self.port]
        subprocess.run(command, env=env, check=True)


@pytest.fixture
def own_neo4j(tmp_path):
    if not shutil.which("java"):
        pytest.skip("Starting a Neo4j needs Java and Maven.")
    yield (server := OwnNeo4j(tmp_path / "neo4j"))
    server.stop()

"""A real sharded MongoDB on loopback, from the programs that webmine installs."""

import subprocess
from contextlib import suppress

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from benchmarks.corpus import free_port, wait_for_port
from tests.support.commands import wait_until
from webmine.servers.programs import MONGODB, find_program


class Cluster:
    """Shard "a" is a replica set of three members, and shard "b" has one."""

    def __init__(self, folder):
        self._folder = folder
        self._mongod = find_program(MONGODB)[0]
        self._processes = {}
        self._clients = {}
        self._sets = {}

    def start(self):
        for name, size in {"config": 1, "a": 3, "b": 1}.items():
            self._sets[name] = [self._start_member(name) for _ in range(size)]
        for name, ports in self._sets.items():
            members = [{"_id": at, "host": f"127.0.0.1:{port}"} for at, port in enumerate(ports)]
            for port in ports:
                wait_for_port(port, self._processes[port])
            timing = {"electionTimeoutMillis": 4000, "heartbeatIntervalMillis": 500}
            layout = {"_id": name, "members": members, "settings": timing}
            self._client(ports[0]).admin.command("replSetInitiate", layout)
        router = self._start(self._mongod.with_name("mongos"), "--configdb", self._seeds("config"))
        wait_for_port(router, self._processes[router])
        self.uri = f"mongodb://127.0.0.1:{router}"
        for name in ("a", "b"):
            self.primary(name)
            self._client(router).admin.command("addShard", self._seeds(name), name=name)

    def stop(self):
        for client in self._clients.values():
            client.close()
        for process in self._processes.values():
            process.kill()
            process.wait()

    def primary(self, name):
        """Wait until the replica set has a primary, and return a direct connection to it."""
        return self._client(self._primary_port(name))

    def kill_primary(self, name):
        port = self._primary_port(name)
        self._processes[port].kill()
        self._sets[name].remove(port)

    def _primary_port(self, name):
        return wait_until(lambda: next(filter(self._is_primary, self._sets[name]), None))

    def _is_primary(self, port):
        with suppress(PyMongoError):
            return self._client(port).admin.command("hello")["isWritablePrimary"]

    def _client(self, port):
        if port not in self._clients:
            self._clients[port] = MongoClient("127.0.0.1", port, directConnection=True)
        return self._clients[port]

    def _seeds(self, name):
        return f"{name}/" + ",".join(f"127.0.0.1:{port}" for port in self._sets[name])

    def _start_member(self, name):
        data = self._folder / f"data{len(self._processes)}"
        data.mkdir()
        role = "--configsvr" if name == "config" else "--shardsvr"
        small = ["--wiredTigerCacheSizeGB=0.25", "--oplogSize=100"]
        return self._start(self._mongod, role, "--replSet", name, "--dbpath", data, *small)

    def _start(self, *command):
        port = free_port()
        listen = ["--bind_ip=127.0.0.1", f"--port={port}", "--nounixsocket"]
        quiet = ["--setParameter=diagnosticDataCollectionEnabled=false", "--quiet"]
        with (self._folder / f"{port}.log").open("w") as log:
            self._processes[port] = subprocess.Popen(
                [*command, *listen, *quiet], stdout=log, stderr=log
            )
        return port

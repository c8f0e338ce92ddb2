"""ZooKeeper, alone or as a member of an ensemble."""

import glob
from collections.abc import Sequence
from pathlib import Path

from .machine import HOST, ZOOKEEPER_JAR, free_port
from .server import Server


class ZooKeeper(Server):
    def __init__(self, parent: Path) -> None:
        super().__init__(parent)
        self.quorum_address = f"{HOST}:{free_port()}:{free_port()}"

    def configure(self, members: Sequence["ZooKeeper"]) -> None:
        settings = [
            f"dataDir={self.folder} clientPortAddress={HOST} clientPort={self.port} admin.enableServer=false",
            "tickTime=200 initLimit=50 syncLimit=25 maxSessionTimeout=6000 maxClientCnxns=0 preAllocSize=1024",
        ]
        if len(members) > 1:
            settings += [f"server.{number}={member.quorum_address}" for number, member in enumerate(members, 1)]
            (self.folder / "myid").write_text(str(members.index(self) + 1))
        lines = [line.replace(" ", "\n") for line in settings]
        (self.folder / "zoo.cfg").write_text("\n".join(lines))

    def command(self) -> list[str]:
        light = "-Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Dzookeeper.jmx.log4j.disable=true"
        main_class = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
        return ["java", *light.split(), "-cp", ZOOKEEPER_JAR, main_class, "zoo.cfg"]

    def limit_connections(self) -> None:
        self.crash()
        settings = self.folder / "zoo.cfg"
        settings.write_text(settings.read_text().replace("maxClientCnxns=0", "maxClientCnxns=2"))

    def status(self) -> bytes:
        return self.exchange(b"srvr", 4096)

    def serves(self) -> bool:
        return b"Mode: " in self.status()


class SecureZooKeeper(ZooKeeper):
    """A ZooKeeper with a second port, for clients with TLS and a certificate."""

    def __init__(self, parent: Path) -> None:
        super().__init__(parent)
        self.secure_port = free_port()
        (self.folder / "keys.pem").write_text((parent / "server.key").read_text() + (parent / "server.pem").read_text())

    def configure(self, members: Sequence[ZooKeeper]) -> None:
        super().configure(members)
        settings = f"""
            secureClientPortAddress={HOST} secureClientPort={self.secure_port}
            serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory
            ssl.keyStore.location=keys.pem ssl.trustStore.location=../ca.pem
        """
        with open(self.folder / "zoo.cfg", "a") as file:
            file.writelines(f"\n{setting}" for setting in settings.split())

    def command(self) -> list[str]:
        # The class path in Debian's ZooKeeper jar lacks some parts of Netty that TLS needs.
        class_path = ":".join([ZOOKEEPER_JAR, *sorted(glob.glob("/usr/share/java/netty-*.jar"))])
        return [class_path if word == ZOOKEEPER_JAR else word for word in super().command()]

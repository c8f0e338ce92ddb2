"""Kubernetes' API server, and the etcd that it keeps its objects in. Nothing runs pods."""

import json
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path

from .machine import HOST, PASSWORD, USER, find, free_port
from .server import Server

ADMIN_TOKEN = "admin-" + PASSWORD
NAMESPACE = "floeid"
RBAC = "rbac.authorization.k8s.io"


class Etcd(Server):
    def __init__(self, parent: Path) -> None:
        super().__init__(parent)
        self.url = f"http://{HOST}:{self.port}"
        self.peer_url = f"http://{HOST}:{free_port()}"

    def command(self) -> list[str]:
        clients = [f"--listen-client-urls={self.url}", f"--advertise-client-urls={self.url}"]
        peers = [f"--listen-peer-urls={self.peer_url}", f"--initial-advertise-peer-urls={self.peer_url}"]
        return [str(find("etcd")), "--data-dir=data", *clients, *peers, f"--initial-cluster=default={self.peer_url}"]

    def serves(self) -> bool:
        return b" 200 " in self.exchange(b"GET /health HTTP/1.0\r\n\r\n", 16)


class ApiServer(Server):
    """Its folder has two kubeconfigs: `admin`, and `user` with the least rights that a store needs."""

    def __init__(self, parent: Path, etcd: Etcd) -> None:
        super().__init__(parent)
        self.etcd = etcd
        self.address = f"https://{HOST}:{self.port}"
        (self.folder / "tokens").write_text(f"{ADMIN_TOKEN},admin,1,system:masters\n{PASSWORD},{USER},2\n")
        for name, token in (("admin", ADMIN_TOKEN), ("user", PASSWORD)):
            cluster = {"server": self.address, "certificate-authority": str(parent / "ca.pem")}
            kubeconfig = {
                "clusters": [{"name": "test", "cluster": cluster}],
                "users": [{"name": "test", "user": {"token": token}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": NAMESPACE}}],
                "current-context": "test",
            }
            (self.folder / name).write_text(json.dumps(kubeconfig))

    def command(self) -> list[str]:
        settings = f"""
            bind-address={HOST} advertise-address={HOST} secure-port={self.port} endpoint-reconciler-type=none
            etcd-servers={self.etcd.url} service-cluster-ip-range=192.0.2.0/24 authorization-mode=RBAC
            token-auth-file=tokens cert-dir=. tls-cert-file=../server.pem tls-private-key-file=../server.key
            service-account-issuer={self.address} service-account-key-file=../server.pem
            service-account-signing-key-file=../server.key
        """
        return [str(find("kube-apiserver")), *(f"--{setting}" for setting in settings.split())]

    def url(self) -> str:
        return f"k8s://{NAMESPACE}?kubeconfig={self.folder}/user"

    def serves(self) -> bool:
        """Whether the user can list Lease objects. On the way, it creates the namespace and the user's role."""
        roles = f"/apis/{RBAC}/v1/namespaces/{NAMESPACE}"
        rule = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list", "create", "update"]}
        binding = {"roleRef": {"kind": "Role", "name": NAMESPACE}, "subjects": [{"kind": "User", "name": USER}]}
        return (
            self.ask("/readyz")
            and self.ask("/api/v1/namespaces", {})
            and self.ask(f"{roles}/roles", {"rules": [rule]})
            and self.ask(f"{roles}/rolebindings", binding)
            and self.ask(f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases", token=PASSWORD)
        )

    def ask(self, path: str, create: Mapping[str, object] | None = None, token: str = ADMIN_TOKEN) -> bool:
        """Reads the path, or with `create` posts that object to it. True on success, or if the object exists."""
        body = None if create is None else json.dumps({"metadata": {"name": NAMESPACE}, **create}).encode()
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.folder.parent / "ca.pem"))
        opener = urllib.request.build_opener(tls, urllib.request.ProxyHandler({}))
        try:
            opener.open(urllib.request.Request(self.address + path, body, headers), timeout=10).close()
        except urllib.error.HTTPError as refusal:
            return refusal.code == 409
        except OSError:
            return False
        return True

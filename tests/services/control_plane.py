"""A real Kubernetes control plane with no kubelets: etcd, kube-apiserver, the scheduler and controllers."""

import base64
import json
import secrets
import subprocess
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import urllib3
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.services.kube_api import KubeApi, path_of
from tests.services.metrics_server import KINDS, ROOT, MetricsServer
from tests.services.processes import (
    LOOPBACK,
    Process,
    accepts_connections,
    find_program,
    free_port,
    wait_until,
)

PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl")
INSTALL_HINT = "put conda-forge's kubernetes-server, kubernetes-client and etcd on PATH"
SCORING = {"spread": "LeastAllocated", "binpack": "MostAllocated"}
# Not the node lifecycle controller: it would evict everything from nodes that have no kubelet.
CONTROLLERS = (
    "deployment,replicaset,statefulset,daemonset,job,cronjob,disruption,resourcequota,garbagecollector"
)
BUILT_IN = ["/readyz", *(f"/api/v1/namespaces/{name}" for name in ("default", "kube-system"))]


class ControlPlane(KubeApi):
    """`with ControlPlane() as plane:` gives an empty cluster, and an administrator's `plane.kubeconfig`."""

    def __init__(self):
        self._programs = {name: find_program(name, INSTALL_HINT) for name in PROGRAMS}
        self._components = {}
        self._metrics = None
        with ExitStack() as self._cleanup:
            self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kube-")))
            self._start()
            self._cleanup = self._cleanup.pop_all()  # started: from here on, `__exit__` cleans up

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def reset(self):
        """Empty the cluster. Deleting in etcd takes milliseconds, and needs no finalizer to run."""
        self.stop_scheduler()
        self.stop_controllers()
        had_metrics, self._metrics = self._metrics, None
        for key in self._stored_keys() - self._built_in_keys:
            self._etcd("deleterange", {"key": key})
        self.uids.clear()
        if had_metrics:
            wait_until(lambda: self.request("GET", ROOT).status == 404, "the metrics API to go")

    @property
    def ca(self):
        return self.ca_file.read_text()

    def kubeconfig_for(self, token):
        """Write a self-contained kubeconfig, whose one context is `test`, and return its path."""
        cluster = {"server": self.server, "certificate-authority-data": _base64(self.ca)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
        }
        path = self.folder / f"kubeconfig-{secrets.token_hex(4)}"
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *arguments, stdin=None):
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'kubectl'}"]
        command = [self._programs["kubectl"], *options, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
        if done.returncode:
            raise RuntimeError(f"kubectl {arguments}: {done.stderr}")
        return done.stdout

    def serve_metrics(self, manifests):
        """Serve the NodeMetrics and PodMetrics among these, stamped now. Call again to change them."""
        if self._metrics is None:
            server = MetricsServer(self.ca_file, self.ca_file.with_suffix(".key"))
            self._metrics = self._cleanup.enter_context(server)
            for manifest in server.registration():
                self.create(manifest)
            wait_until(lambda: self.serves(f"{ROOT}/nodes"), "the metrics API")
        self._metrics.readings = [item for item in manifests if item["kind"] in KINDS.values()]

    def start_scheduler(self, policy="spread"):
        fit = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": SCORING[policy]}}}
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False},
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 2000, "burst": 2000},
            "profiles": [{"schedulerName": "default-scheduler", "pluginConfig": [fit]}],
        }
        (self.folder / "scheduler.json").write_text(json.dumps(config))
        self._run("kube-scheduler", config="scheduler.json", secure_port=0)

    def stop_scheduler(self):
        self._kill("kube-scheduler")

    def start_controllers(self, controllers=CONTROLLERS):
        self._run(
            "kube-controller-manager",
            kubeconfig=self.kubeconfig,
            controllers=controllers,
            service_account_private_key_file="signing.key",
            root_ca_file=self.ca_file,
            leader_elect="false",
            secure_port=0,
            kube_api_qps=2000,
            kube_api_burst=2000,
        )

    def stop_controllers(self):
        self._kill("kube-controller-manager")

    def act_as_kubelets(self):
        """One pass: terminating pods go, and newly bound ones become Ready. Returns how many changed."""
        bound = self.pods(field_selector="spec.nodeName!%3D")
        leaving = [pod for pod in bound if "deletionTimestamp" in pod["metadata"]]
        starting = [pod for pod in bound if pod["status"]["phase"] == "Pending" and pod not in leaving]
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": now}
        running = {"status": {"phase": "Running", "startTime": now, "conditions": [ready]}}
        # A controller may delete a pod meanwhile, so these replies aren't checked.
        for pod in leaving:
            self.request("DELETE", f"{path_of(pod)}?gracePeriodSeconds=0")
        for pod in starting:
            self.request("PATCH", f"{path_of(pod)}/status", running)
        return len(leaving) + len(starting)

    def wait_for_scheduling(self, timeout=120):
        """Wait until the scheduler has bound or refused every pod there is, and return the refused ones.

        A refusal is its verdict of the moment: a pod that waits for another by affinity is tried again later.
        """
        unbound = []

        def all_tried():
            unbound[:] = self.pods(field_selector="spec.nodeName%3D,status.phase%3DPending")
            return all(map(_refused, unbound))

        self._components["kube-scheduler"].wait_until(all_tried, "every pod to be tried", timeout)
        return unbound

    def _start(self):
        port, etcd_port, peer_port = free_port(), free_port(), free_port()
        self._etcd_url, peer_url = (f"http://{LOOPBACK}:{number}" for number in (etcd_port, peer_port))
        super().__init__(f"https://{LOOPBACK}:{port}", self.folder / "apiserver.crt", secrets.token_hex(16))
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        (self.folder / "signing.key").write_bytes(_new_private_key())
        self._run(
            "etcd",
            data_dir="etcd",
            unsafe_no_fsync="true",
            listen_client_urls=self._etcd_url,
            advertise_client_urls=self._etcd_url,
            listen_peer_urls=peer_url,
            initial_advertise_peer_urls=peer_url,
            initial_cluster=f"default={peer_url}",
            heartbeat_interval=10,
            election_timeout=100,
        ).wait_until(lambda: accepts_connections(etcd_port), "its port opened")
        api_server = self._run(
            "kube-apiserver",
            etcd_servers=self._etcd_url,
            bind_address=LOOPBACK,
            advertise_address=LOOPBACK,
            secure_port=port,
            cert_dir=".",
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_account_issuer=self.server,
            service_account_key_file="signing.key",
            service_account_signing_key_file="signing.key",
            service_cluster_ip_range="10.96.0.0/16",
            endpoint_reconciler_type="none",
            # Nothing here makes default service accounts or lifts the not-ready taint.
            disable_admission_plugins="ServiceAccount,TaintNodesByCondition",
        )
        api_server.wait_until(lambda: accepts_connections(port), "its port opened")
        api_server.wait_until(lambda: all(map(self.serves, BUILT_IN)), "it was ready")
        self.kubeconfig = self.kubeconfig_for(self.token)
        self._built_in_keys = self._stored_keys()

    def _run(self, program, **flags):
        self._kill(program)
        arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        process = self._cleanup.enter_context(Process(self._programs[program], *arguments, cwd=self.folder))
        self._cleanup.callback(process.kill)  # a graceful stop takes seconds, and there is nothing to save
        self._components[program] = process
        return process

    def _kill(self, program):
        if process := self._components.pop(program, None):
            process.kill()

    def _etcd(self, operation, body):
        return urllib3.request("POST", f"{self._etcd_url}/v3/kv/{operation}", json=body, timeout=120).json()

    def _stored_keys(self):
        everything = {"key": _base64("/registry/"), "range_end": _base64("/registry0"), "keys_only": True}
        return {entry["key"] for entry in self._etcd("range", everything)["kvs"]}


def _refused(pod):
    conditions = pod["status"].get("conditions", [])
    unschedulable = any(c["type"] == "PodScheduled" and c["status"] == "False" for c in conditions)
    return unschedulable and not pod["status"].get("nominatedNodeName")


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def _new_private_key():
    return ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )

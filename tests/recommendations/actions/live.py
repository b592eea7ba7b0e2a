"""A real control plane that the product reaches with the shipped roles and nothing more."""

import multiprocessing
import os
import signal
import subprocess
from datetime import timedelta
from pathlib import Path

import yaml
from django.db import connections
from django.utils import timezone

from monitoring.collecting.polling import poll
from monitoring.jobs import running, schedule
from monitoring.models import Cluster
from monitoring.sources.connection import Connection
from recommendations.actions import gate
from recommendations.actions.api_server import ApiServer
from recommendations.actions.requests import parse_request
from recommendations.actions.rules import Rules, set_rules
from tests import builders as b
from tests.services.kube_api import collection_path
from tests.services.processes import find_program, wait_until
from tests.stored import run_jobs

DEPLOY = Path(__file__).parents[3] / "deploy"
ACCOUNT = "system:serviceaccount:cluster-guardrails:guardrails"
VERSIONS = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "CronJob": "batch/v1", "Job": "batch/v1"}
VERSIONS |= {"Notebook": "kubeflow.org/v1", "Database": "example.com/v1", "PodDisruptionBudget": "policy/v1"}


def start_cluster(plane):
    roles = [yaml.safe_load_all((DEPLOY / name).read_text()) for name in ("rbac.yaml", "rbac-actions.yaml")]
    nodes = [b.node("base", cpu="1000", memory="4Ti", pods=500), b.node("dead", ready=False, cordoned=True)]
    kinds = [b.custom_kind(VERSIONS[kind], kind) for kind in ("Notebook", "Database")]
    plane.load(b.flatten(*roles, nodes, kinds))
    plane.start_scheduler()
    plane.start_controllers()
    plane.wait_until_allowed(ACCOUNT, "patch", "nodes")
    plane.wait_until_allowed(ACCOUNT, "list", "pods")
    return Connection(
        plane.server, plane.ca, token=plane.service_account_token("cluster-guardrails", "guardrails")
    )


class Live:
    def __init__(self, plane, connection, admin, namespace):
        self.plane, self.admin, self.namespace, self.nodes = plane, admin, namespace, []
        self.while_waiting = plane.act_as_kubelets
        self.cluster = Cluster(name="prod")
        self.cluster.connection = connection
        self.cluster.save()
        self.allow()

    def allow(self, **rules):
        set_rules(self.cluster, Rules(**{"enabled": True, "wait_seconds": 120} | rules), self.admin)

    def load(self, *objects):
        objects = b.flatten(*objects)
        for item in objects:
            if "namespace" in item["metadata"]:
                item["metadata"]["namespace"] = self.namespace
            elif item["kind"] == "Node":
                self.nodes.append(item["metadata"]["name"])
        self.plane.load(objects)

    def remove_nodes(self):
        for name in self.nodes:
            self.plane.delete(f"/api/v1/nodes/{name}")

    def poll(self, *planners):
        poll(self.cluster)
        assert [job.error for job in run_jobs(*planners)] == [""] * len(planners)

    def path(self, kind, name):
        namespace = None if kind == "Node" else self.namespace
        return f"{collection_path(VERSIONS.get(kind, 'v1'), kind, namespace)}/{name}"

    def get(self, kind, name):
        return self.plane.get(self.path(kind, name))

    def spec(self, kind, name):
        return self.get(kind, name)["spec"]

    def exists(self, kind, name):
        return self.plane.serves(self.path(kind, name))

    def patch(self, kind, name, **spec):
        self.plane.patch(self.path(kind, name), {"spec": spec})

    def pods(self):
        return self.plane.pods(self.namespace)

    def settle(self, pods):
        def is_settled():
            self.plane.act_as_kubelets()
            found = self.pods()
            return len(found) == pods and all(pod["status"]["phase"] == "Running" for pod in found)

        wait_until(is_settled, f"{pods} running pods")

    def shell(self, script):
        folder = Path(find_program("kubectl", "see the control plane")).parent
        env = {
            "PATH": f"{folder}:{os.defpath}",
            "KUBECONFIG": str(self.plane.kubeconfig),
            "HOME": str(self.plane.folder),
        }
        subprocess.run(["/bin/sh", "-ec", script], env=env, check=True, timeout=120)

    def preview(self, action, **fields):
        proposed = gate.propose(self.admin, self.cluster, parse_request({"action": action, **fields}))
        return self.after("preview-action", proposed)

    def after(self, kind, action):
        assert [job.error for job in run_jobs(kind)] == [""]
        action.refresh_from_db()
        return action

    def run(self, action):
        assert action.state == "ready", (action.outcome, notes(action))
        gate.confirm(self.admin, action, action.phrase)
        return self.after("run-action", action)

    def do(self, action, **fields):
        done = self.run(self.preview(action, **fields))
        assert done.state == "done", (done.outcome, notes(done))
        return done

    def undo(self, action, **fields):
        return self.do("undo", of=action.pk, **fields)

    def run_until_killed(self, action, is_fatal, *, after_write=True):
        """A worker process takes the action, and gets SIGKILL at the first write whose path `is_fatal`."""

        def work():
            send = ApiServer.send

            def sending(server, method, path, *arguments, dry):
                dies = not dry and is_fatal(path)
                reply = None if dies and not after_write else send(server, method, path, *arguments, dry=dry)
                if dies and (reply is None or reply.ok):
                    os.kill(os.getpid(), signal.SIGKILL)
                return reply

            ApiServer.send, self.while_waiting = sending, lambda: None
            running.execute(action.job_id)

        gate.confirm(self.admin, action)
        connections.close_all()
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        assert worker.exitcode == -signal.SIGKILL
        running.expire_lease(action.job_id)
        schedule.due(timezone.now() + timedelta(seconds=1))


def notes(action):
    return " ".join(step.note for step in action.steps.all())


def warnings(action):
    return " ".join(
        [*action.warnings, *(warning for step in action.steps.all() for warning in step.warnings)]
    )


def states(action):
    return {step.name: step.state for step in action.steps.all()}

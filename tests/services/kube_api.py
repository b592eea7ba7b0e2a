"""A small administrator's client, so that tests don't check the product's transport with itself."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor

import urllib3

from tests.services.processes import wait_until

METRICS_VERSION = "metrics.k8s.io/v1beta1"
SET_BY_SERVER = ("uid", "resourceVersion", "creationTimestamp", "deletionTimestamp", "managedFields")
# These would alter or refuse the pods of a dump, which were admitted long ago.
LOADED_LAST = ("LimitRange", "ResourceQuota")
LOADED_FIRST = ("CustomResourceDefinition", "Namespace", "PriorityClass", "RuntimeClass", "StorageClass")
THREADS = 8


class ApiError(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status = status


def collection_path(version, kind, namespace=None):
    word = kind.lower()
    plural = {"y": f"{word[:-1]}ies", "s": f"{word}es"}.get(word[-1], f"{word}s")
    root = "/api/v1" if version == "v1" else f"/apis/{version}"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def path_of(manifest):
    meta = manifest["metadata"]
    collection = collection_path(manifest["apiVersion"], manifest["kind"], meta.get("namespace"))
    return f"{collection}/{meta['name']}"


def load_stages(manifests):
    """Split manifests into batches such that whatever an object refers to is in an earlier batch."""
    by_uid = {item["metadata"]["uid"]: item for item in manifests if "uid" in item["metadata"]}

    def stage(item):
        if item["kind"] in LOADED_FIRST:
            return 0
        if item["kind"] in LOADED_LAST:
            return 100
        owners = [by_uid.get(owner["uid"]) for owner in item["metadata"].get("ownerReferences", [])]
        return max([stage(owner) + 1 for owner in owners if owner] + [2 if item["kind"] == "Pod" else 1])

    stages = {}
    for item in manifests:
        stages.setdefault(stage(item), []).append(item)
    return [stages[number] for number in sorted(stages)]


class KubeApi:
    def __init__(self, server, ca_file, token):
        self.server, self.ca_file, self.token = server, ca_file, token
        self.uids = {}  # the UID in a manifest -> the one that the server gave
        self._pool = urllib3.PoolManager(ca_certs=str(ca_file), maxsize=THREADS, retries=False, timeout=120)

    def request(self, method, path, body=None):
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": media}
        payload = None if body is None else json.dumps(body)
        return self._pool.request(method, self.server + path, body=payload, headers=headers)

    def call(self, method, path, body=None):
        reply = self.request(method, path, body)
        if reply.status >= 300:
            raise ApiError(reply.status, f"{method} {path}: {reply.data.decode()}")
        return reply.json()

    def get(self, path):
        return self.call("GET", path)

    def patch(self, path, changes):
        return self.call("PATCH", path, changes)

    def delete(self, path):
        return self.call("DELETE", f"{path}?gracePeriodSeconds=0")

    def serves(self, path):
        return self.request("GET", path).status == 200

    def pods(self, namespace=None, field_selector=""):
        listed = self.get(f"{collection_path('v1', 'Pod', namespace)}?fieldSelector={field_selector}")
        return [{"apiVersion": "v1", "kind": "Pod"} | pod for pod in listed["items"]]

    def create(self, manifest):
        """Create one object, then give it the manifest's status as its kubelet or controller would."""
        manifest = copy.deepcopy(manifest)
        meta = manifest["metadata"]
        removed = {field: meta.pop(field, None) for field in SET_BY_SERVER}
        for owner in meta.get("ownerReferences", []):
            owner["uid"] = self.uids.get(owner["uid"], owner["uid"])
        collection = collection_path(manifest["apiVersion"], manifest["kind"], meta.get("namespace"))
        created = self.call("POST", collection, manifest)
        if removed["uid"]:
            self.uids[removed["uid"]] = created["metadata"]["uid"]
        if manifest["kind"] == "CustomResourceDefinition":
            self._wait_for_custom_kind(manifest["spec"])
        elif manifest.get("status") and manifest["status"] != created.get("status"):
            created = self.patch(f"{path_of(created)}/status", {"status": manifest["status"]})
        if removed["deletionTimestamp"] and manifest["kind"] == "Pod":
            created = self.call("DELETE", path_of(created))  # with no kubelet, a bound pod stays Terminating
        return created

    def load(self, manifests):
        """Create objects in any order, with their namespaces. Metrics objects are left to `serve_metrics`."""
        manifests = [item for item in manifests if item["apiVersion"] != METRICS_VERSION]
        declared = {item["metadata"]["name"] for item in manifests if item["kind"] == "Namespace"}
        implied = {item["metadata"].get("namespace") for item in manifests} - declared - {None}
        manifests += [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": n}} for n in implied]
        with ThreadPoolExecutor(THREADS) as threads:
            for batch in load_stages(manifests):
                list(threads.map(self._create_unless_built_in, batch))

    def service_account_token(self, namespace, name, seconds=3600):
        account = {"apiVersion": "v1", "kind": "ServiceAccount"}
        account["metadata"] = {"namespace": namespace, "name": name}
        self.load([account])
        issued = self.call("POST", f"{path_of(account)}/token", {"spec": {"expirationSeconds": seconds}})
        return issued["status"]["token"]

    def token_with(self, name, rules, namespaces=()):
        """A token that has exactly these RBAC rules, in the whole cluster or only in the given namespaces."""
        rbac = {"apiVersion": "rbac.authorization.k8s.io/v1"}
        binding = rbac | {
            "roleRef": {"kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
        }
        bindings = [
            binding | {"kind": "RoleBinding", "metadata": {"name": name, "namespace": namespace}}
            for namespace in namespaces
        ] or [binding | {"kind": "ClusterRoleBinding", "metadata": {"name": name}}]
        self.load([rbac | {"kind": "ClusterRole", "metadata": {"name": name}, "rules": rules}, *bindings])
        for namespace in namespaces or [""]:
            verb, group, resource = (rules[0][key][0] for key in ("verbs", "apiGroups", "resources"))
            self.wait_until_allowed(f"system:serviceaccount:default:{name}", verb, resource, group, namespace)
        return self.service_account_token("default", name)

    def wait_until_allowed(self, user, verb, resource, group="", namespace=""):
        """The authorizer learns of a new binding a moment after it is stored."""
        attributes = {"verb": verb, "resource": resource, "group": group, "namespace": namespace}
        review = {"spec": {"user": user, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        wait_until(lambda: self.call("POST", path, review)["status"]["allowed"], f"{user}'s permissions")

    def _create_unless_built_in(self, manifest):
        try:
            self.create(manifest)
        except ApiError as error:
            if error.status != 409 or manifest["kind"] not in (*LOADED_FIRST, "ServiceAccount"):
                raise

    def _wait_for_custom_kind(self, spec):
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
        wait_until(lambda: self.serves(path), path)
